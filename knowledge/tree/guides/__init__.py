"""Having the model say what lies below each node."""
