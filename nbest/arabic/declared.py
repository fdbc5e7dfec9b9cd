"""Schemes that users declare in a TOML file."""

import re
from typing import Literal, Self

from pydantic import Field, StrictBool, model_validator

from nbest.arabic.schemes import SCHEMES, Clitic, Scheme, Tags
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, read_toml


class _Declaration(Schema):
    split: tuple[Clitic, ...] = ()
    base: Literal["word", "morphemes", "lemma"] = "word"
    tags: Tags = "none"
    subject: StrictBool = False

    @model_validator(mode="after")
    def _keeps_the_pronoun(self) -> Self:
        if self.base == "morphemes" and "pronoun" not in self.split:
            raise ValueError('base = "morphemes" splits off suffixes, so split must hold "pronoun", which follows them')
        return self


class _SchemeFile(Schema):
    format_version: Literal[1] = 1
    schemes: dict[str, _Declaration] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_are_usable(self) -> Self:
        taken = {name.lower() for name in SCHEMES}
        for name in self.schemes:
            if not re.fullmatch(r"\w[\w+-]*", name):
                raise ValueError(f"the name {name!r} becomes a file name, so use only letters, digits, _, + and -")
            if name.lower() in taken:
                raise ValueError(f"the name {name!r} is taken")
            taken.add(name.lower())
        return self


def read_schemes(path: FilePath) -> dict[str, Scheme]:
    """The file's schemes by name."""
    declared = read_toml(path, _SchemeFile, "scheme file").schemes
    return {name: Scheme(**declaration.model_dump()) for name, declaration in declared.items()}
