"""Predicting people's ratings from quality estimates, agreement and what is known of each system."""
