"""What decides each step of a walk: Claude, or the built-in navigator."""
