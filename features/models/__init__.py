"""Trained things that feature groups consult. None of them knows `FeatureInputs`."""
