from importlib import import_module

from django.contrib.admin import apps

SUBJECTS = ("folders", "documents", "uploads", "questions", "people", "glossary", "prices")


class AdminConfig(apps.AdminConfig):
    default_site = "portal.admin.site.Site"

    def ready(self) -> None:
        super().ready()
        for subject in SUBJECTS:
            import_module(f"portal.admin.{subject}")
