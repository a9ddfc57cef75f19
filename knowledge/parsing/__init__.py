"""Bytes to Markdown to sections; numerals and dates. Nothing here uses the database."""
