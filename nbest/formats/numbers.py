"""Numbers as programs print them. Python's `float` and `int` also accept `1_0` and non-ASCII digits."""

import re

NUMBER = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?ai:inf(?:inity)?|nan))"
"""A pattern without groups."""

is_number = re.compile(NUMBER).fullmatch


def format_number(value: float) -> str:
    """The shortest text that reads back as the same value."""
    return repr(float(value)).removesuffix(".0")
