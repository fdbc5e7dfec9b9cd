"""The grammar of a line of Moses, Marian, Joshua and cdec. The kernel must agree with it. All errors come from here."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from nbest.errors import listed
from nbest.formats.base import OpenedFile, is_number
from nbest.formats.lines import ALIGNMENT
from nbest.formats.moses.labels import column_names
from nbest.pool.pool import TOTAL

_SEPARATOR = "|||"
_BLANKS = " \t"
_WORD_SCORES = "WordScores"
_BEFORE_FEATURES = re.compile(rf"{ALIGNMENT}|{_WORD_SCORES}=[^=]*")
_MARIAN_LABEL = re.compile("F[0-9]+|Score")
_SHAPE = "`id ||| text ||| features ||| total`"


class Group(NamedTuple):
    """A label and its values. Bare numbers have the label ""."""

    label: str
    values: list[float]
    glued: bool = False
    """Written `name=value`, without a blank."""


class Line(NamedTuple):
    segment: int
    start: int
    end: int
    """The text's span, in bytes of the line."""
    dense: list[float] | None
    """In the order of `LineLayout.columns`. None for a failed translation."""
    sparse: list[tuple[str, float]]


@dataclass(frozen=True)
class LineLayout:
    """What every line of a file has. Fields are counted from the right, because the text may hold `|||`."""

    before: int = 0
    """Marian's alignment and word scores, between the text and the features."""
    has_features: bool = False
    has_total: bool = False
    after: int = 0
    all_sparse: bool = False
    dense: list[tuple[str, int]] = field(default_factory=list)
    """Each dense label and its number of values, in the order of the line. A label may come again."""
    featureless: bool = True

    @property
    def fields(self) -> int:
        return 2 + self.before + self.has_features + self.has_total + self.after

    @cached_property
    def widths(self) -> Counter[str]:
        widths: Counter[str] = Counter()
        for label, count in self.dense:
            widths[label] += count
        return widths

    @cached_property
    def columns(self) -> list[str]:
        """The dense columns in the order of the line, then the total."""
        names = {label: iter(column_names(label or "F", width)) for label, width in self.widths.items()}
        dense = [next(names[label]) for label, count in self.dense for _ in range(count)]
        return [self.rename(name) for name in dense] + ([TOTAL] if self.has_total else [])

    def rename(self, column: str) -> str:
        return f"{TOTAL}'" if column == TOTAL and self.has_total else column

    def is_sparse(self, label: str, glued: bool) -> bool:
        """Whether a label with one value may be left out of a line."""
        if not label or label == _WORD_SCORES or label in self.widths:
            return False
        return self.all_sparse or "_" in label or (glued and not _MARIAN_LABEL.fullmatch(label))


def find_layout(file: OpenedFile, all_sparse: bool) -> LineLayout:
    """Infer the layout from one line: the most complete of those that have the commonest number of fields."""
    lines = [[part.strip(_BLANKS) for part in line.split(_SEPARATOR)] for line in file.sample]
    counts = Counter(len(fields) for fields in lines if len(fields) > 1)
    if not counts:
        return LineLayout()
    commonest = min(counts, key=lambda count: (-counts[count], count == 2, count))
    usual = [index for index, fields in enumerate(lines) if len(fields) == commonest]
    chosen = max(usual, key=lambda index: (_has_scores(lines[index]), sum(map(bool, lines[index]))))
    number = next(n for n, line in enumerate(file.head.split(b"\n"), 1) if line == file.sample[chosen].encode())
    return _layout_of(file, lines[chosen], number, all_sparse)


def _has_scores(fields: list[str]) -> bool:
    return any(_groups(part) for part in fields[2:-1])


def _layout_of(file: OpenedFile, fields: list[str], number: int, all_sparse: bool) -> LineLayout:
    if len(fields) == 2:
        return LineLayout()
    if len(fields) == 3 and is_number(fields[2]):
        return LineLayout(has_total=True)
    at = _features_field(file, fields, number)
    before = 0
    is_marian = fields[at].startswith("F0=")  # whose alignment may have no link
    while at - before > 2 and (_BEFORE_FEATURES.fullmatch(part := fields[at - before - 1]) or (is_marian and not part)):
        before += 1
    groups = _groups(fields[at]) or []
    has_total = at + 1 < len(fields)
    rules = LineLayout(all_sparse=all_sparse)
    wide = {group.label for group in groups if len(group.values) > 1}
    dense = [(g.label, len(g.values)) for g in groups if g.label in wide or not rules.is_sparse(g.label, g.glued)]
    file.check_width(sum(count for _, count in dense), number)
    layout = LineLayout(before, True, has_total, len(fields) - at - 1 - has_total, all_sparse, dense, not groups)
    if clashes := [name for name, count in Counter(layout.columns).items() if count > 1]:
        raise file.error(f"two features are named {clashes[0]}", number, "Rename one of them.")
    return layout


