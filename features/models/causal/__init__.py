"""Pretrained causal language models as a feature. `model` needs the [hf] extra."""
