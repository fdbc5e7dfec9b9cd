"""Files of records as the systems and the other streams of a data set, aligned by id."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, count, groupby

from nbest.errors import counted, listed
from nbest.files.reading import describe
from nbest.formats.fields import is_document_key, usual_keys
from nbest.formats.layouts import MQM
from nbest.formats.order import check_order
from nbest.formats.records.candidates import CandidateReader, is_numbered_list, is_ranked_list
from nbest.formats.records.names import check_context, check_names, check_systems, context_keys, split_systems
from nbest.formats.records.reader import Numbered, RecordFile
from nbest.formats.records.roles import reference_keys, text_keys
from nbest.formats.records.texts import texts_in
from nbest.formats.records.values import list_in, value_at
from nbest.formats.rows import Rows
from nbest.loading.candidates import Listing
from nbest.loading.ids import IdOrder
from nbest.loading.lines import LineStream
from nbest.loading.options import ReadOptions
from nbest.pool.origins import Record

Batches = Callable[[], Iterable[Numbered]]

NOUNS = {"doc": "document", "by": "group"}
_is_human = re.compile(r"(?i)(ref(erence)?|human)([-_.]?\w)?(\.\w+)?").fullmatch
_ONE_SET = "Check that the files are of one test set."


def record_listings(records: RecordFile, order: IdOrder, options: ReadOptions, block: int) -> dict[str, Listing]:
    """A file's systems by name: one for each column that `--field` names, or each value of `system`.

    `block` is the number of records for each segment, where they have no ids.
    """
    is_list = is_numbered_list(records)
    keys = text_keys(records, is_list)
    records.keys_read["text"] = '", "'.join(keys)
    if is_list:
        pairs = {(str(record.get("id")), str(record.get("system"))) for _, record in records.first}
        if len(pairs) > len(dict(pairs)) and not is_ranked_list(records):
            records.file.warn(
                'is read as one system. If the key "system" names different systems, give --field system=system.'
            )
        reader = CandidateReader(records, "text", options.keep_records)
        return {"": _listing(reader, partial(order.kept, records), order, "", block)}
    records.hold()
    listings = {}
    for system, part in _by_system(records, order).items():
        for key in keys:
            name = ".".join(filter(None, [system, key if len(keys) > 1 else ""]))
            listings[name] = _listing(CandidateReader(records, key, options.keep_records), part, order, name, block)
    return listings


def say_how_read(records: RecordFile, order: IdOrder) -> None:
    """Call this once the file has been given all its roles. A list that is streamed says it when it ends."""
    if records.id_keys and records.is_held:
        ids = [name for name in map(records.id_for, records.spelled_ids) if name not in order.left_out]
        _say(records, order, len(set(ids)), len(ids))
    elif records.is_held:
        _say(records, order, records.n_records // records.block, records.n_records)


def _say(records: RecordFile, order: IdOrder, segments: int, size: int) -> None:
    amount = counted(segments, "segment") + (f" in {size} records" if size != segments else "")
    matched = "matched by position"
    if records.id_keys:
        keys = " and ".join(f'"{key}"' for key in records.id_keys)
        matched = f"matched by {keys}, starting with {order.name(0):.60}"
    records.file.say_how_read(amount, records.keys_read, matched, records.layout.name if records.layout else "")


def _said_at_end(records: RecordFile, order: IdOrder, batches: Iterator[Rows]) -> Iterator[Rows]:
    segments, size = set[int](), 0
    for rows in batches:
        segments.update(rows.segment[rows.run_offsets[:-1]].tolist())
        size += len(set(rows.line.tolist()))
        yield rows
    _say(records, order, len(segments), size)


def _listing(reader: CandidateReader, batches: Batches, order: IdOrder, name: str, block: int) -> Listing:
    records, key = reader.records, reader.key
    origin = describe(records.file.path, name)
    if records.id_keys:
        if records.is_held and len(set(records.spelled_ids)) < len(records.spelled_ids):
            batches = _with_repeats(reader, batches)
        rows = check_order(records.file, reader.rows(batches, partial(order.place_record, records)), ranked=False)
        rows = rows if records.is_held else _said_at_end(records, order, rows)
        naming = None if order.ids is None else order.name
        return Listing(origin, rows, 0, 1, order.segments, naming, scattered=True, hint=_ONE_SET, reader=reader)
    places, size = count(), sum(map(len, batches()))
    if block > 1 and (reader.shape.is_nested or any(value_at(r, key, None) is None for _, r in chain(*batches()))):
        block = 1
    elif size % block:
        problem = f"has {counted(size, 'record')} without ids, which is not a multiple of --nbest-size {block}"
        raise records.file.error(problem, None, "If each is a segment, name this file's format with --input-format.")
    records.block = block
    rows = check_order(records.file, reader.rows(batches, lambda *_: next(places) // block), ranked=False)
    hint = "Its records have no ids, so each is a segment. Name their ids with --field id=KEY, or give --nbest-size."
    return Listing(
        origin, rows, 0, 1, size // block, lambda place: f"{place + 1} (by position)", hint=hint, reader=reader
    )


def _by_system(records: RecordFile, order: IdOrder) -> dict[str, Batches]:
    """A key such as `system` splits a file only if its values share ids: it may just tell where each winner is from."""
    named = records.named("system") or records.layout_keys("system")
    keys = named or [key for keys in records.usual("system") for key in keys]
    for key in keys if named or not is_ranked_list(records) else ():
        if len({str(value_at(r, key, "")).strip() for batch in order.kept(records) for _, r in batch}) < 2:
            continue
        if not records.id_keys and not named:
            records.file.warn(
                f'is read as one system. If the key "{key}" names different systems, give --field system={key}.'
            )
            continue
        parts = split_systems(chain.from_iterable(order.kept(records)), key)
        pairs = {(records.id_of(record, line), name) for name, part in parts.items() for line, record in part}
        if named or len(pairs) >= 1.5 * len({name for name, _ in pairs}):
            check_systems(records.file, parts, key)
            records.keys_read["system"] = key
            if records.layout is MQM and "ref" in records.keys_read:
                parts = {name: part for name, part in parts.items() if not _is_human(name)} or parts
            return {name: partial(iter, [part]) for name, part in parts.items()}
    return {"": partial(order.kept, records)}


def _with_repeats(reader: CandidateReader, batches: Batches) -> Batches:
    """The batches of a file that repeats ids. A segment's records must come together, or else in one batch."""
    records = reader.records
    if records.layout is MQM:
        return partial(iter, [_first_ratings(records, chain.from_iterable(batches()), reader.key)])
    if not is_numbered_list(records):
        _check_repeats(reader, batches)
    if sum(1 for _ in groupby(records.spelled_ids)) > len(set(records.spelled_ids)):
        return partial(iter, [list(chain.from_iterable(batches()))])
    return batches


