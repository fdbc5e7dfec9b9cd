"""`combine`: applying weights to new candidates."""
