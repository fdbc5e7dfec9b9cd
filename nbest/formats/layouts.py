"""The files of known tools, recognised by their keys. A layout settles which key plays which role."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from nbest.formats.fields import plain_name


@dataclass(frozen=True)
class Layout:
    name: str
    keys: str
    """The keys that a file must have, between blanks. `a|b` is either, and `a.b` is `b` inside `a`."""
    roles: Mapping[str, str]
    """For each role of `--field`, its key. Of several between blanks, the first that the file has counts."""
    ignored: str = ""
    """A pattern of the other keys that are neither ids nor features, such as scores against the reference."""
    is_batch: bool = False
    """A service answers requests in any order, and some of them fail."""


MQM = Layout(
    "Google MQM",
    "system rater source target category severity",
    {
        "text": "target",
        "ref": "target",
        "source": "source",
        "system": "system",
        "id": "globalSegId seg_id",
        "doc": "doc",
    },
    ignored=".*",
)
"""It has a row for each error, whose span stands between `<v>` and `</v>`."""
KALDI = Layout("Kaldi", "", {})
"""Its lines have no keys, so `records/kaldi.py` recognises it."""
APPRAISE = Layout("Appraise", "", {"rater": "1", "system": "2", "id": "3", "score": "7"})
"""Its export has no header, so `scores/ratings.py` recognises it."""

LAYOUTS = (
    MQM,
    Layout(
        "lm-evaluation-harness", "filtered_resps", {"text": "filtered_resps", "ref": "target", "id": "doc_id"}, ".*"
    ),
    Layout("ms-swift", "response labels", {"text": "response", "ref": "labels"}),
    Layout("LLaMA-Factory", "predict label|prompt", {"text": "predict", "ref": "label"}),
    Layout("OpenCompass", "origin_prompt prediction", {"text": "prediction", "ref": "gold"}, r"\w+_length"),
    Layout("OpenAI batch", "custom_id response", {"text": "response", "id": "custom_id"}, is_batch=True),
    Layout("Anthropic batch", "custom_id result.type", {"text": "result", "id": "custom_id"}, is_batch=True),
    Layout(
        "Gemini batch",
        "key|request|metadata response.candidates",
        {"text": "response", "id": "key metadata.key"},
        is_batch=True,
    ),
    Layout("Anthropic", "content stop_reason", {"text": "content"}),
    Layout("llama.cpp", "content stop|stop_type|id_slot|tokens_predicted", {"text": "content"}, "index|id_slot"),
    Layout("Ollama", "message.content|response done", {"text": "message response"}, r"\w+_duration|total|completed"),
)


def known_layout(keys: Collection[str]) -> Layout | None:
    """The first layout whose keys are all among these, in any letter case."""
    keys = set(map(plain_name, keys))
    for layout in LAYOUTS:
        if all(any(key in keys for key in either.split("|")) for either in layout.keys.split()):
            return layout
    return None