def _first_ratings(records: RecordFile, rows: Iterable[tuple[int, Record]], key: str) -> Numbered:
    """One row for each segment, of a file that repeats the text for each error."""
    first: dict[str, tuple[int, Record]] = {}
    differing = []
    for line, record in rows:
        if record.get("severity") == "HOTW-test":  # an error was added to test the rater
            continue
        known = first.setdefault(records.id_of(record, line), (line, record))[1]
        if str(known.get(key)).split() != str(record.get(key)).split():
            differing.append(line)
    if differing:
        problem = f"in {counted(len(differing), 'row')}, the text differs from that of the segment's first row"
        records.file.warn(f"{problem}; the first is used", differing[0])
    return list(first.values())


def _check_repeats(reader: CandidateReader, batches: Batches) -> None:
    """Records that share an id are one segment's candidates. Refuse them if their source or document differs."""
    records, key = reader.records, reader.records.id_keys[0]
    context = [name for name in context_keys(records) if name != reader.key]
    is_guess = not records.named("id")
    context += usual_keys(records.keys, "prompt") if is_guess and usual_keys([key], "idx|index") else []
    check_context(records, chain.from_iterable(batches()), context)
    sizes, again = Counter[str](), None
    first: dict[str, int] = {}
    for line, record in chain.from_iterable(batches()):
        is_text = isinstance(record.get(reader.key), str) and not record.get("error")
        if not is_text and not reader.unpack(record, line):  # a request that was sent again
            continue
        name = records.id_of(record, line)
        sizes[name] += 1
        first.setdefault(name, line)
        if sizes[name] > 1:
            again = again or (f"id {name:.200} is also on line {first[name]}", line)
    if again and is_guess and is_document_key(key):
        hint = f"If they are candidates, give --field id={key}; if a document's segments, --field doc={key}."
        raise records.file.error(*again, f"Remove one. {hint}")
    repeated = sum(size > 1 for size in sizes.values())
    if again and 2 * repeated <= len(sizes):  # where most ids repeat, the file is an n-best list
        merged = f"records that share an id are read as the candidates of one segment ({counted(repeated, 'such id')})"
        records.file.warn(f"{again[0]}; {merged}", again[1])


