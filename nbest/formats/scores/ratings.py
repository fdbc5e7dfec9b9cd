"""People's ratings, as Appraise exports them and as Google publishes its MQM annotations."""

import re

from nbest.errors import counted, listed
from nbest.formats.base import OpenedFile
from nbest.formats.layouts import APPRAISE
from nbest.formats.records.reader import Numbered, RecordFile
from nbest.formats.records.tables import Dialect

PENALTY = "severity"
"""The key under which `mqm_penalties` gives a sum."""

_APPRAISE_ROW = r'(?:(?:[^,;\t]*+([,;\t])){2}"?[0-9]+"?\1"?(?:TGT|BAD|REF|CHK)"?\1(?:[^,;\t]*+\1){2}"?[0-9])'
_SEVERITIES = {"critical": 5, "major": 5, "minor": 1, "trivial": 0.1, "neutral": 0, "no-error": 0, "": 0}


def open_appraise(file: OpenedFile) -> RecordFile | None:
    if not file.mostly(_APPRAISE_ROW):
        return None
    separator = next(match[1] for line in file.sample if (match := re.match(_APPRAISE_ROW, line)))
    if file.selection.count_known(file.sample[0].split(separator)) > 1:  # someone has added a header
        return None
    records = RecordFile(file, Dialect(separator, int(file.sample[0].startswith("sep=")), has_header=False))
    records.layout = APPRAISE
    return records


def appraise_ratings(records: RecordFile) -> Numbered:
    """The rows that rate a segment. Column 8 has the document, and column 9 says whether all of it is rated."""
    rows = [(line, row) for line, row in records.records if "tutorial" not in row.get("2", "")]
    pairs = {f"{row.get('5')}-{row.get('6')}": line for line, row in reversed(rows)}
    if len(pairs) > 1:
        problem = f"has ratings of several language pairs ({listed(sorted(pairs))})"
        hint = f"Select one by its columns 5 and 6, as in --where 6={min(pairs).rpartition('-')[2]}."
        raise records.file.error(problem, sorted(pairs.values())[1], hint)
    kept = {line: row for line, row in rows if row.get("4") in ("TGT", "CHK") and row.get("9", "").lower() != "true"}
    if dropped := [line for line, _ in records.records if line not in kept]:
        message = f"left out {counted(len(dropped), 'rating')} of tutorials, quality-control items or whole documents"
        records.file.warn(message, dropped[0])
    return [(line, row | {"doc": re.sub("(#dup|#incomplete)+$", "", row.get("8", ""))}) for line, row in kept.items()]


def mqm_penalties(records: RecordFile) -> Numbered:
    """A record for each system, segment and rater, with the sum of the weights of the errors."""
    system, rater, category, severity = (records.find(key) or key for key in ("system", "rater", "category", PENALTY))
    context = records.layout_keys("doc")
    sums: dict[tuple[object, ...], tuple[int, dict]] = {}
    checks = []
    for line, record in records.records:
        kind, level = (str(records.value(record, key, line) or "").strip().lower() for key in (category, severity))
        if level == "hotw-test":
            checks.append(line)
            continue
        if level not in _SEVERITIES:
            hint = f"Use one of: {listed(filter(None, _SEVERITIES))}."
            raise records.file.error(f"has the unknown severity {record[severity]!r:.60}", line, hint)
        group = (records.id_of(record, line), *(str(record.get(key)) for key in (system, rater, *context)))
        sums.setdefault(group, (line, record | {PENALTY: 0.0}))[1][PENALTY] += _weight(kind, level)
    if checks:
        records.file.warn(f"left out {counted(len(checks), 'row')} that only test a rater's attention", checks[0])
    return list(sums.values())


def _weight(category: str, severity: str) -> float:
    """The weights of Freitag et al. (2021), as WMT applies them."""
    if not _SEVERITIES[severity] or category == "source issue" or "reinterpretation" in category:
        return 0
    if category.startswith("non-translation"):
        return 25
    return 0.1 if severity == "minor" and "punctuation" in category else _SEVERITIES[severity]
