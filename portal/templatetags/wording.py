from collections.abc import Sequence

from django import template
from django.utils.safestring import SafeString

from portal.rendering import document_html

register = template.Library()


@register.filter
def prose(paragraphs: Sequence[str]) -> SafeString:
    return document_html("\n\n".join(paragraphs))