def record_streams(
    records: RecordFile, role: str, order: IdOrder, allow_missing: bool, is_system: bool
) -> list[LineStream]:
    """One stream, or one for each reference. Of the systems in an MQM file, the references are those named so."""
    records.hold()
    rows = chain.from_iterable(order.kept(records))
    if role != "ref" or records.layout is not MQM or records.named("ref"):
        return _streams(records, rows, role, order, allow_missing, is_system)
    parts = split_systems(rows, records.layout_keys("system")[0])
    if not (names := list(parts) if len(parts) == 1 else list(filter(_is_human, parts))):
        problem = f"has no system that is named like a reference ({listed(parts)})"
        raise records.file.error(problem, None, "Give the references in a file of their own.")
    if len(parts) > 1:
        records.file.notice(f"its references are {listed(names)}, which are not read as systems")
    texts = (_first_ratings(records, parts[name], records.layout_keys("text")[0]) for name in names)
    return [stream for part in texts for stream in _streams(records, part, role, order, allow_missing, is_system)]


def _streams(
    records: RecordFile,
    rows: Iterable[tuple[int, Record]],
    role: str,
    order: IdOrder,
    allow_missing: bool,
    is_system: bool,
) -> list[LineStream]:
    """A system's own file may repeat a value for each of its candidates."""
    keys, file = reference_keys(records) if role == "ref" else [records.require(role)], records.file
    records.keys_read[role] = '", "'.join(keys)
    in_cells = [
        key for key in keys if role == "ref" and (records.separator or records.layout) and records.has_lists(key)
    ]
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    lines: dict[int, int] = {}
    repeats = []
    for place, (line, record) in enumerate(rows):
        segment = order.place_record(records, record, line) if records.id_keys else place
        texts: dict[str, str] = {}
        for key in keys:
            value = value_at(record, key, None) if len(keys) > 1 else records.value(record, key, line)
            value = list_in(value) or value if key in in_cells and isinstance(value, str) else value
            texts.update(texts_in(records, key, role, value, line))
        if segment not in lines:
            lines[segment] = line
            for name, text in texts.items():
                columns[name][segment] = text
            continue
        problem = f"id {order.name(segment):.200} is also on line {lines[segment]}"
        if any(text.split() != columns[name].get(segment, "").split() for name, text in texts.items() if text):
            hint = "Give each segment one record, select with --where, or name the ids with --field id=KEY."
            raise file.error(problem, line, f"{hint} With no key, --field id= matches by position.")
        repeats.append((problem, line))
    if repeats and not is_system and records.layout is not MQM:
        file.warn(f"{repeats[0][0]}, with the same text; skipped {counted(len(repeats), 'such record')}", repeats[0][1])
    size = max(len(order.ids or ()) if records.id_keys else 0, max(lines, default=-1) + 1)
    if lacking := size - len(lines):
        near = range(min(size, len(lines) + 5))
        gaps = [order.name(segment) for segment in near if segment not in lines][:5]
        problem = f"lacks {lacking} of {counted(size, 'segment')}, such as id {listed(gaps)}"
        if not allow_missing or role != "ref" or lacking > 10 * len(lines) + 1000:
            hint = "Add them, or select a part with --where."
            raise file.error(problem, None, f"{hint} --allow-missing takes them as blank." if role == "ref" else hint)
        file.warn(f"{problem}; they are taken as blank")
    if not columns:
        raise file.error(f"has no reference in {listed(keys)}", None, "Select a part that has some with --where.")
    if role in NOUNS:
        check_names(file, ((lines[segment], name) for segment, name in columns[keys[0]].items()), NOUNS[role])
    return [
        LineStream(
            describe(file.path, name if len(columns) > 1 else ""),
            iter([[column.get(segment, "") for segment in range(size)]]),
            "segment",
            _ONE_SET,
        )
        for name, column in columns.items()
    ]
