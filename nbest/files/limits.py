"""The most that input may hold. Past a limit a file is refused at once; below it, time and memory grow linearly."""

LINE_BYTES = 64 << 20
TEXT_BYTES = 1 << 20
"""The size of one candidate, reference or source segment."""
SEGMENT_ID = 100_000_000
MISSING_SEGMENTS = 1_000_000
"""How many segments `allow_missing` fills in for one system."""
DENSE_FEATURES = 10_000
SPARSE_FEATURES = 5_000_000
NESTING = 64
"""The depth of XML elements."""
