"""Texts of Django's own admin pages. Naming them here lets our catalogue word them like the pages around them."""

from django.utils.translation import gettext_noop

gettext_noop("Add %s")
gettext_noop("Change %s")
gettext_noop("All")
gettext_noop(" By %(filter_title)s ")
gettext_noop("Yes, I’m sure")
