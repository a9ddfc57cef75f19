from django.contrib.auth.decorators import login_not_required
from django.urls import path, re_path
from django.views.i18n import set_language

from portal.pages import announcements, conversations, library, sources, streaming

KEY = r"(?P<key>[^\x00-\x1f]+)"

urlpatterns = [
    path("", conversations.ask, name="ask"),
    path("conversations/", conversations.listing, name="conversations"),
    path("conversations/<uuid:conversation>/", conversations.ask, name="conversation"),
    path("walks/<uuid:pk>/", conversations.turn, name="turn"),
    path("walks/<uuid:pk>/events/", streaming.events, name="events"),
    path("walks/<uuid:pk>/stop/", conversations.stop, name="stop"),
    path("walks/<uuid:pk>/feedback/", conversations.feedback, name="feedback"),
    path("regulations/", library.library, name="library"),
    path("regulations/<int:pk>/", library.library, name="folder"),
    re_path(rf"^documents/{KEY}$", library.document, name="document"),
    re_path(rf"^excerpts/{KEY}$", library.excerpt, name="excerpt"),
    re_path(rf"^changes/{KEY}$", library.changes, name="changes"),
    path("announcements/", announcements.listing, name="announcements"),
    path("announcements/<int:pk>/confirm/", announcements.confirm, name="confirm"),
    path("sources/<int:pk>/", sources.source, name="source"),
    path("language/", login_not_required(set_language), name="set_language"),
]
