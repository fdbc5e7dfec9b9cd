"""Bytes on disk: reading, writing and stored schemas. Knows nothing of candidates."""
