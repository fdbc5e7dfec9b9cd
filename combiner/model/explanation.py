"""The file that `combine --explain` writes: which candidate won each segment, and why."""

import json
import zlib
from collections.abc import Sequence

from pydantic import ConfigDict

from nbest.errors import InputError
from nbest.files.reading import FilePath, iter_lines
from nbest.files.schema import Schema, validate

_HINT = "Give the file that `combiner combine --explain` wrote for this test set."


class _OpenSchema(Schema):
    model_config = ConfigDict(extra="ignore")


class Span(_OpenSchema):
    system: str
    text: str


class Contender(_OpenSchema):
    system: str
    rank: int | None = None
    text: str
    score: float | None = None


class Beaten(_OpenSchema):
    """A system's first candidate, which is what `significance` tests, beside the winner."""

    checksum: int
    """See `text_checksum`. It identifies the system's output under any name, without repeating its text."""
    scores: dict[str, float | None] = {}  # noqa: RUF012
    reasons: dict[str, float] = {}  # noqa: RUF012
    """Each reason's share of all that told the two apart, from -1 to 1. A positive one favours the winner."""


def text_checksum(text: str) -> int:
    return zlib.crc32(text.strip().encode())


class Explanation(_OpenSchema):
    """One line of the file, which holds the fields that were set."""

    format_version: int = 1
    id: int
    segment_id: int | str | None = None
    """The id in the records, where that is not the number."""
    system: str
    rank: int | None
    """None for a text fused from several candidates."""
    text: str
    score: float | None = None
    runner_up: Contender | None = None
    reasons: dict[str, float | None] = {}  # noqa: RUF012 - pydantic copies defaults
    """Each feature's contribution to the margin over the runner-up."""
    agreeing: list[str] = []  # noqa: RUF012
    spans: list[Span] | None = None
    pieces: list["Explanation"] = []  # noqa: RUF012
    """With `--split`, the choice for each aligned unit. Their ids count from 0 in each text."""
    barred: dict[str, list[str]] = {}  # noqa: RUF012
    """For each rule or kind of failure, the systems of which it demotes a candidate."""
    scorers: dict[str, str] = {}  # noqa: RUF012
    """The scorers that took part in the choice, as a model stores them."""
    source: str | None = None
    scores: dict[str, float | None] = {}  # noqa: RUF012
    """The winner's outside scores, as their files or scorers gave them."""
    against: dict[str, Beaten] = {}  # noqa: RUF012
    """By system, where its first candidate has another text than the winner."""


def read_explanations(path: FilePath, n_segments: int, ids: Sequence[str] = ()) -> list[Explanation]:
    """One record for each segment. If the file has the same ids as `ids`, the records come in that order."""
    records: list[Explanation] = []
    for number, line in enumerate(iter_lines(path), 1):
        if not line.strip():
            continue
        try:
            # Reading back through the model refuses half of a surrogate pair, which no file could be written with.
            record = validate(Explanation, json.loads(line), "explanation")
            record.model_dump_json()
        except InputError as error:
            raise InputError(error.problem, path=path, line=number, hint=_HINT) from None
        except (ValueError, RecursionError):
            raise InputError("not a line of valid JSON", path=path, line=number, hint=_HINT) from None
        if record.id != len(records):
            raise InputError(
                f"has id {record.id}, but id {len(records)} should come next", path=path, line=number, hint=_HINT
            )
        records.append(record)
    if len(records) != n_segments:
        raise InputError(f"explains {len(records)} segments, but the systems have {n_segments}", path=path, hint=_HINT)
    by_id = {str(record.id if record.segment_id is None else record.segment_id): record for record in records}
    if by_id.keys() != set(ids):
        return records
    return [by_id[name].model_copy(update={"id": place}) for place, name in enumerate(ids)]
