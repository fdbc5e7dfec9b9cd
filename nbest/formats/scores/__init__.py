"""Quality estimates, imported metrics and ratings, as their tools write them."""
