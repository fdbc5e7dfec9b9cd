"""Lists with `|||` between their fields, and Moses's weight files."""
