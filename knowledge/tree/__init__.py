"""The tree of guides.

A save updates `nodes` in its own transaction. Later, `compiling` takes each stale folder through `grouping` and
`guides`. Readers use `browsing` and `export`; admins also see `status` and `pins`.
"""
