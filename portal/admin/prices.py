from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from knowledge.models.prices import Price
from knowledge.pricing import ASSUMED
from portal.admin.base import SuperuserAdmin


@admin.register(Price)
class PriceAdmin(SuperuserAdmin[Price]):
    list_display = ("model", "input", "output", "cache_read", "cache_write")
    ordering = ("model",)
    change_list_template = "admin/prices.html"
    assumed = ASSUMED
    introduction = _("In dollars for a million tokens. Costs and spending limits use these from the next call on.")
