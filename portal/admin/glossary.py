from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from knowledge.models.glossary import GlossaryEntry
from portal.admin.base import SuperuserAdmin


@admin.register(GlossaryEntry)
class GlossaryAdmin(SuperuserAdmin[GlossaryEntry]):
    list_display = search_fields = ("everyday", "official")
    introduction = _(
        "Teach the search your company's words, such as 有休 for 年次有給休暇. "
        "An entry applies to the next question, on top of a built-in general list."
    )
