"""How column names and Moses's feature labels correspond: `LM0= -14 TM0= -2 -3` is LM0, TM0.0 and TM0.1."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

_COMPONENT = re.compile(r"(.+)\.([0-9]{1,6})")


def column_names(label: str, count: int) -> list[str]:
    """The columns that a label with `count` values stands for."""
    return [label] if count == 1 else [f"{label}.{index}" for index in range(count)]


def group_by_label(columns: Iterable[str], sparse: Collection[str] = ()) -> dict[str, list[str]]:
    """The label to write for each run of columns. Moses takes a feature as sparse when its label has an underscore."""
    names = list(columns)
    families = defaultdict(list)
    for name in names:
        if name not in sparse and (match := _COMPONENT.fullmatch(name)):
            families[match[1]].append(name)
    family_of = {
        member: (label, column_names(label, len(members)))
        for label, members in families.items()
        if set(members) == set(column_names(label, len(members)))
        for member in members
    }
    groups: dict[str, list[str]] = {}
    for name in names:
        label, members = family_of.get(name, (name, [name]))
        if name == members[0]:
            label = _safe_label(label, name in sparse)
            while label in groups:
                label += "'"
            groups[label] = members
    return groups


def _safe_label(label: str, sparse: bool) -> str:
    label = re.sub(r"[ \t\r\n]|\|\|\|", "-", label)
    if sparse:
        return label if "_" in label else f"{label}_"
    return re.sub("[_=]", "-", label) + ("'" if label == "WordScores" else "")
