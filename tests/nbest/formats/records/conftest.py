import json

import pytest

from nbest.loading import Inputs, ReadOptions, load_corpus


@pytest.fixture
def jsonl(write):
    return lambda name, records: write(name, [json.dumps(record, ensure_ascii=False) for record in records])


@pytest.fixture
def load():
    def load_files(systems, references=(), source=None, docs=None, **options):
        return load_corpus(Inputs.of(systems, references, sources=source, docs=docs), ReadOptions.of(**options))

    return load_files


@pytest.fixture
def completion():
    """From (text, token log-probabilities or None, finish reason) for each choice."""

    def make(*choices, name="chatcmpl-x"):
        listed = [
            {
                "index": index,
                "finish_reason": reason,
                "message": {"role": "assistant", "content": text},
                "logprobs": tokens and {"content": [{"token": "t", "logprob": value} for value in tokens]},
            }
            for index, (text, tokens, reason) in enumerate(choices)
        ]
        return {"id": name, "object": "chat.completion", "created": 1, "model": "m", "choices": listed}

    return make


@pytest.fixture
def batch_line():
    """A line of batch output. Without a body, the request failed."""
    return lambda name, body: {
        "id": f"batch-{name}",
        "custom_id": name,
        "response": {"status_code": 200 if body else 400, "body": body},
        "error": None if body else {"message": "too long"},
    }
