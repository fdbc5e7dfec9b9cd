"""Training the ranker of analyses on a treebank."""
