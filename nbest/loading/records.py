"""Files of records as the systems and the other streams of a data set, aligned by id."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import count

from nbest.errors import counted, listed
from nbest.files.reading import describe
from nbest.formats.fields import USUAL_KEYS, usual_keys
from nbest.formats.order import check_order
from nbest.formats.records.candidates import CandidateReader, is_numbered_list, is_ranked_list
from nbest.formats.records.reader import Numbered, RecordFile, value_at
from nbest.formats.records.texts import keys_for, texts_in
from nbest.loading.candidates import Listing
from nbest.loading.ids import IdOrder
from nbest.loading.lines import LineStream
from nbest.loading.options import ReadOptions
from nbest.pool.origins import Record

_ONE_SET = "Check that the files are of one test set."
_CONTEXT = "|".join([*USUAL_KEYS["source"][:1], "source|src", *USUAL_KEYS["doc"], r"lp|\w*lang\w*|locale"])
"""Keys in which the candidates of one segment cannot differ."""


def record_listings(records: RecordFile, order: IdOrder, options: ReadOptions, block: int) -> dict[str, Listing]:
    """A file's systems by name: one for each column that `--field` names, or each value of `system`.

    `block` is the number of records for each segment, where they have no ids.
    """
    batches: Iterable[Numbered]
    if is_numbered_list(records):
        _check_text_key(records, "text")
        batches = [order.kept(records)] if records.is_held or order.left_out else records.batches()
        return {"": _listing(CandidateReader(records, "text", options.keep_records), batches, order, "", block)}
    keys = records.named("text") or [records.require("text")]
    _check_text_key(records, keys[0])
    parts = _by_system(records, order.kept(records))
    listings = {}
    for system, part in parts.items():
        _check_repeats(records, part, keys[0])
        for key in keys:
            name = ".".join(filter(None, [system, key if len(keys) > 1 else ""]))
            listings[name] = _listing(CandidateReader(records, key, options.keep_records), [part], order, name, block)
    return listings


def _check_text_key(records: RecordFile, key: str) -> None:
    """Warn if another key may hold the candidates, since `target` can be the reference and `text` the source."""
    if records.named("text") or usual_keys([key], USUAL_KEYS["text"][0]):
        return

    def texts(name: str) -> str:
        return "".join(value for _, record in records.first[:200] if isinstance(value := record.get(name), str))

    size = len(texts(key))
    unknown = (other for other in records.keys if not records.file.selection.count_known([other]))
    rivals = usual_keys(records.keys, USUAL_KEYS["text"][0])
    rivals += [other for other in unknown if size < 2 * len(text := texts(other)) < 4 * size and " " in text]
    if rival := next((other for other in rivals if not records.is_numeric(other)), None):
        records.file.warn(f'the candidates are read from "{key}". If not so, give --field text={rival}.')


def _listing(reader: CandidateReader, batches: Iterable[Numbered], order: IdOrder, name: str, block: int) -> Listing:
    records, key = reader.records, reader.key
    origin = describe(records.file.path, name)
    if records.id_keys:
        rows = check_order(records.file, reader.rows(batches, partial(order.place_record, records)), ranked=False)
        naming = None if order.ids is None else order.name
        return Listing(origin, rows, 0, 1, order.segments, naming, scattered=True, hint=_ONE_SET, reader=reader)
    places, size = count(), sum(map(len, batches))
    if reader.shape.is_nested or any(value_at(r, key, None) is None for batch in batches for _, r in batch):
        block = 1
    elif size % block:
        problem = f"has {counted(size, 'record')} without ids, which is not a multiple of --nbest-size {block}"
        raise records.file.error(problem, None, "If each is a segment, name this file's format with --input-format.")
    rows = check_order(records.file, reader.rows(batches, lambda *_: next(places) // block), ranked=False)
    hint = "Its records have no ids, so each is a segment. Name their ids with --field id=KEY, or give --nbest-size."
    return Listing(origin, rows, 0, 1, size // block, lambda place: f"{place + 1} (by place)", hint=hint, reader=reader)


def _by_system(records: RecordFile, kept: Numbered) -> dict[str, Numbered]:
    """A key such as `system` splits a file only if its values share ids: it may just tell where each winner is from."""
    named = records.named("system")
    if not named and is_ranked_list(records):
        return {"": kept}
    for key in named or [key for keys in records.usual("system") for key in keys]:
        parts = defaultdict(list)
        for line, record in kept:
            parts[str(value_at(record, key, "")).strip()].append((line, record))
        if len(parts) > 1 and not records.id_keys and not named:
            records.file.warn(f'is read as one system. If each "{key}" is one, give --field system={key}.')
        elif len(parts) > 1:
            pairs = {(records.id_of(record, line), name) for name, part in parts.items() for line, record in part}
            if named or len(pairs) >= 1.5 * len({name for name, _ in pairs}):
                return parts
    return {"": kept}


def _check_repeats(records: RecordFile, part: Numbered, text_key: str) -> None:
    """Records that share an id are one segment's candidates. Refuse them if their source or document differs."""
    if not records.id_keys:
        return
    context = [key for key in (*usual_keys(records.keys, _CONTEXT), *records.named("source")) if key != text_key]
    is_document = not records.named("id") and usual_keys(records.id_keys, USUAL_KEYS["doc"][0])
    key, sizes, again = records.id_keys[0], Counter[str](), None
    first: dict[str, tuple[int, Record]] = {}
    for line, record in part:
        if not value_at(record, text_key, None) and record.get("error"):  # a request that was sent again
            continue
        name = records.id_of(record, line)
        sizes[name] += 1
        earlier, other = first.setdefault(name, (line, record))
        if other is record:
            continue
        problem = f"id {name:.200} is also on line {earlier}"
        if differing := [field for field in context if record.get(field) and record.get(field) != other.get(field)]:
            hint = f"Give each segment its own id, select one with --where, or join two keys: --field id={differing[0]}"
            raise records.file.error(f'{problem}, with another "{differing[0]}"', line, f"{hint} --field id={key}.")
        if is_document:
            hint = f"If they are candidates, give --field id={key}; if a document's segments, --field doc={key}."
            raise records.file.error(problem, line, f"Remove one. {hint}")
        again = again or (problem, line)
    if again:
        message = f"{again[0]}; all records with one id are taken as the candidates of one segment"
        if 2 * sum(size > 1 for size in sizes.values()) > len(sizes):
            records.file.notice(message)
        else:
            records.file.warn(message, again[1])


