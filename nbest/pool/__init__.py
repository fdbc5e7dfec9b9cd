"""What a set of candidates is: flat arrays with segment offsets."""
