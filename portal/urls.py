from django.contrib import admin
from django.urls import include, path

from portal.api import mcp

urlpatterns = [
    path("", include("portal.pages.urls")),
    path("review/", include("portal.review.urls")),
    path("accounts/", include("portal.accounts.urls")),
    path("api/", include("portal.api.urls")),
    path("mcp", mcp.serve),
    path("admin/", admin.site.urls),
]
