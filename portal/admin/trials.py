"""Trying changes before they take effect."""

from typing import Any

PAGES: list[Any] = []
