"""Comparisons as Word files, and originals for readers."""

from typing import Any

PAGES: list[Any] = []
