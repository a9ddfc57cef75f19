import re

from django import template
from django.utils.translation import get_language

register = template.Library()


@register.filter
def language_of(text: str) -> str:
    """For `lang`: a regulation need not be in the page's language, and voices and line breaks go by it."""
    return "ja" if re.search("[ぁ-ヿ一-鿿]", text) else "en" if re.search("[A-Za-z]", text) else get_language() or ""
