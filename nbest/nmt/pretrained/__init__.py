"""Hugging Face sequence-to-sequence models, under our own search and scoring."""
