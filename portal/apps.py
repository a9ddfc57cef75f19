from django.apps import AppConfig


class PortalConfig(AppConfig):
    name = "portal"

    def ready(self) -> None:
        import portal.accounts.deactivation
        import portal.celery  # noqa: F401  Binds the shared tasks to our broker.
