"""Where files come from: uploads, directories and archives."""
