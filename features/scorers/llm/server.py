"""One request to the server in OPENAI_BASE_URL, through the `openai` client, which does the retries."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from features.scorers.llm.settings import LlmSettings
from nbest.errors import InputError, require_extra
from nbest.formats.replies import UNFINISHED, read_replies

REFUSED, CUT_OFF, FAILED = "refused", "cut off", "failed"
Token = tuple[str, dict[str, float]]
"""A token of a reply, and for one with a digit the natural log-probabilities of the likeliest tokens in its place."""

_RETRIES = 4
_ALTERNATIVES = 5  # the most that some vendors give
_UNAVAILABLE = (408, 429, 502, 503, 504)
_OPTIONAL = {"logprobs": ("logprobs", "top_logprobs"), "temperature": ("temperature",)}
"""What a request can do without, by the word with which a server rejects it. Reasoning models often reject both."""


@dataclass(frozen=True)
class Answer:
    text: str = ""
    """Without any reasoning, and empty if there is a problem."""
    problem: str = ""
    tokens: list[Token] = field(default_factory=list)
    prompt_tokens: int = 0
    reply_tokens: int = 0


class RequestError(Exception):
    """A request that got no answer, even after retries."""

    def __init__(self, message: str, status: int | None) -> None:
        """`status` is HTTP's, or None if there was no connection."""
        super().__init__(message)
        self.status = status


class Server:
    """Threads may share it."""

    def __init__(self, settings: LlmSettings, with_probabilities: bool) -> None:
        self._settings, self._url = settings, os.environ.get("OPENAI_BASE_URL", "").strip()
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self.host, self.address = _check_address(self._url)
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("OPENAI_API_KEY has a character that no key has", hint="Copy the key again.")
        require_extra("llm")
        self.parameters: dict[str, Any] = {"model": settings.model, "temperature": 0}
        if with_probabilities:
            self.parameters |= {"logprobs": True, "top_logprobs": _ALTERNATIVES}
        if settings.max_tokens:
            self.parameters["max_tokens"] = settings.max_tokens
        self.accepted = self.parameters
        """The parameters that the server was last seen to take."""

    @cached_property
    def _client(self) -> Any:
        import openai

        return openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",  # the client insists on one, though a local server needs none
            max_retries=_RETRIES,
            timeout=openai.Timeout(self._settings.timeout, connect=min(self._settings.timeout, 10)),
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # texts go only to the host that was named
        )

    def served_model(self) -> str:
        """The model that answers to our name, or that name if the server does not say. Raises if it is unavailable.

        llama.cpp answers to any name with the one model that it has, and vLLM may serve a model under another name.
        """
        import openai

        name, client = self._settings.model, self._client.with_options(max_retries=2, timeout=10)
        try:
            models = client.get("/models", cast_to=object)["data"]
            named = [model for model in models if model["id"] == name or len(models) == 1]
            return str(named[0].get("root") or named[0]["id"]) if named else name
        except openai.APIConnectionError as error:
            raise self._error(f"no connection: {error.__cause__ or error}", None) from None
        except openai.APIStatusError as error:
            if error.status_code in _UNAVAILABLE:
                raise self._status_error(error) from None
            return name
        except (openai.APIError, ValueError, TypeError, LookupError):
            return name

    def ask(self, prompt: str) -> Answer:
        import openai

        messages, parameters = [{"role": "user", "content": prompt}], self.accepted
        while True:
            try:
                response = self._client.post(
                    "/chat/completions", body={**parameters, "messages": messages}, cast_to=str
                )
                break
            except openai.APIStatusError as error:
                fewer = _without_rejected(parameters, error.message) if error.status_code in (400, 403, 422) else None
                if fewer is None:
                    raise self._status_error(error) from None
                parameters = fewer
            except openai.APITimeoutError:
                raise self._error(f"no reply within timeout={self._settings.timeout:g} seconds", 408) from None
            except openai.APIError as error:
                raise self._error(f"no connection: {error.__cause__ or error}", None) from None
        self.accepted = parameters
        with suppress(ValueError, TypeError, LookupError, AttributeError):
            if answer := _read(json.loads(response)):
                return answer
        raise self._error(f"not a chat completion: {response}", 200)

    def _status_error(self, error: Any) -> RequestError:
        said = (error.body.get("message") or error.body.get("detail")) if isinstance(error.body, dict) else None
        return self._error(f"status {error.status_code}: {said or error.body}", error.status_code)

    def _error(self, message: str, status: int | None) -> RequestError:
        """A server may quote the key that it rejects."""
        message = re.sub(rf"(?<![^\W_]){re.escape(self._key)}(?![^\W_])", "[key]", message) if self._key else message
        return RequestError(" ".join(message.split())[:300].rstrip("."), status)


def _check_address(url: str) -> tuple[str, str]:
    """The host with its port, and the address without any password."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            host = parts.netloc.rpartition("@")[2]
            return host, f"{parts.scheme}://{host}{parts.path.rstrip('/')}{parts.query and '?'}{parts.query}"
    hint = "Set it to your LLM server, as in: export OPENAI_BASE_URL=http://localhost:8000/v1"
    raise InputError(f"OPENAI_BASE_URL is not {'an http or https address' if url else 'set'}", hint=hint)


def _without_rejected(parameters: dict[str, Any], complaint: str) -> dict[str, Any] | None:
    """The parameters to try next, if the server complains of one that a request can do without."""
    if "max_tokens" in parameters and "max_completion_tokens" in complaint:
        return {"max_completion_tokens" if key == "max_tokens" else key: value for key, value in parameters.items()}
    for word, keys in _OPTIONAL.items():
        if word in parameters and word in complaint.lower():
            return {key: value for key, value in parameters.items() if key not in keys}
    return None


def _read(response: dict[str, Any]) -> Answer | None:
    """None if the server gave up on the request. A choice may have no text at all."""
    choice, usage = response["choices"][0], response.get("usage") or {}
    reply, stop = next(iter(read_replies(response)), None), choice.get("finish_reason")
    counts = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
    if stop in ("error", "abort"):
        return None
    if stop == "length" or (reply and reply.stop_reason == UNFINISHED):
        return Answer("", CUT_OFF, [], *counts)
    if reply is None or reply.is_cut_off or choice["message"].get("refusal"):
        return Answer("", REFUSED, [], *counts)
    tokens = (choice.get("logprobs") or {}).get("content") or []
    return Answer(reply.answer.strip(), "", list(map(_token, tokens[-len(reply.answer) - 8 :])), *counts)


def _token(entry: dict[str, Any]) -> Token:
    likeliest = [*(entry.get("top_logprobs") or []), entry] if re.search("[0-9]", entry["token"]) else []
    return entry["token"], {each["token"]: float(each["logprob"]) for each in likeliest if each["logprob"] is not None}
