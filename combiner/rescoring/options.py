"""The options of `combine` that say how a winner is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from combiner.rules.constraints import Rule, joined_rules, parse_rules
from features.metrics.base import MetricSettings
from nbest.options import Options, merged_by


@dataclass(frozen=True)
class ChoiceOptions(Options):
    rules: Mapping[str, Rule] = field(default_factory=dict, metadata=merged_by(joined_rules))
    per_document: bool | None = None
    mbr: str | None = None
    tokenize: str | None = None
    lowercase: bool | None = None

    @classmethod
    def of(
        cls,
        *,
        keep: str | Rule | Sequence[str | Rule] = (),
        per_document: bool | None = None,
        mbr: str | None = None,
        tokenize: str | None = None,
        lowercase: bool | None = None,
    ) -> "ChoiceOptions":
        return cls(parse_rules(keep), per_document, mbr, tokenize, lowercase)

    @property
    def settings(self) -> MetricSettings:
        """The settings of the MBR utility."""
        return MetricSettings.of(self.tokenize, self.lowercase)
