"""The tree of guides: planted when a document is saved, finished by the compiler, and read through `browsing`."""
