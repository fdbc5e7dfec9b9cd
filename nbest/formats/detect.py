"""Telling a file's format from its first lines. Where they cannot decide, the error names the flag."""

import json
import re

from nbest.formats.base import OpenedFile
from nbest.formats.numbers import NUMBER
from nbest.formats.records import Record
from nbest.formats.scored import strip_extra_fields
from nbest.formats.sockeye import looks_reranked

_PROLOG = rb"(?>\s++|<\?[^>]*+>|<!--.*?-->|<!doctype[^>\[]*+(?:\[.*?\]\s*+)?>)*"
_ROOT = re.compile(_PROLOG + rb"<(dataset|mteval|srcset|refset|tstset)[\s>]", re.I | re.S)
_FAIRSEQ = re.compile(rb"^(?:[HD]-[^\t\n ]++\t" + NUMBER.encode() + rb"(?:\t|$)|H-[0-9]++\t)", re.M)
_SCORES_AFTER_TEXT = rf"\S++\s*+\|\|\|.*\|\|\|\s*+(?:[^\s=:]++[=:]\s*+)?{NUMBER}(?!\w)"


def detect_markup(file: OpenedFile) -> str | None:
    if root := _ROOT.match(file.head):
        return "wmt-xml" if root[1].lower() == b"dataset" else "sgml"
    if re.match(rb"\s*<(\?xml|!doctype|doc\s+(doc)?id)", file.head, re.I) and re.search(rb"<seg[\s>]", file.head, re.I):
        cure = "WMT XML needs a <dataset>, and SGML a <srcset>, <refset> or <tstset>."
        raise file.error("has segments in markup, but no root element that is known", None, cure)
    return None


def detect_format(file: OpenedFile) -> str:
    """The name of the format of a system's file."""
    found = detect_markup(file) or _detect_json(file)
    if not found and _FAIRSEQ.search(file.head):
        return "fairseq"
    return found or _detect_bars(file) or _detect_tabs(file) or ("blocks" if file.nbest_size else "plain")


def _undecided(file: OpenedFile, problem: str, cure: str) -> Exception:
    return file.error(problem, None, f"{cure} If it is plain text, give --input-format plain.")


def _detect_json(file: OpenedFile) -> str | None:
    if re.match(rb'\s*(\[\s*\{\s*|\{\n\s*)"[^"\n]*"\s*:', file.head):
        raise _undecided(file, "is one JSON document, not JSON Lines", "Write one object on each line.")
    start = r"""\s*\{\s*["'][^"']*["']\s*:"""
    records = [record for line in file.sample if re.match(start, line) and (record := _record(line))]
    if not file.mostly(start) and not any("sentence_id" in record or {"id", "text"} <= {*record} for record in records):
        return None
    if not records or _is_ours(records[0]):
        return "jsonl"
    if not any(isinstance(record.get("translation"), str) or "translations" in record for record in records):
        return "jsonl"
    if looks_reranked(records):
        cure = "Give --input-format sockeye-reranked if sockeye.rerank wrote them, or sockeye if they are costs."
        raise file.error("has Sockeye's layout, but its scores fall where costs would rise", None, cure)
    return "sockeye"


def _is_ours(record: Record) -> bool:
    """Sockeye passes on the keys of its input, so a `text` beside a `translation` is the source."""
    return "text" in record and "translation" not in record and "translations" not in record


def _record(line: str) -> Record | None:
    try:
        return dict(json.loads(line, strict=False))
    except (ValueError, RecursionError):
        return None


def _detect_bars(file: OpenedFile) -> str | None:
    if b"|||" not in file.head:
        return None
    numbered = rf"\s*+(?:{NUMBER}|[\d_]++)\s*+\|\|\|"
    full = rf"\s*+{_SCORES_AFTER_TEXT}"
    opens_as_list = any(re.match(numbered, line) and re.match(full, line) for line in file.sample[:2])
    if file.mostly(rf"\s*+{NUMBER} \|\|\|") and _starts_with_scores(file):
        return "ctranslate2"
    if opens_as_list or file.mostly(numbered) or file.mostly(full):
        return "moses"
    if 2 * sum(strip_extra_fields(line) != line for line in file.sample) > len(file.sample):
        return "marian-text"
    return None


def _starts_with_scores(file: OpenedFile) -> bool:
    """CTranslate2 writes `score ||| text`, and prints the score 0, which looks like an id, when it has none."""
    lines = [line.split("|||") for line in file.sample]
    if 2 * sum(len(fields) > 3 or (len(fields) == 3 and "=" in fields[2]) for fields in lines) >= len(lines):
        return False
    firsts = {fields[0].strip() for fields in lines if len(fields) > 1}
    if firsts != {"0"}:
        return not all(first.isdigit() for first in firsts) and not any(f.isdigit() and f != "0" for f in firsts)
    if any(len(fields) > 2 for fields in lines):
        return False
    if not file.nbest_size:
        cure = "Give --nbest-size N for CTranslate2's output, or --input-format moses."
        raise _undecided(file, "has lines `0 ||| text`, where 0 may be a score or an id", cure)
    return True


def _detect_tabs(file: OpenedFile) -> str | None:
    if b"\t" not in file.head:
        return None
    if file.mostly(rf".*\t{NUMBER} *+$"):
        return "opennmt"
    if file.mostly(rf"{NUMBER}\t"):
        cure = "If they are Sockeye's costs, give --input-format sockeye-text; if they are ids, remove them."
        raise _undecided(file, "has a number and a tab before each text", cure)
    return None
