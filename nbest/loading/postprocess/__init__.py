"""Turning the tokens that a decoder writes back into text."""
