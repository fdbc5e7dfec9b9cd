"""What systems are called, and how `[NAME=]PATH` arguments are taken apart."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from nbest.errors import InputError, listed
from nbest.files.reading import FilePath, uncompressed_name
from nbest.pool.pool import ALL_SYSTEMS

T = TypeVar("T")
Rename = Callable[[list[str]], Sequence[str]]


def split_name(argument: FilePath) -> tuple[str | None, FilePath]:
    """`NAME=PATH` or `PATH`. A file that exists is a path, even with `=` in it, as in `runs/lr=0.1/hyp.txt`."""
    if not isinstance(argument, str) or "=" not in argument or exists(argument):
        return None, argument
    name, _, path = argument.partition("=")
    if "/" in name and not exists(path):
        return None, argument
    if not name or not path:
        raise InputError(f"{argument!r} lacks a {'path' if name else 'name'}", hint="Write NAME=PATH, or only PATH.")
    return name, path


def exists(path: FilePath) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - Path.exists raises on a name that is too long


def name_systems(arguments: Sequence[FilePath]) -> dict[str, FilePath]:
    """Each system's path by name, in the order given."""
    pairs = [split_name(argument) for argument in arguments]
    unnamed = defaultdict(list)
    for index, (name, path) in enumerate(pairs):
        if name is None:
            unnamed[default_name(path)].append(index)
    names = [name or "" for name, _ in pairs]
    for stem, indices in unnamed.items():
        distinct = [stem] if len(indices) == 1 else _differing_parts([pairs[index][1] for index in indices])
        for index, name in zip(indices, distinct, strict=True):
            names[index] = name or stem
    paths = [path for _, path in pairs]
    require_distinct(names, paths)
    return dict(zip(names, paths, strict=True))


def require_distinct(names: Sequence[str], origins: Sequence[object]) -> None:
    """Refuse two systems with one name."""
    for name in names:
        if names.count(name) > 1:
            clashing = listed(origin for other, origin in zip(names, origins, strict=True) if other == name)
            hint = "List each file once, and give each a name of its own as NAME=PATH."
            raise InputError(f"two systems are named {name!r} ({clashing})", hint=hint)


def default_name(path: FilePath) -> str:
    """The file's name without its compression suffix and last extension."""
    return "stdin" if path == "-" else Path(uncompressed_name(Path(path).name)).stem


def _differing_parts(paths: Sequence[FilePath]) -> list[str]:
    """What is left of each path without the folders and the name parts that all of them share."""
    split = []
    for path in paths:
        whole = Path(os.path.normpath(Path(path).absolute()))
        name = Path(uncompressed_name(whole.name))
        split.append([*whole.parent.parts, name.stem, name.suffix[1:]])
    for end in (0, -1):
        while all(split) and len({parts[end] for parts in split}) == 1:
            for parts in split:
                del parts[end]
    if len({tuple(parts[:-2]) for parts in split}) == len(split) and _same_stem(paths, split):
        split = [parts[:-2] for parts in split]
    return ["/".join(part for part in parts if part) for parts in split]


def _same_stem(paths: Sequence[FilePath], split: Sequence[Sequence[str]]) -> bool:
    """Whether the file name is still there, which happens when folders and extensions both differ."""
    return all(len(parts) >= 2 and parts[-2] == default_name(path) for path, parts in zip(paths, split, strict=True))


class SystemNames:
    """Finds a system by its name before or after renaming."""

    def __init__(self, original: list[str], rename: Rename | None) -> None:
        self.final = list(rename(list(original))) if rename else original
        require_distinct(self.final, original)
        self._by_name = dict(zip(original, self.final, strict=True)) | {name: name for name in self.final}

    def resolve(self, name: str, flag: str) -> str:
        if name != ALL_SYSTEMS and name not in self._by_name:
            hint = f"Use one of: {listed(self.final)}."
            raise InputError(f"{flag} names the system {name!r}, which is not given", hint=hint)
        return self._by_name.get(name, ALL_SYSTEMS)

    def resolve_keys(self, by_system: Mapping[str, T], flag: str, absent: Sequence[str] = ()) -> dict[str, T]:
        return {name if name in absent else self.resolve(name, flag): value for name, value in by_system.items()}
