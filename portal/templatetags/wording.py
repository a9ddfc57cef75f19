"""Filters for showing text: its markup, its language and people's names."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from django import template
from django.contrib.auth.models import User
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from portal.rendering import document_html, marked_html

register = template.Library()


@register.filter
def prose(paragraphs: Sequence[str]) -> SafeString:
    return document_html("\n\n".join(paragraphs))


@register.filter
def marked(spans: Iterable[tuple[str, bool]], tag: Literal["del", "ins"]) -> SafeString:
    """Links stay as typed, so that an editor sees a changed address too."""
    return marked_html([(text.replace("](", "]\\("), changed) for text, changed in spans], tag)


@register.filter
def marked_line(spans: Iterable[tuple[str, bool]], tag: Literal["del", "ins"]) -> SafeString:
    """A title or heading, which is not Markdown."""
    pieces = ([format_html("<{0}>{1}</{0}>", tag, text) if changed else text] for text, changed in spans)
    return format_html_join("", "{}", pieces)


@register.filter
def language_of(text: str) -> str:
    """For the `lang` attribute, which screen readers and line breaks go by. It may differ from the page's."""
    return "ja" if re.search("[ぁ-ヿ一-鿿]", text) else "en" if re.search("[A-Za-z]", text) else get_language() or ""


@register.filter
def full_name(user: User) -> str:
    """A name in Japanese script puts the family name first."""
    name = user.get_full_name()
    return f"{user.last_name} {user.first_name}".strip() if language_of(name) == "ja" else name
