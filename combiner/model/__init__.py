"""The tuned model, and what both `tune` and `combine` need."""
