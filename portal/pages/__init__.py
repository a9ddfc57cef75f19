"""What employees see: asking, conversations and the regulations."""
