"""Training and tuning our own decoders, which needs a metric that `nbest` cannot import."""
