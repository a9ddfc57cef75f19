"""A database backend: Django looks for `base.DatabaseWrapper` here."""
