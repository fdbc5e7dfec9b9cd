"""Predicting people's ratings from quality estimates, agreement between candidates, and each system's quality."""
