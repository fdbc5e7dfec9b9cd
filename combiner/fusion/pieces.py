"""Cutting a text into the smallest pieces that fusion may exchange, and finding the parts that it must not change."""

import re
import zlib

from nbest.tokens.markup import MARKUP

_UNSPACED = "\u2e80-\u303f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff0f\uff1a-\uff20"
"""Chinese and Japanese, in which each character is a piece."""
_ANGLE_BRACKETED = r"</?[A-Za-z][^<>]{0,200}>"
_ADDRESS = r"(?:[A-Za-z][A-Za-z0-9+.-]{0,20}://|www\.)[!-~]+"
_PIECE = re.compile(rf"(\s*)((?:{_ANGLE_BRACKETED}|[^\s{_UNSPACED}])+|\S)")
_PROTECTED = re.compile(
    rf"{_ANGLE_BRACKETED}|{_ADDRESS}|(?<![\w.+-])[\w.+-]+@[\w.-]+|&#?\w+;|%[sd]|[@#]\w+|`|\*\*"
    r"|(?:(?<!\w)[-−])?\d+(?:[.,:/]\d+)*"
    r"|[\"“”„‟«»‹›‚()\[\]{}<>（）［］｛｝【】〔〕「」『』《》〈〉¿¡]"
    r"|(?<![A-Za-zÀ-ɏЀ-ӿ])['‘’]|['‘’](?![A-Za-zÀ-ɏЀ-ӿ])"  # single quotes, but not the apostrophe inside a word
)
"""All but the placeholders. It takes more for a tag or a URL than `MARKUP` does, and stored models depend on that."""


def split_pieces(text: str) -> list[tuple[str, str]]:
    """Pairs of the whitespace before a piece, and the piece. The last piece is empty; joined, they are the text."""
    body = text.rstrip()
    return [*_PIECE.findall(body), (text[len(body) :], "")]


def protected_parts(text: str) -> list[str]:
    """The quotes, brackets, numbers, addresses and markup, in order. Fusion never changes this list."""
    matches = list(_PROTECTED.finditer(text))
    if "%" in text or "{" in text or "}" in text:  # the search is slow, and most texts have no placeholder
        matches += (match for match in MARKUP.finditer(text) if not match["tag"] and not match["url"])
    return [match[0] for match in sorted(matches, key=re.Match.start)]


def protected_codes(piece: str) -> list[int]:
    return [zlib.crc32(part.encode()) >> 1 for part in protected_parts(piece)]
