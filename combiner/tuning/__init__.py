"""`tune`: from a dev set to a model."""
