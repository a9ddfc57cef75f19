"""The one place that builds the Anthropic client."""

from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, TypeAlias

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

if TYPE_CHECKING:
    from anthropic import Anthropic, AnthropicBedrock, AnthropicVertex

Client: TypeAlias = "Anthropic | AnthropicBedrock | AnthropicVertex"

CONNECT_SECONDS = 5.0
_building = Lock()


def configured() -> bool:
    """Whether the operator has chosen to send text to a model."""
    return bool(settings.ANTHROPIC_API_KEY) or settings.PROVIDER in ("bedrock", "vertex")


def client() -> Client:
    """The process's client for the current settings. Threads share it, and its pool of 1,000 connections."""
    # Given no key, the SDK would search the disk for someone's personal profile.
    if not configured():
        raise ImproperlyConfigured("No model is configured: set ANTHROPIC_API_KEY, or choose a cloud provider.")
    with _building:
        return _build(
            settings.PROVIDER,
            settings.ANTHROPIC_API_KEY,
            settings.ANTHROPIC_BASE_URL,
            settings.VERTEX_ACCESS_TOKEN if settings.PROVIDER == "vertex" else "",
            settings.MODEL_TIMEOUT,
            settings.MODEL_RETRIES,
        )


@cache
def _build(provider: str, key: str, base_url: str, vertex_token: str, seconds: float, retries: int) -> Client:
    import anthropic

    timeout = anthropic.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
    # The cloud clients read their own variables, so Anthropic's key and address never go to another provider.
    try:
        match provider:
            case "bedrock":
                return anthropic.AnthropicBedrock(timeout=timeout, max_retries=retries)
            case "vertex":
                return anthropic.AnthropicVertex(
                    access_token=vertex_token or None, timeout=timeout, max_retries=retries
                )
            case "anthropic" | "":
                base_url = base_url or "https://api.anthropic.com"
                return anthropic.Anthropic(api_key=key, base_url=base_url, timeout=timeout, max_retries=retries)
    except ValueError as error:
        raise ImproperlyConfigured(f"The {provider} client cannot start: {error}") from error
    raise ImproperlyConfigured(f"The model provider must be anthropic, bedrock or vertex, not {provider!r}.")
