"""Warnings about what was left out, worded alike for every format."""

from django.utils.translation import gettext as _


def comments(texts: list[str]) -> list[str]:
    message = _("Comments were left out (%(count)d). The first begins “%(start)s”.")
    return [message % {"count": len(texts), "start": " ".join(texts[0].split())[:30]}] if texts else []


def margins(texts: list[str]) -> list[str]:
    return [_("Page headers and footers were left out: %s.") % examples(texts)] if texts else []


def contents() -> str:
    return _("The table of contents was left out.")


def hidden() -> str:
    return _("Hidden text was left out.")


def struck() -> str:
    return _("Struck-out text was left out.")


def pictures() -> str:
    return _("Pictures and embedded objects were not read. Type any rules that they hold as text.")


def characters() -> str:
    return _("Some characters could not be read and stand as \ufffd. Correct them in the text.")


def examples(items: list[str]) -> str:
    distinct = list(dict.fromkeys(items))
    return ", ".join(item[:60] for item in distinct[:10]) + (", …" if len(distinct) > 10 else "")
