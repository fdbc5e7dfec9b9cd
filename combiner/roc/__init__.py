"""Rescoring-only combination (ROC): tune weights on a dev set, and pick among finished outputs with them."""
