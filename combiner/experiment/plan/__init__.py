"""Which steps make up the experiment, and what each depends on. Asking twice for a step gives the same key."""
