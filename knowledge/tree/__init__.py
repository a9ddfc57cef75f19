"""The tree of guides.

A save is followed at once by `planting` and `staleness`. Later, `compiling` takes each stale folder through `grouping`
and `guides`. Readers use `browsing` and `export`; admins use `status`, `steering` and `pins`.
"""
