"""Keeping lists short: numbered things go into runs, and others into topics."""
