"""Neural decoders: `training.train`, `loading.load_model`, `decoding.translate` and `scoring.score_pairs`.

The modules that import PyTorch need the [nmt] extra; `decoder` and `settings` do not.
"""
