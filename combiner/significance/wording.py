"""Why a text was chosen, in sentences."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from combiner.model.explanation import Beaten, Explanation
from combiner.model.reasons import DECODER, ESTIMATE, SYSTEM, fault_in_words, reason_in_words, reason_of
from nbest.errors import listed

_LEAST_SHARE = 0.1
"""A smaller part of the decision is not named."""
_MOST_REASONS = 3


@dataclass(frozen=True)
class Why:
    sentences: str
    main_reason: str
    """In words. Empty if nothing favoured the winner."""


def why_chosen(record: Explanation, beaten: Beaten | None, baseline_text: str) -> Why | None:
    """Against the baseline if `beaten` is its candidate, and else against the runner-up. None without reasons."""
    if record.rank is None:
        return None
    if beaten:
        return _in_words(_shares(beaten.reasons), "the baseline")
    if not record.runner_up:
        return None
    is_baseline = record.runner_up.text == baseline_text
    rival = "the baseline's text" if is_baseline else f"the runner-up from {record.runner_up.system}"
    return _in_words(shares_against_runner_up(record), rival)


def shares_against_runner_up(record: Explanation) -> dict[str, float]:
    return _shares(record.reasons)


def _shares(by_name: Mapping[str, float | None]) -> dict[str, float]:
    """Each reason's share, from the parts of features or reasons. Where one reason includes another, they add up."""
    parts: defaultdict[str, float] = defaultdict(float)
    present = set(map(reason_of, by_name))
    for name, part in by_name.items():
        reason = reason_of(name)
        if reason.startswith("score[") and ESTIMATE in present:
            reason = ESTIMATE
        elif reason == SYSTEM and DECODER in present:
            reason = DECODER
        parts[reason] += part or 0
    total = sum(map(abs, parts.values())) or 1
    return {reason: part / total for reason, part in parts.items()}


def _in_words(shares: dict[str, float], rival: str) -> Why:
    ranked = sorted(shares, key=lambda reason: -abs(shares[reason]))
    won = [reason for reason in ranked if shares[reason] > 0]
    if not won:
        return Why(f"It scored no higher than {rival}, but came first among equals.", "")
    if fault := fault_in_words(won[0]):
        return Why(f"It won because {rival} {fault}.", reason_in_words(won[0]))
    won = [won[0], *(reason for reason in won[1:] if shares[reason] >= _LEAST_SHARE)]
    sentences = f"It beat {rival} {'mainly ' if len(won) > 1 else ''}on {reason_in_words(won[0])}"
    sentences += f", and also on {_joined(won[1:_MOST_REASONS])}." if len(won) > 1 else "."
    if lost := [reason for reason in ranked if shares[reason] <= -_LEAST_SHARE]:
        sentences += f" It lost on {_joined(lost[:_MOST_REASONS])}."
    return Why(sentences, reason_in_words(won[0]))


def _joined(reasons: Sequence[str]) -> str:
    *others, last = map(reason_in_words, reasons)
    return f"{listed(others)} and on {last}" if others else last
