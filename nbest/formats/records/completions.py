"""What language models return: chat completions, the batch output that wraps them, and vLLM's own objects."""

from typing import Any

from nbest.formats.base import OpenedFile
from nbest.formats.jsonl import number_of
from nbest.formats.records.reader import value_at
from nbest.pool.origins import Path, Record
from nbest.pool.pool import TOTAL

SCORES = (TOTAL, "logprob", "tokens")

_MARKER = -9999.0
_VERY_UNLIKELY = -20.0
"""The log-probability used in place of the marker, which would otherwise swamp all other tokens."""
_CUT_OFF = ("length", "model_length", "max_tokens", "content_filter", "abort")


def is_choice(item: Record) -> bool:
    return "finish_reason" in item or "cumulative_logprob" in item or isinstance(item.get("message"), dict)


def is_cut_off(item: Record) -> bool:
    return any(str(item.get(key)).lower() in _CUT_OFF for key in ("finish_reason", "stop_reason", "done_reason"))


def is_completion(record: Record) -> bool:
    """A completion's own `id` is that of the request, and says nothing of the segment."""
    choices = record.get("choices")
    return isinstance(choices, list) and any(isinstance(item, dict) and is_choice(item) for item in choices)


def find_choices(response: Record) -> Path | None:
    """The path to the choices of a completion or batch response. It is () after a failure, None for other objects."""
    if "choices" in response:
        return ("choices",)
    if response.get("status_code", 200) != 200 or response.get("error"):
        return ()
    if "body" not in response:
        return None
    body = response["body"]
    inner = find_choices(body) if isinstance(body, dict) else ()
    return ("body", *inner) if inner else inner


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
            file.warn(f"a token's log-probability of {_MARKER:g} is only a marker, and counts {_VERY_UNLIKELY:g}", line)
        total = sum(_VERY_UNLIKELY if value <= _MARKER else value for value in values)
        return dict(zip(SCORES, (float(total), float(total), float(len(values))), strict=True)) if values else {}
    if choice.get("cumulative_logprob") is None:
        return {}
    total = number_of(file, choice["cumulative_logprob"], "cumulative_logprob", line)
    ids = choice.get("token_ids")
    return {TOTAL: total, "logprob": total} | ({"tokens": len(ids)} if isinstance(ids, list) else {})
