"""`--keep markup`: a translation has the placeholders, tags and URLs of its source."""

import re
from collections import Counter
from functools import lru_cache
from itertools import count

from nbest.tokens.markup import ATTRIBUTE, MARKUP

_BRANCH = re.compile(r"\s*+(?:(?P<selector>=?[\w-]++)\s*+\{|\})")
_PLURAL_FORMS = {"zero", "one", "two", "few", "many", "other"}
_TRANSLATED_ATTRIBUTES = {"alt", "title", "placeholder", "label", "aria-label"}
_MOST_NESTING = 20
_QT = "%N"
_IS_ICU = re.compile(r"\{\s*+\w++\s*+,\s*+(?:plural|select|selectordinal|number|date|time)\s*+[,}]").search
_ICU_QUOTED = re.compile(r"''|'[{}#](?:[^']|'')*+'?")
_SUFFIXED_PERCENT = re.compile(r"(?<=[0-9]\s)%[-',]?(?![hlzjt])[a-z](?=[a-z])")

Parts = Counter[tuple[object, ...]]


def has_markup(source: str, text: str) -> bool:
    """Whether all the parts are there, and no others, in whatever order."""
    wanted, present = (
        Counter(part[1:] if isinstance(part[0], int) else part for part in parts.elements())
        for parts in _parts(*_markups(source, text))
    )
    return present == wanted


def keeps_markup(source: str, text: str) -> bool:
    """The order may change, except that of printf's unnumbered places, and tags that nest must still nest."""
    was, now = _markups(source, text)
    wanted, present = _parts(was, now)
    is_as_strict = now.nested >= was.nested and now.numbered >= was.numbered
    return present == wanted and is_as_strict and now.mixed <= was.mixed and now.padded <= was.padded


def _markups(source: str, text: str) -> tuple["_Markup", "_Markup"]:
    """The markup of each, without what only looks like markup."""
    if _IS_ICU(source):  # there, an apostrophe makes text of the brace after it
        source, text = _ICU_QUOTED.sub(" ", source), _ICU_QUOTED.sub(" ", text)
    return _markup(_without_percentages(source, text)), _markup(_without_percentages(text, source))


def _without_percentages(text: str, other: str) -> str:
    """The German `5 %ige` holds no `%i`, unless the other text has one too."""
    return _SUFFIXED_PERCENT.sub(lambda match: match[0] if match[0] in other else " ", text)


def _parts(source: "_Markup", text: "_Markup") -> tuple[Parts, Parts]:
    wanted, present = source.parts, text.parts
    if not any(part[0] == _QT for part in wanted):  # Turkish writes 5% as %5
        present = Counter({part: number for part, number in present.items() if part[0] != _QT})
    return wanted, present


def without_markup(text: str) -> str:
    return MARKUP.sub(lambda match: match["numbered"] or " ", text)


def _url(address: str) -> str:
    """A URL ends before a bracket that it did not open, as in Markdown's links, and before final punctuation."""
    depth = 0
    for mark in re.finditer(r"[()\[\]]|\*\*", address):
        depth += 1 if mark[0] in "([" else -1
        if depth < 0:
            address = address[: mark.start()]
            break
    return address.rstrip(".,;:!?)]")


@lru_cache(maxsize=256)
def _markup(text: str) -> "_Markup":
    return _Markup(text)


class _Markup:
    def __init__(self, text: str) -> None:
        self._text, self._at, self._places = text, 0, count(1)
        self._open: list[str] = []
        self.nested, self.numbered = True, 0
        self.padded = False
        """Whether there is a blank inside single braces, as in `{ name }`, which only some formats allow."""
        self.parts = self._read(0)
        self.mixed = self.numbered > 0 and next(self._places) > 1
        """Whether some of printf's places are numbered and some are not."""

    def _read(self, depth: int) -> Parts:
        """To the end of the text or, inside an ICU message, of the branch."""
        parts: Parts = Counter()
        while match := MARKUP.search(self._text, self._at):
            self._at = match.end()
            if match["brace"] == "}" and depth:
                return parts
            if match["choice"] and depth < _MOST_NESTING:
                parts += self._choice(match, depth)
            else:
                parts[self._identity(match)] += 1
        self._at = len(self._text)
        return parts

    def _identity(self, match: re.Match[str]) -> tuple[object, ...]:
        if match["tag"]:
            return self._tag(match)
        if match["numbered"]:
            return _QT, match[0]
        if match["url"]:
            url = _url(match[0])
            self._at = match.start() + len(url)
            return (url,)
        if match["conversion"]:
            self.numbered += bool(match["place"])
            return match["key"] or int(match["place"] or next(self._places)), match["conversion"]
        if "{{" not in match[0] and "," not in match[0]:
            self.padded |= bool(re.search(r"\{\s|\s\}", match[0]))
        return (re.sub(r"(?<=[{,])\s+|\s+(?=[},])", "", match[0]) if len(match[0]) < 1000 else match[0],)

    def _tag(self, match: re.Match[str]) -> tuple[object, ...]:
        name = match["name"]
        if not match["closing"] and not match["empty"]:
            self._open.append(name)
        elif match["closing"]:
            while self._open and self._open[-1] != name:  # such as <br>, which is never closed
                self._open.pop()
            self.nested &= bool(self._open)
            del self._open[-1:]
        attributes = re.findall(ATTRIBUTE, match["attributes"])
        kept = {
            (key, frozenset(_markup(value).parts) if key in _TRANSLATED_ATTRIBUTES else value.strip("\"'"))
            for key, value in attributes
        }
        return match["closing"], name, frozenset(kept)

    def _choice(self, match: re.Match[str], depth: int) -> Parts:
        """An ICU plural or select. Languages differ in their plural forms, so what the branches hold counts once."""
        selectors, inside, has_number = set(), set[tuple[object, ...]](), False
        while (branch := _BRANCH.match(self._text, self._at)) and branch["selector"]:
            self._at = branch.end()
            selectors.add(branch["selector"])
            inside |= self._read(depth + 1).keys()
            has_number |= "#" in self._text[branch.end() : self._at]
        self._at = branch.end() if branch else self._at
        if match["kind"] != "select":
            selectors = {name for name in selectors if name == "other" or not (name in _PLURAL_FORMS or name[0] == "=")}
        head = "".join(match[0].split())
        return Counter([(head, frozenset(selectors), has_number, bool(branch)), *inside])
