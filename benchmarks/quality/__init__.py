"""The quality of the output, by metrics and by people's ratings."""
