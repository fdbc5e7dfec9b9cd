import json
from typing import TextIO

from nbest.arrays import group_of
from nbest.pool import SystemList


def write_jsonl(file: TextIO, candidates: SystemList, first_segment: int = 0) -> None:
    columns = {**candidates.columns, **candidates.scores}
    for row, (segment, text) in enumerate(zip(group_of(candidates.offsets), candidates.texts, strict=True)):
        record = {"id": int(segment) + first_segment, "text": text} | {k: float(v[row]) for k, v in columns.items()}
        file.write(json.dumps(record, ensure_ascii=False) + "\n")
