"""The REST API: thin callers of the functions that the pages and the admin use."""
