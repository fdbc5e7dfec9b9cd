"""Trained models that features consult."""


class Resources:
    pass
