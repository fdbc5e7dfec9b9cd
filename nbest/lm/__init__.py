"""N-gram language models: training, ARPA files and scoring."""
