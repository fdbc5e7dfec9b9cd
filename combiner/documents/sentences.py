"""Finding the sentences of a text whose language is not known."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate, pairwise

import sentencex

from nbest.tokens.paragraphs import PARAGRAPH_BREAK

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_MARKS = re.compile(r"""["'“”„‘’‚«»‹›「」『』()（）\[\]《》]|</?\w[^<>\n]*>""")
"""These are hidden from sentencex. It never cuts inside a quotation, so a stray mark would cost many boundaries."""
_CLOSING = re.compile(
    r"""(?:(?:["'“”‘’«»‹›」』)）\]》]|</\w+>)*+(?=\s)|(?:[”’」』)）》]|</\w+>)*+)"""
    r"""(?:\s»(?=\s)|(?<=[。！？])\s”)?(?P<gap>\s*)"""
)
"""What still belongs to a sentence after its full stop, and the white space after that."""
_MISSING_SPACE = re.compile(r"[^\W\d_]{2,}[.!?][A-Z][^\W\d_A-Z]*,?\s")
"""Some systems join their sentences without a space. Addresses and most names in code look different."""
_OPENING = re.compile(
    r"""[„“"«»「『(（<](?=
      (?<=„)([^„“”"\n]*+)[“”"] | (?<=“)([^„“”\n]*+)” | (?<![^\s:：(]")(?<=")(?!\s)([^"\n]*+)"
    | (?<=«)([^«»\n]*+)» | (?<!\S»)(?<=»)(?!\s)([^«»\n]*+)« | (?<=「)([^「」\n]*+)」 | (?<=『)([^『』\n]*+)』
    | (?<=[(（])([^()（）\n]*+)[)）] | (?<=<)(?P<tag>\w+)((?s:.){0,2000}?)</(?P=tag)>
    )""",
    re.VERBOSE,
)
"""A quotation mark, bracket or tag that is closed later. The last group that matches ends at the closing mark."""


@dataclass(frozen=True)
class Sentences:
    """Sentence i is `text[starts[i]:ends[i]]`, and only white space lies between two. A blank text has none."""

    text: str
    starts: list[int]
    ends: list[int]

    @classmethod
    def of(cls, text: str) -> "Sentences":
        """The end of a line also ends a sentence."""
        starts, ends = [], []
        for line in _LINE.finditer(text):
            starts.append(line.start())
            for stop in _full_stops(line[0]):
                closing = _CLOSING.match(text, line.start() + stop, line.end())
                assert closing is not None
                end, start = closing.span("gap")
                is_inside_word = end == start and _is_inside_word(text, starts[-1], end)
                if starts[-1] < end and start < line.end() and not is_inside_word:
                    ends.append(end)
                    starts.append(start)
            ends.append(line.end())
        return cls(text, starts, ends)

    def __len__(self) -> int:
        return len(self.starts)

    def gaps(self) -> list[str]:
        """(sentences - 1,) the white space after each sentence but the last."""
        return [self.text[end:start] for end, start in zip(self.ends, self.starts[1:], strict=False)]

    def within(self, places: list[int]) -> list[tuple[int, int]]:
        """For each stretch between two of these places, the range of sentences that it overlaps."""
        return [
            (bisect_right(self.ends, start), bisect_left(self.starts, stop)) if start < stop else (0, 0)
            for start, stop in pairwise(places)
        ]

    def paragraphs(self) -> list[int]:
        """(sentences,) the paragraph that each is in, from 0."""
        return list(accumulate((len(PARAGRAPH_BREAK.findall(gap)) for gap in self.gaps()), initial=0))

    def open_marks(self) -> list[str]:
        """(sentences - 1,) the quotation marks, brackets and tags that are still open after each sentence."""
        marks = [""] * (len(self) - 1)
        for pair in _OPENING.finditer(self.text):
            first, last = (bisect_right(self.ends, place) for place in (pair.start(), pair.end(pair.lastindex or 0)))
            for sentence in range(first, last):
                marks[sentence] += pair[0] + (pair["tag"] or "")
        return marks


def _is_inside_word(text: str, sentence_start: int, place: int) -> bool:
    """For a full stop that no white space follows."""
    if not text[place - 1 : place + 1].isascii():
        return False
    return not _MISSING_SPACE.match(text, max(sentence_start, text.rfind(" ", sentence_start, place) + 1))


def _full_stops(line: str) -> list[int]:
    """Where the sentences of a line end, before any closing marks.

    sentencex knows the full stops of all scripts under any language's rules. A boundary must hold under the English
    and the German rules, which between them know the usual abbreviations, initials and ordinal numbers.
    """
    hidden = _MARKS.sub(lambda mark: " " * len(mark[0]), line)
    english = sentencex.segment("en", hidden)[:-1]
    if not english:
        return []
    german = set(accumulate(map(len, sentencex.segment("de", hidden))))
    pairs = zip(english, accumulate(map(len, english)), strict=True)
    return [end - len(sentence) + len(sentence.rstrip()) for sentence, end in pairs if end in german]
