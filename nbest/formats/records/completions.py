"""The responses of language models as records: how to tell one, and the scores of its choices."""

from typing import Any

from nbest.formats.base import OpenedFile
from nbest.formats.jsonl import number_of
from nbest.formats.records.values import value_at
from nbest.pool.origins import Record
from nbest.pool.pool import TOTAL

SCORES = (TOTAL, "logprob", "tokens")

_MARKER = -9999.0
_VERY_UNLIKELY = -20.0
"""The log-probability used in place of the marker, which would otherwise swamp all other tokens."""


def is_choice(item: Record) -> bool:
    return "finish_reason" in item or "cumulative_logprob" in item or isinstance(item.get("message"), dict)


def is_response(item: Record) -> bool:
    """Whether an object without a text is an API's, and so stands for a request that failed."""
    return is_choice(item) or bool(item.keys() & {"error", "status_code", "body", "choices", "finishReason", "role"})


def is_completion(record: Record) -> bool:
    """A completion's own `id` is that of the request, and says nothing of the segment."""
    if record.get("object") == "response" or record.get("type") == "message":
        return True
    choices = record.get("choices")
    return isinstance(choices, list) and any(isinstance(item, dict) and is_choice(item) for item in choices)


def choice_scores(file: OpenedFile, choice: Record, line: int) -> dict[str, float]:
    """The summed log-probability, which is also the total, and the token count. Empty without log-probabilities."""
    tokens: Any = value_at(choice, "logprobs.content", None)
    if isinstance(tokens, list):
        tokens = [token.get("logprob") if isinstance(token, dict) else token for token in tokens]
    else:
        tokens = value_at(choice, "logprobs.token_logprobs", None)
    if isinstance(tokens, list):
        values = [number_of(file, value, "logprob", line) for value in tokens if value is not None]
        if min(values, default=0) <= _MARKER:
            file.warn(
                f"a log-probability of {_MARKER:g} only marks a very unlikely token, so it is counted as "
                f"{_VERY_UNLIKELY:g}",
                line,
            )
        total = sum(_VERY_UNLIKELY if value <= _MARKER else value for value in values)
        return dict(zip(SCORES, (float(total), float(total), float(len(values))), strict=True)) if values else {}
    if choice.get("cumulative_logprob") is None:
        return {}
    total = number_of(file, choice["cumulative_logprob"], "cumulative_logprob", line)
    ids = choice.get("token_ids")
    return {TOTAL: total, "logprob": total} | ({"tokens": len(ids)} if isinstance(ids, list) else {})
