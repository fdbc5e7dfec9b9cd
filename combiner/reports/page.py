"""Self-contained HTML pages. A report extends `base.html` and imports the macros of `parts.html`."""

import unicodedata
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def render_page(template: str, package: str = "combiner.reports", **context: Any) -> str:
    """Fill a file of the package's `templates/`. Every value is escaped."""
    return _environment(package).get_template(template).render(context)


def direction(text: str) -> str:
    """`rtl` or `ltr`, by most letters. A browser goes by the first, and so misreads Arabic that opens with a name."""
    classes = [unicodedata.bidirectional(character) for character in text]
    return "rtl" if classes.count("AL") + classes.count("R") > classes.count("L") else "ltr"


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("combiner.reports")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["direction"] = direction
    return environment
