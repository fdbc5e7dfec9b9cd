"""What follows `llm:` or `--llm`: `MODEL[:OPTION=VALUE,...]`."""

import re
from dataclasses import dataclass
from pathlib import Path

from nbest.errors import InputError, look_up

_OPTIONS = {"prompt": str, "language": str, "max_tokens": int, "timeout": float}


@dataclass(frozen=True)
class LlmSettings:
    model: str
    prompt: str | None = None
    """The path of the user's own prompt."""
    language: str | None = None
    """The name of the target language."""
    max_tokens: int | None = None
    timeout: float = 300
    """Seconds, for each try of a request."""

    @classmethod
    def parse(cls, spec: str) -> "LlmSettings":
        """A model's own name may have a colon, as Ollama's do."""
        model, *rest = re.split(r"[:,](\w+)=", spec)
        if not model.strip() or "=" in model:
            hint = "Write MODEL, or MODEL:OPTION=VALUE,... with the name that the server has for the model."
            raise InputError(f"cannot read the LLM {spec!r}", hint=hint)
        options = {}
        for name, value in zip(rest[::2], rest[1::2], strict=True):
            kind = look_up(_OPTIONS, name, "option of an LLM")
            pattern = {str: r".*\S.*", int: "[0-9]{1,9}", float: r"[0-9]{1,6}(\.[0-9]+)?"}[kind]
            if not (re.fullmatch(pattern, value) and kind(value)):
                hint = "Give a value." if kind is str else "Give a number above 0."
                raise InputError(f"the option {name} of {model} is {value!r}", hint=hint)
            options[name] = kind(value)
        return cls(model, **options)

    def paths(self) -> list[Path]:
        return [Path(self.prompt)] if self.prompt else []
