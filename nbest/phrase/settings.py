"""What `combiner train --kind phrase --config` reads. docs/decoders.md describes each key."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, StrictBool, model_validator

from nbest.files.schema import Schema

LONGEST_PHRASE = 30
"""In words. With the largest distortion limit, the words covered beyond the first gap then fit in 64 bits."""


class PhraseSearch(Schema):
    beam: int = Field(default=100, ge=1, le=10_000, strict=True)
    distortion_limit: int = Field(default=6, ge=0, le=30, strict=True)
    table_limit: int = Field(default=20, ge=1, le=10**9, strict=True)
    unknown: Literal["auto", "copy", "drop"] = "auto"


class PhraseTuning(Schema):
    rounds: int = Field(default=6, ge=1, strict=True)
    nbest: int = Field(default=100, ge=2, le=10_000, strict=True)
    optimizer: Literal["mert", "xbleu", "mira", "pro"] = "xbleu"


class PhraseSettings(Schema):
    format_version: int = Field(default=1, ge=1)
    tokenized: StrictBool = False
    max_length: int = Field(default=100, ge=1, le=1000, strict=True)
    iterations: int = Field(default=4, ge=1, strict=True)
    phrase_length: int = Field(default=7, ge=1, le=LONGEST_PHRASE, strict=True)
    reordering: StrictBool = True
    lm_order: int = Field(default=5, ge=1, le=6, strict=True)
    lm_text: Path | None = None
    lm: Path | None = None
    phrase_table: Path | None = None
    reordering_table: Path | None = None
    write_moses: StrictBool = False
    search: PhraseSearch = PhraseSearch()
    tuning: PhraseTuning = PhraseTuning()

    @model_validator(mode="after")
    def _every_key_has_an_effect(self) -> Self:
        unused = {"lm": ("lm_text", "lm_order"), "phrase_table": ("max_length", "iterations", "phrase_length")}
        for file, keys in unused.items():
            for key in keys:
                if getattr(self, file) and getattr(self, key) != PhraseSettings.model_fields[key].default:
                    raise ValueError(f"{key} has no effect when {file} is given")
        if self.reordering_table and not (self.phrase_table and self.reordering):
            raise ValueError("reordering_table needs phrase_table, and reordering = true")
        return self
