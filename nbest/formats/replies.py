"""The answer, the stop reason and any reasoning in what a language model returned, whichever API it came from."""

import re
from typing import Any, NamedTuple

from nbest.pool.origins import Path, Pick, Record

UNFINISHED = "reasoning"
"""The stop reason of a text that ends inside its reasoning."""

_CUT_OFF = re.compile(
    "(model_)?length|limit|max_(output_)?tokens|model_context_window_exceeded|incomplete|pause_turn|abort|error"
    f"|refusal|content_filter(ed)?|guardrail_intervened|safety|recitation|blocklist|prohibited_content|spii|{UNFINISHED}"
    "|schema_enforcement_failed|language|other|malformed_.*|escalation|continuation|model_armor|pup_limited_disabled"
).fullmatch
_UNFINISHED_STATES = ("incomplete", "failed", "cancelled", "in_progress")
_STOP_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "stop_type")
_DETAILS = ("details", "meta_info", "response_metadata")
"""Where TGI, SGLang and LangChain keep the stop reason."""
_TELLING = {*_STOP_KEYS, *_DETAILS, "incomplete_details", "status", "stopped_limit", "logprobs", "cumulative_logprob"}
_WRAPPERS = ("response", "body", "result", "message", "output", "content", "parts", "generated_text", "text")
"""The keys that lead from a line of batch output down to the text."""
_TEXT_PARTS = ("text", "output_text", "message")
_THOUGHT_PARTS = ("thinking", "redacted_thinking", "reasoning")