def record_streams(
    records: RecordFile, role: str, order: IdOrder, allow_missing: bool, is_system: bool
) -> list[LineStream]:
    """One stream, or one for each reference. A system's own file may repeat a value for each of its candidates."""
    keys, file = keys_for(records, role), records.file
    by_segment: dict[int, tuple[int, dict[str, str]]] = {}
    for place, (line, record) in enumerate(order.kept(records)):
        segment = order.place_record(records, record, line) if records.id_keys else place
        texts = texts_in(records, keys, role, record, line)
        earlier, known = by_segment.setdefault(segment, (line, texts))
        if known is not texts:
            problem = f"id {order.name(segment):.200} is also on line {earlier}"
            if texts != known and any(texts.values()):
                hint = "Give each segment one record, select with --where, or name the ids with --field id=KEY."
                raise file.error(problem, line, hint)
            if not is_system:
                file.warn(f"{problem}, with the same text", line, "repeated id")
    size = max(len(order.ids or ()) if records.id_keys else 0, max(by_segment) + 1)
    if lacking := size - len(by_segment):
        near = range(min(size, len(by_segment) + 5))
        gaps = [order.name(segment) for segment in near if segment not in by_segment][:5]
        problem = f"lacks {lacking} of {counted(size, 'segment')}, such as id {listed(gaps)}"
        if not allow_missing or role != "ref" or lacking > 10 * len(by_segment) + 1000:
            hint = "Add them, or select a part with --where."
            raise file.error(problem, None, f"{hint} --allow-missing takes them as blank." if role == "ref" else hint)
        file.warn(f"{problem}; they are taken as blank")
    names = list(dict.fromkeys(name for _, texts in by_segment.values() for name in texts))
    if not names:
        raise file.error(f"has no reference in {listed(keys)}", None, "Select a part that has some with --where.")
    rows = [by_segment[segment][1] if segment in by_segment else {} for segment in range(size)]
    origins = {name: describe(file.path, name if len(names) > 1 else "") for name in names}
    return [LineStream(origins[n], iter([[row.get(n, "") for row in rows]]), "segment", _ONE_SET) for n in names]
