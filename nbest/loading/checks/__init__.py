"""Warnings about input that can be read, but would give a plausible and wrong result."""
