"""IBM models 1 and 2: training, stored tables and scoring."""
