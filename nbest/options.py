"""The one rule by which flags, a model's stored settings and defaults are merged."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self


@dataclass(frozen=True)
class Options:
    """A record of options. An option is unset if it is None or empty, so False is a value like any other."""

    def over(self, defaults: Self) -> Self:
        """These options, with each unset one taken from `defaults`.

        Where both are set this record wins, unless the field has the metadata of `merged_by`.
        """
        changes = {}
        for field in fields(self):
            if _is_unset(default := getattr(defaults, field.name)):
                continue
            if _is_unset(value := getattr(self, field.name)):
                changes[field.name] = default
            elif merge := field.metadata.get("merge"):
                changes[field.name] = merge(default, value)
        return replace(self, **changes) if changes else self


def merged_by(merge: Callable[[Any, Any], Any]) -> Mapping[str, Any]:
    """Metadata for a field whose values add up. `merge` takes the default, and then the value that outranks it."""
    return {"merge": merge}


def _is_unset(value: Any) -> bool:
    return value is None or (hasattr(value, "__len__") and len(value) == 0)
