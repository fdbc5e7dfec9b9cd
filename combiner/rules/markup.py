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

Parts = Counter[tuple[object, ...]]


def has_markup(source: str, text: str) -> bool:
    """Whether all the parts are there, and no others, in whatever order."""
    wanted, present = (
        Counter(part[1:] if isinstance(part[0], int) else part for part in parts.elements())
        for parts in _parts(source, text)
    )
    return present == wanted


def keeps_markup(source: str, text: str) -> bool:
    """The order may change, except that of printf's unnumbered places, and tags that nest must still nest."""
    wanted, present = _parts(source, text)
    was, now = _markup(source), _markup(text)
    return present == wanted and now.nested >= was.nested and now.numbered >= was.numbered


def _parts(source: str, text: str) -> tuple[Parts, Parts]:
    wanted, present = _markup(source).parts, _markup(text).parts
    if not any(part[0] == _QT for part in wanted):  # Turkish writes 5% as %5
        present = Counter({part: number for part, number in present.items() if part[0] != _QT})
    return wanted, present


def without_markup(text: str) -> str:
    return MARKUP.sub(lambda match: match["numbered"] or " ", text)


@lru_cache(maxsize=256)
def _markup(text: str) -> "_Markup":
    return _Markup(text)


class _Markup:
    def __init__(self, text: str) -> None:
        self._text, self._at, self._places = text, 0, count(1)
        self._open: list[str] = []
        self.nested, self.numbered = True, 0
        self.parts = self._read(0)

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
            return (match[0].rstrip(".,;:!?)]"),)
        if match["conversion"]:
            self.numbered += bool(match["place"])
            return match["key"] or int(match["place"] or next(self._places)), match["conversion"]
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
