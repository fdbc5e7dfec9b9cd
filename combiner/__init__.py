"""Choosing among translations, and proving that it helped."""
