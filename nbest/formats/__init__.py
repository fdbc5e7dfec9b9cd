"""One file to Rows, and back: a module for each format, and one table of them all in `table`."""
