"""Erasing a mistaken upload."""

from typing import Any

PAGES: list[Any] = []
