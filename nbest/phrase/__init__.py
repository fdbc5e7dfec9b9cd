"""A phrase-based decoder (Koehn, Och and Marcu, 2003): `training` makes a model, and `search` translates with it."""
