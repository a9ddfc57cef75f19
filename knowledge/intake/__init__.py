"""From files to documents: read each format, split the text, and publish it."""
