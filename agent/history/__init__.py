"""Stored walks: who may see what of them, and what people say of them."""
