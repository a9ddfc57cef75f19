"""Announcing changes, and seeing who has confirmed."""

from typing import Any

PAGES: list[Any] = []
