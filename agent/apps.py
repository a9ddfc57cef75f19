from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class AgentConfig(AppConfig):
    name = "agent"
    verbose_name = _("Answers")

    def ready(self) -> None:
        from agent.audit import accounts, content  # noqa: F401 (they connect their signals)
