"""Signing in, by password or OpenID Connect, and personal tokens."""
