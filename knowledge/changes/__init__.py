"""Planning a change to documents, and applying it."""
