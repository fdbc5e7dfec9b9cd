"""Which of a model's systems a given name means. Systems are matched by name, never by position."""

import re
from collections.abc import Sequence

from nbest.errors import InputError, listed

_SPLIT_PART = re.compile(r"(?<![^\W\d_])(devtest|dev|test)(?![^\W\d_])", re.IGNORECASE)


def match_name(name: str, candidates: Sequence[str]) -> str | None:
    """The same name, or else the only one that differs from it by a `dev` or `test` part alone."""
    if name in candidates:
        return name
    alike = [candidate for candidate in candidates if _without_split(candidate) == _without_split(name)]
    return alike[0] if len(alike) == 1 else None


def match_systems(names: Sequence[str], tuned: Sequence[str]) -> list[str]:
    """The model's name for each given system. Every system of the model must be given once."""
    if len(names) == len(tuned) == 1:
        return list(tuned)
    free = [name for name in tuned if name not in names]
    matches = [name if name in tuned else match_name(name, free) for name in names]
    unknown = [name for name, match in zip(names, matches, strict=True) if match is None or matches.count(match) > 1]
    missing = [name for name in tuned if matches.count(name) != 1]
    if unknown or missing:
        problems = [f"the model was not tuned with {listed(unknown)}"] if unknown else []
        if missing:
            problems.append(f"the model needs {listed(missing)}, which no file's name matches")
        form = " ".join(f"{name}=PATH" for name in missing or tuned)
        raise InputError("; ".join(problems), hint=f"Give exactly the model's systems, naming files as {form}")
    return [match for match in matches if match is not None]


def _without_split(name: str) -> list[str]:
    return [part for part in re.split(r"[-_./\\ ]+", _SPLIT_PART.sub(".", name)) if part]
