"""From text to integers: tokens, words and n-grams."""
