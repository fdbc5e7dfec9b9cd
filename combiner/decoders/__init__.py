"""Training and tuning decoders. This needs metrics and optimizers, which `nbest` cannot import."""