def _features_field(file: OpenedFile, fields: list[str], number: int) -> int:
    totalled = [at for at in range(2, len(fields) - 1) if is_number(fields[at + 1]) and _groups(fields[at]) is not None]
    labelled = [at for at in totalled if _is_labelled(fields[at])]
    if len(labelled) > 1:
        raise _ambiguous(file, number)
    if labelled or totalled:
        return (labelled or totalled)[0]
    last = fields[-1]
    if _groups(last) and not is_number(last) and not any(map(_is_labelled, fields[2:-1])):
        return len(fields) - 1
    if len(fields) == 3 and not last:
        return 2
    if _groups(fields[-2]) and len(fields) > 3:
        raise file.unexpected("a number as the total", last, number)
    raise file.unexpected("features such as `LM0= -14`", fields[-2 if len(fields) > 3 else -1], number)


def _ambiguous(file: OpenedFile, number: int) -> Exception:
    problem = "cannot tell where the text ends, because it would hold `|||` and what looks like scores or an alignment"
    return file.error(problem, number, "Give every line the same fields, and escape `|` in text as `&#124;`.")


def _is_labelled(part: str) -> bool:
    return any(group.label for group in _groups(part) or ())


def _groups(part: str) -> list[Group] | None:
    """The features in a field, without word scores. None if it holds anything else."""
    groups: list[Group] = []
    for token in filter(None, part.replace("\t", " ").split(" ")):
        if is_number(token):
            if not groups:
                groups.append(Group("", []))
            groups[-1].values.append(float(token))
        elif len(token) > 1 and token[-1] in "=:":
            groups.append(Group(token[:-1], []))
        else:
            label, _, value = token.rpartition("=")
            if not label or not is_number(value):
                return None
            groups.append(Group(label, [float(value)], glued=True))
    groups = [group for group in groups if group.label != _WORD_SCORES]
    return groups if all(group.values for group in groups) else None


def parse_line(file: OpenedFile, layout: LineLayout, line: str, number: int) -> Line:
    raw = line.split(_SEPARATOR)
    if len(raw) < layout.fields:
        raise file.unexpected(f"{layout.fields} fields, as in {_SHAPE}", line, number)
    fields = [part.strip(_BLANKS) for part in raw]
    segment = file.segment_id(fields[0].removeprefix("\ufeff"), number)
    text_end = len(fields) - layout.fields + 2
    if any(_BEFORE_FEATURES.fullmatch(part) or _is_labelled(part) for part in fields[2:text_end]):
        raise _ambiguous(file, number)
    at = text_end + layout.before
    for part in fields[text_end:at]:
        if part.strip("0123456789.,e- ") and not part.startswith(f"{_WORD_SCORES}="):
            raise file.unexpected("an alignment or word scores, as on the other lines", part, number)
    text = _SEPARATOR.join(raw[1:text_end]).encode()
    start = len(raw[0].encode()) + len(_SEPARATOR) + len(text) - len(text.lstrip(b" "))
    end = start + len(text.strip(b" "))
    groups = _groups(fields[at]) if layout.has_features else []
    if groups is None:
        raise file.unexpected("features such as `LM0= -14`", fields[at], number)
    total = [file.number(fields[at + layout.has_features], number)] if layout.has_total else []
    if not groups and not layout.featureless and total == [0]:
        return Line(segment, start, end, None, [])
    dense, sparse = _split_features(file, layout, groups, number)
    return Line(segment, start, end, dense + total, sparse)


def _split_features(
    file: OpenedFile, layout: LineLayout, groups: list[Group], number: int
) -> tuple[list[float], list[tuple[str, float]]]:
    dense: dict[str, list[float]] = {}
    sparse = []
    for label, values, glued in groups:
        if len(values) == 1 and layout.is_sparse(label, glued):
            sparse.append((label, values[0]))
        else:
            dense.setdefault(label, []).extend(values)
    widths = {label: len(values) for label, values in dense.items()}
    if widths != dict(layout.widths):
        problem = f"has the dense features [{_describe(widths)}], but other lines have [{_describe(layout.widths)}]"
        hint = "Give every line the same ones. If a feature left out means 0, give --input-format cdec."
        raise file.error(problem, number, hint)
    remaining = {label: iter(values) for label, values in dense.items()}
    return [next(remaining[label]) for label, count in layout.dense for _ in range(count)], sparse


def _describe(widths: dict[str, int]) -> str:
    named = ((label or "unlabelled", width) for label, width in widths.items())
    return listed(f"{label} x{width}" if width > 1 else label for label, width in named)