_THOUGHT_MARKS = (
    (r"<(?:seed:)?think>", r"</(?:seed:)?think>"),
    (r"<(?:thinking|thought|reasoning)>", r"</(?:thinking|thought|reasoning)>(?=\s*+\S)"),
    (r"\[THINK\]", r"\[/THINK\]"),
    ("◁think▷", "◁/think▷"),
    (r"<\|(?:begin_of_thought|START_THINKING)\|>", r"<\|(?:end_of_thought|END_THINKING)\|>"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>", r"<\|channel\|>final<\|message\|>"),
    ("analysis(?=.*assistantfinal)", "assistantfinal"),  # the line above, decoded without special tokens
)
_OPENING, _CLOSING = (re.compile("|".join(marks), re.S) for marks in zip(*_THOUGHT_MARKS, strict=True))
REASONING_MARK = re.compile(
    r"</?(?:seed:)?think(?:ing)?>|</(?:thought|reasoning)>|\[/?THINK\]|◁/?think▷|<\|\w+_(?:thought|THINKING)\|>"
    r"|<\|channel\|?>|<channel\|>|assistantfinal"
)
"""Every text that has reasoning has one of these."""
_ANSWER = re.compile(
    r"(?:<answer>|<response>|<\|begin_of_solution\|>|<\|START_RESPONSE\|>)?(.*?)"
    r"(?:</answer>|</response>|<\|(?:end_of_solution|END_RESPONSE|return|end)\|>)?",
    re.S,
).fullmatch


class Reply(NamedTuple):
    answer: str
    stop_reason: str = ""
    """The API's own word in lower case, or empty if it gave none."""
    reasoning: str = ""
    path: Path = ()
    """The way from the value that was read to the text of the answer."""
    choice: Record | None = None
    """The object that states the stop reason, which is also the one with any log-probabilities."""

    @property
    def is_cut_off(self) -> bool:
        """Whether the model ran out of room, refused, or was stopped by a filter."""
        return bool(_CUT_OFF(self.stop_reason))


def read_replies(value: Any) -> list[Reply]:
    """One reply for each choice that has a text, so none for a request that failed.

    `value` is a string, a list of messages, a response, or a line of batch output. The APIs are OpenAI's (chat,
    completions and responses), Anthropic's and Gemini's, and those of vLLM, SGLang, TGI, llama.cpp and Ollama.
    """
    if isinstance(value, str):
        return [split_reasoning(value)]
    if isinstance(value, list):
        return _read_list(value)
    if (
        not isinstance(value, dict)
        or value.get("status_code", 200) not in (200, "200")
        or value.get("object") == "error"
    ):
        return []
    if key := next((key for key in ("choices", "candidates", "outputs") if isinstance(value.get(key), list)), None):
        return [reply for at, item in enumerate(value[key]) for reply in _below(item, key, Pick(at))]
    replies = next(filter(None, (_below(value[key], key) for key in _WRAPPERS if key in value)), [])
    thoughts = (value.get(key) for key in ("reasoning_content", "reasoning", "thinking"))
    reasoning = next((text for text in thoughts if isinstance(text, str)), "")
    return [with_stop_reason(reply._replace(reasoning=reply.reasoning or reasoning), value) for reply in replies]


def with_stop_reason(reply: Reply, holder: Record) -> Reply:
    """The reply with the stop reason that an object around its text states, unless it is known to be cut off."""
    if _TELLING.isdisjoint(holder):
        return reply
    reasons = []
    for part in (holder, *(holder[key] for key in _DETAILS if isinstance(holder.get(key), dict))):
        reasons += [part[key] for key in _STOP_KEYS if part.get(key)]
    if holder.get("incomplete_details") or (
        holder.get("status") in _UNFINISHED_STATES and holder.keys() & {"object", "role"}
    ):
        reasons += [holder.get("incomplete_details"), "incomplete"]
    if holder.get("stopped_limit"):
        reasons.append("limit")
    if reply.choice is None and (reasons or "logprobs" in holder or "cumulative_logprob" in holder):
        reply = reply._replace(choice=holder)
    if not reasons or (reply.is_cut_off and reply.stop_reason != "incomplete"):
        return reply
    words = [str(r.get("type") or r.get("reason") if isinstance(r, dict) else r).lower() for r in reasons if r]
    return reply._replace(stop_reason=next(filter(_CUT_OFF, words), reply.stop_reason or words[0]))


def is_only_text(text: str, holder: Record) -> bool:
    """A quick test that there is neither reasoning in the text nor a stop reason beside it."""
    return _TELLING.isdisjoint(holder) and not _has_mark(text)


def _has_mark(text: str) -> bool:
    may_have = "<" in text or "[" in text or "◁" in text or "assistantfinal" in text  # the pattern is slow
    return may_have and bool(REASONING_MARK.search(text))


def is_one_reply(items: list[Any]) -> bool:
    """Whether a list is a conversation, or the parts of one message, rather than several candidates."""
    if not items or not all(isinstance(item, dict) for item in items):
        return False
    is_only_text = all(item.get("type") in ("text", "output_text") for item in items)
    return is_only_text or any(_is_prompt(item) or _is_thought(item) for item in items)


def _is_thought(part: Record) -> bool:
    return part.get("thought") is True or part.get("type") in _THOUGHT_PARTS or part.get("phase") == "commentary"


def _is_prompt(message: Record) -> bool:
    return message.get("role") in ("system", "developer", "user")


def _below(value: Any, *steps: str | int) -> list[Reply]:
    return [reply._replace(path=(*steps, *reply.path)) for reply in read_replies(value)]


def _read_list(items: list[Any]) -> list[Reply]:
    """A conversation's reply is the last one after the prompt. A message's parts are joined."""
    parts = {at: item for at, item in enumerate(items) if isinstance(item, dict)}
    if prompts := [at for at, item in parts.items() if _is_prompt(item)]:
        answers = [at for at in parts if at > prompts[-1] and parts[at].get("role") in ("assistant", "model")]
        return _below(items[answers[-1]], answers[-1]) if answers else []
    thoughts = [at for at, item in parts.items() if _is_thought(item)]
    texts = [at for at, item in parts.items() if at not in thoughts and item.get("type", "text") in _TEXT_PARTS]
    replies = [reply for at in texts for reply in _below(items[at], at)]
    if len(replies) > 1 and all(isinstance(parts[at].get("text"), str) for at in texts):
        replies = read_replies("".join(parts[at]["text"] for at in texts))
    reasoning = "".join(_thought_text(parts[at]) for at in thoughts)
    return [reply._replace(reasoning=reasoning + reply.reasoning) for reply in replies[-1:]]


def _thought_text(part: Any) -> str:
    if isinstance(part, dict):
        part = [part.get(key) for key in ("thinking", "text", "summary", "content")]
    if isinstance(part, list):
        return "".join(map(_thought_text, part))
    return part if isinstance(part, str) else ""


def split_reasoning(text: str) -> Reply:
    """The opening mark may be in the prompt. A closing mark then counts only at the end of a line or a sentence."""
    if not _has_mark(text):
        return Reply(text)
    opening = _OPENING.match(text, len(text) - len(text.lstrip()))
    start = opening.end() if opening else 0
    closing = _CLOSING.search(text, start)
    if closing is None:
        return Reply("", UNFINISHED, text[start:].strip()) if opening and "</" not in text else Reply(text)
    before, after = text[start : closing.start()], text[closing.end() :]
    is_at_end = after[:1] in "\r\n" or before.rstrip(" ")[-1:] in "\n.!?。" or not closing[0].startswith(("</", "[/"))
    if not opening and (not is_at_end or _OPENING.search(before)):
        return Reply(text)
    answer = _ANSWER(after.strip())
    return Reply(answer[1].strip() if answer else after, "", before.strip())
