from django.urls import path

from portal.review import exports, log, statistics, walks

app_name = "review"
urlpatterns = [
    path("", walks.listing, name="walks"),
    path("walks/<uuid:pk>/", walks.detail, name="walk"),
    path("walks/<uuid:pk>/remark/", walks.remark, name="remark"),
    path("export/", exports.export, name="export"),
    path("revisions/", walks.revisions, name="revisions"),
    path("statistics/", statistics.statistics, name="statistics"),
    path("log/", log.log, name="log"),
]
