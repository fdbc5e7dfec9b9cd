"""What makes a candidate lose whatever its score: failed output, the guards, and the rules of `--keep`."""
