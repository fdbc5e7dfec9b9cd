"""Rules that make a candidate lose whatever its score: outages, and what `--keep` keeps from the source."""
