"""The names of systems, documents and groups, as a spreadsheet or a slip of the hand leaves them."""

from collections import defaultdict
from collections.abc import Iterable
from unicodedata import normalize

from nbest.errors import counted
from nbest.formats.base import Reporter
from nbest.formats.fields import USUAL_KEYS, usual_keys
from nbest.formats.records.reader import Numbered, RecordFile
from nbest.formats.records.values import value_at
from nbest.pool.origins import Record

_CONTEXT = "|".join([*USUAL_KEYS["source"][:2], *USUAL_KEYS["doc"], r"lp|\w*lang\w*|locale|filter"])


def split_systems(rows: Iterable[tuple[int, Record]], key: str) -> dict[str, Numbered]:
    parts = defaultdict(list)
    for line, record in rows:
        name = value_at(record, key, None)
        parts["" if name is None else str(name).strip()].append((line, record))
    return parts


def check_systems(file: Reporter, parts: dict[str, Numbered], key: str) -> None:
    if "" in parts and len(parts) > 1:
        hint = "Name the system in every record. If cells were merged, fill in every row."
        raise file.error(f'has no "{key}" in {counted(len(parts[""]), "record")}', parts[""][0][0], hint)
    check_names(file, ((line, name) for name, part in parts.items() if name for line, _ in part), "system")


def context_keys(records: RecordFile) -> list[str]:
    """The keys in which the records of one segment cannot differ."""
    return [*usual_keys(records.keys, _CONTEXT), *records.named("source")]


def check_context(records: RecordFile, rows: Iterable[tuple[int, Record]], keys: list[str]) -> None:
    """Refuse records that share an id, but not the values of these keys."""
    first: dict[tuple[str, str], tuple[int, object]] = {}
    for line, record in rows if keys else ():
        name = records.id_of(record, line)
        for key in (key for key in keys if record.get(key) not in (None, "")):
            earlier, known = first.setdefault((name, key), (line, record[key]))
            if str(record[key]).split() != str(known).split():
                hint = f"Give each segment its own id, select one with --where, or join two keys: --field id={key}"
                problem = f'id {name:.200} is also on line {earlier}, with another "{key}"'
                raise records.file.error(problem, line, f"{hint} --field id={records.id_keys[0]}.")


def check_names(file: Reporter, names: Iterable[tuple[int, str]], noun: str) -> None:
    """`names` are numbered by their lines."""
    spellings: dict[str, str] = {}
    blanks, variants = [], []
    for line, given in names:
        if not (name := given.strip()):
            blanks.append(line)
        elif (first := spellings.setdefault(" ".join(normalize("NFKC", name).casefold().split()), name)) != name:
            variants.append((line, name, first))
    if blanks:
        problem = f"no {noun} in {counted(len(blanks), 'row')}, so they form one {noun} together"
        file.warn(f"{problem}. If cells were merged, fill in every row.", blanks[0], f"blank {noun}")
    if variants:
        line, name, first = variants[0]
        problem = f"{name!r} differs from {first!r} only in letter case, spacing or Unicode form, but is another {noun}"
        file.warn(f"{problem} ({counted(len(variants), 'such row')}). Spell them alike if they are one.", line, noun)
