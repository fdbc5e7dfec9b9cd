"""The options of `combine` that say how a winner is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from combiner.rules.constraints import Rule, joined_rules, parse_rules
from features.metrics.base import MetricSettings

_USUAL = MetricSettings()


@dataclass(frozen=True)
class ChoiceOptions:
    rules: Mapping[str, Rule] = field(default_factory=dict)
    per_document: bool = False
    mbr: str | None = None
    tokenize: str | None = None
    lowercase: bool = False

    @classmethod
    def of(
        cls,
        *,
        keep: str | Rule | Sequence[str | Rule] = (),
        per_document: bool = False,
        mbr: str | None = None,
        tokenize: str | None = None,
        lowercase: bool = False,
    ) -> "ChoiceOptions":
        return cls(parse_rules(keep), per_document, mbr, tokenize, lowercase)

    @property
    def settings(self) -> MetricSettings:
        """Of the utility."""
        return MetricSettings(self.tokenize or _USUAL.tokenize, self.lowercase)

    def over(self, defaults: "ChoiceOptions") -> "ChoiceOptions":
        return ChoiceOptions(
            joined_rules(defaults.rules, self.rules),
            self.per_document or defaults.per_document,
            self.mbr or defaults.mbr,
            self.tokenize or defaults.tokenize,
            self.lowercase or defaults.lowercase,
        )
