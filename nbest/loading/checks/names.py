"""Warnings about the names of documents, groups and systems, as a spreadsheet or a slip of the hand leaves them."""

from collections.abc import Iterable

from nbest.errors import counted
from nbest.formats.base import Reporter


def check_names(file: Reporter, names: Iterable[tuple[int, str]], noun: str) -> None:
    """`names` are numbered by their lines."""
    spellings: dict[str, str] = {}
    blanks, variants = [], []
    for line, given in names:
        if not (name := given.strip()):
            blanks.append(line)
        elif (first := spellings.setdefault(name.casefold(), name)) != name:
            variants.append((line, name, first))
    if blanks:
        problem = f"no {noun} in {counted(len(blanks), 'row')}, so they form one {noun} together"
        file.warn(f"{problem}. If cells were merged, fill in every row.", blanks[0], f"blank {noun}")
    if variants:
        line, name, first = variants[0]
        problem = f"{name!r} differs from {first!r} only in letter case, but is another {noun}"
        file.warn(f"{problem} ({counted(len(variants), 'such row')}). Spell them alike if they are one.", line, noun)
