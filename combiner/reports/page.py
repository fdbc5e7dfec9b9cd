"""Self-contained HTML pages. A report extends `base.html` and imports the macros of `parts.html`."""

import base64
import hashlib
import unicodedata
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def render_page(template: str, package: str = "combiner.reports", script: str | None = None, **context: Any) -> str:
    """Fill a file of the package's `templates/`. Every value is escaped.

    `script` is a file there too. The page's policy names its hash, so that the browser runs no other.
    """
    code = (files(package) / "templates" / script).read_text(encoding="utf-8") if script else ""
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return _environment(package).get_template(template).render(context, script=code, script_hash=digest)


def direction(text: str) -> str:
    """`rtl` or `ltr`, by most letters. A browser goes by the first, and so misreads Arabic that opens with a name."""
    if text.isascii():
        return "ltr"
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
