"""Turning a decoder's tokens back into text."""

import html
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from html.entities import html5
from unicodedata import normalize

from nbest.errors import InputError, look_up
from nbest.loading.postprocess import subwords
from nbest.loading.postprocess.quotes import detokenize


@dataclass(frozen=True)
class TextStep:
    name: str
    """The step as it is written after `--postprocess`."""
    apply: Callable[[str], str]

    def __call__(self, text: str) -> str:
        return self.apply(text)


def postprocessed(texts: Iterable[str], steps: Iterable[TextStep]) -> Iterable[str]:
    for step in steps:
        texts = map(step, texts)
    return texts


_OLD_ESCAPES = {"&bar;": "|", "&bra;": "[", "&ket;": "]"}
"""Early versions of Moses wrote these, which are not HTML's."""
_MOSES_ESCAPE = re.compile("&(?:amp|lt|gt|apos|quot|#124|#91|#93|bar|bra|ket);")
HTML_ESCAPE = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")


def unescape(text: str) -> str:
    """Undo Moses's escapes in one pass, so that `&amp;lt;` is `&lt;`."""
    return _MOSES_ESCAPE.sub(lambda match: _OLD_ESCAPES.get(match[0]) or html.unescape(match[0]), text)


def unescape_html(text: str) -> str:
    """Decode whole HTML entities, so that `?a&copy=1` stays. An escaped line break becomes a blank."""

    def decode(match: re.Match[str]) -> str:
        known = match[0][1] == "#" or match[0][1:] in html5
        return html.unescape(match[0]).replace("\n", " ").replace("\r", " ") if known else match[0]

    return HTML_ESCAPE.sub(decode, text)


_STEPS: dict[str, Callable[[str], str]] = {
    "bpe": subwords.merge_bpe,
    "sentencepiece": subwords.merge_sentencepiece,
    "wordpiece": subwords.merge_wordpiece,
    "bytes": subwords.merge_bytes,
    "joiners": subwords.merge_joiners,
    "control": subwords.remove_control,
    "spans": subwords.remove_spans,
    "factors": subwords.remove_factors,
    "nfc": partial(normalize, "NFC"),
    "nfd": partial(normalize, "NFD"),
    "unescape": unescape,
    "html": unescape_html,
    "detokenize": detokenize,
}


def parse_steps(text: str) -> list[TextStep]:
    """The steps of `STEP,...`, to be applied in that order."""
    steps = []
    for entry in text.split(","):
        name, colon, language = entry.strip().partition(":")
        step = look_up(_STEPS, name, "--postprocess step")
        if colon and (step is not detokenize or not re.fullmatch("[a-z]{2,3}", language)):
            hint = "Only detokenize takes a language, as a code such as detokenize:fr."
            raise InputError(f"cannot read the --postprocess step {entry!r}", hint=hint)
        steps.append(TextStep(entry.strip(), partial(detokenize, language=language) if colon else step))
    return steps
