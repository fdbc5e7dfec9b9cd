"""Merging subwords, and removing the other marks that a model or a decoder leaves in its text."""

import re

from nbest.formats.replies import split_reasoning

BYTE_PIECE = re.compile(r"<0x[0-9A-F]{2}>(?: ?<0x[0-9A-F]{2}>)*+")
SPAN = re.compile(r"\|(?<!\S\|)[0-9]++-[0-9]++(?:,[^|]*+)?\|(?!\S)")
"""What Moses's `-t` and `-tt` write after each phrase."""

_TOKEN = "|".join(
    (
        r"(?:<\|im_start\|>assistant|<start_of_turn>model)\s|<\|start_header_id\|>assistant<\|end_header_id\|>",
        r"(?<![A-Za-z0-9_])(?:[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}|__[a-z]{2,3}(?:_[A-Za-z]{2,4})?__)(?![\w.])",
        r"\[[a-z]{2}_[A-Z]{2}\]|>>[a-z]{2,3}(?:_[A-Za-z]{2,4})?<<|<2[a-z]{2,3}(?:[_-][A-Za-z]{2,4})?>",
        r"</?s>|<(?:pad|[be]os|end_of_turn|extra_id_[0-9]++)>|<[|｜][\w▁]++[|｜]>|\[(?:CLS|SEP|PAD)\]",
    )
)
_CONTROL_TOKENS = re.compile(rf"(?:(?:{_TOKEN})\s*+)++")
_CASE_REGION = re.compile(r"｟mrk_begin_case_region_U｠ ?(.*?)(?: ?｟mrk_end_case_region_U｠|$)")
_CASE_MODIFIER = re.compile(r"｟mrk_case_modifier_C｠ ?([￭▁]?.)")
_CASE_FEATURE = re.compile(r"(?<![^ ])([￭▁]?)([^ ￨]++)￨([CULMN])(?![^ ])")

# Byte-level BPE writes each byte that is not a visible Latin-1 character as one from U+0100 on.
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTES = {chr(byte): byte for byte in _VISIBLE}
_BYTES |= {chr(0x100 + index): byte for index, byte in enumerate(sorted({*range(0x100)} - {*_VISIBLE}))}


def merge_bpe(text: str) -> str:
    if text.endswith("</w>"):
        return text.replace(" ", "").replace("</w>", " ").strip(" ")
    return text.removesuffix("@@").replace("@@ ", "")


def merge_sentencepiece(text: str) -> str:
    """A text without the mark is merged already, and keeps its blanks. Broken bytes become U+FFFD."""
    text = text.replace(" ", "").replace("▁", " ").strip(" ") if "▁" in text else text
    return BYTE_PIECE.sub(lambda run: bytes.fromhex(re.sub("<0x|>", "", run[0])).decode(errors="replace"), text)


def merge_wordpiece(text: str) -> str:
    """A placeholder such as `##NUMBER#` is no piece."""
    return re.sub(r" ##(?=[^\s#]++(?!#))", "", text)


def merge_bytes(text: str) -> str:
    """A text with a character that stands for no byte is merged already."""
    try:
        return bytes(_BYTES[character] for character in text.replace(" ", "")).decode(errors="replace").strip(" ")
    except KeyError:
        return text


def merge_joiners(text: str) -> str:
    """Undo OpenNMT's tokenizer: its case marks, its joiners, and its escapes such as `％0020`."""

    def cased(match: re.Match[str]) -> str:
        word = match[2]
        return match[1] + {"C": word[0].upper() + word[1:], "U": word.upper()}.get(match[3], word)

    text = _CASE_REGION.sub(lambda match: match[1].upper(), _CASE_FEATURE.sub(cased, text))
    text = re.sub(" ?￭ ?", "", _CASE_MODIFIER.sub(lambda match: match[1].upper(), text))
    return re.sub("％(00[0-9A-F]{2})", lambda match: chr(int(match[1], 16)), text)


def remove_control(text: str) -> str:
    """Remove reasoning and control tokens, whichever comes first."""
    return split_reasoning(remove_control_tokens(split_reasoning(text).answer)).answer


def remove_control_tokens(text: str) -> str:
    """Remove language tags and end and padding symbols, but only from the ends of the text."""
    if "<" not in text and "_" not in text and "[" not in text:  # each has one, and the pattern is slow
        return text
    ends = len(text) - len(text.lstrip(" ▁")), len(text)
    rest = _CONTROL_TOKENS.sub(lambda run: "" if run.start() == ends[0] or run.end() == ends[1] else run[0], text)
    return text if rest == text else rest.strip()


def remove_spans(text: str) -> str:
    return " ".join(filter(None, SPAN.sub("", text).split(" ")))


def remove_factors(text: str) -> str:
    """Keep each word's first factor: `house|NN` is `house`."""
    return re.sub(r"(?<=[^ |])\|[^ ]++", "", text)
