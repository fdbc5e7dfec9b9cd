"""How work is run: array types, compiled kernels, threads and progress bars."""
