"""Checking an answer's markers and figures against the passages that were read."""
