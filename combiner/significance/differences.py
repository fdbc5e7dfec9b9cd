"""Which words two translations do not share."""

import re
from difflib import SequenceMatcher
from itertools import groupby

Pieces = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs."""

# Punctuation and characters of scripts without spaces stand alone. Other words stay whole, or Arabic would lose
# its joins at the edge of a mark.
_ALONE = r""".,;:!?()\[\]"«»„“”،؛؟\u3001-\u30ff\u3400-\u9fff\uff01-\uff1f"""
_TOKEN = re.compile(rf"\s*(?:[{_ALONE}]|[^\s{_ALONE}]+)")


def mark_differences(first: str, second: str) -> tuple[Pieces, Pieces]:
    left, right = _TOKEN.findall(first.rstrip()), _TOKEN.findall(second.rstrip())
    matcher = SequenceMatcher(
        None, [token.strip() for token in left], [token.strip() for token in right], autojunk=False
    )
    blocks = matcher.get_matching_blocks()
    return (
        _pieces(left, {block.a + step for block in blocks for step in range(block.size)}),
        _pieces(right, {block.b + step for block in blocks for step in range(block.size)}),
    )


def _pieces(tokens: list[str], shared: set[int]) -> Pieces:
    pieces: Pieces = []
    for differs, places in groupby(range(len(tokens)), key=lambda place: place not in shared):
        text = "".join(tokens[place] for place in places)
        words = text.lstrip()
        pieces += [(text[: len(text) - len(words)], False), (words, differs)]
    return [piece for piece in pieces if piece[0]]
