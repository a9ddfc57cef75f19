"""Cross-references: extracting, storing, resolving and checking them."""
