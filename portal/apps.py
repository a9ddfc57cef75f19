from django.apps import AppConfig


class PortalConfig(AppConfig):
    name = "portal"

    def ready(self) -> None:
        import portal.accounts.deactivation
        import portal.celery  # Binds the shared tasks to our broker.
        import portal.operations.database  # noqa: F401
