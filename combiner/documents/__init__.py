"""`--split`: cutting whole documents into aligned units, so that a choice can be made for each."""
