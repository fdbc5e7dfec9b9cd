"""The options of `combine` that say how a winner is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from combiner.documents.splitting import check_split
from combiner.rules.constraints import Rule, joined_rules, parse_rules
from features.metrics.base import MetricSettings
from nbest.errors import InputError
from nbest.options import Options, merged_by


@dataclass(frozen=True)
class ChoiceOptions(Options):
    rules: Mapping[str, Rule] = field(default_factory=dict, metadata=merged_by(joined_rules))
    per_document: bool | None = None
    mbr: str | None = None
    tokenize: str | None = None
    lowercase: bool | None = None
    split: str | Literal[False] | None = None

    @classmethod
    def of(
        cls,
        *,
        keep: str | Rule | Sequence[str | Rule] = (),
        per_document: bool | None = None,
        mbr: str | None = None,
        tokenize: str | None = None,
        lowercase: bool | None = None,
        split: str | Literal[False] | None = None,
    ) -> "ChoiceOptions":
        check_split(split)
        return cls(parse_rules(keep), per_document, mbr, tokenize, lowercase, split)

    @property
    def settings(self) -> MetricSettings:
        """The settings of the MBR utility."""
        return MetricSettings.of(self.tokenize, self.lowercase)


def check_nbest(nbest: int | None, choice: ChoiceOptions) -> None:
    if nbest and choice.split:
        problem = (
            "--nbest ranks whole candidates, but --split, or a model tuned with it, chooses each paragraph or "
            "sentence separately"
        )
        raise InputError(problem, hint="Leave out --nbest. --explain gives the runner-up for each of those.")
