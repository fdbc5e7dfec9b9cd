"""`combiner score`: run scorers once, and write the folders that `--scores` and `--metric` read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from combiner.documents.scores import scores_of_parts
from combiner.documents.splitting import PARAGRAPHS, check_split, split_blocks, suggest_split
from features.scorers import Scorers
from features.scorers.base import Scorer
from features.scorers.cluster import open_cluster
from features.scorers.metric import score_pool
from nbest.compute.arrays import Floats
from nbest.errors import InputError, log
from nbest.files.writing import check_output, write_lines
from nbest.loading import BLOCK_CANDIDATES, Inputs, ReadOptions
from nbest.loading.blocks import BlockReader
from nbest.loading.listings import open_listings
from nbest.loading.scores.sources import READS_REFERENCES
from nbest.pool.pool import Corpus

_Lines = dict[str, dict[int, str]]
"""[system][place among its candidate lines]"""


def write_scores(
    output: str, inputs: Inputs, reading: ReadOptions, scorers: Scorers, scheduler: str | None, split: str | None = None
) -> None:
    """Write OUTPUT/SCORER/SYSTEM.txt, with a line for each candidate line. Higher is better in all.

    With `split`, a line has a number for each of the candidate's own paragraphs or sentences.
    """
    check_split(split)
    if not scorers.by_name:
        raise InputError("no scorer is given", hint="Give --scorer NAME=SPEC.")
    if output == "-":
        raise InputError("scores are several files, and cannot go to standard output", hint="Give -o FOLDER.")
    scorers, inputs = scorers.directed(inputs)
    every_line = replace(reading, top_k=None, duplicates="keep")
    numbered = BlockReader(open_listings(inputs, reading, scorers.jobs), every_line, numbered=True)
    _check_files([Path(output, name) for name in scorers.by_name], list(numbered.n_lines), inputs)
    tables: dict[tuple[str, bool], _Lines] = defaultdict(lambda: {system: {} for system in numbered.n_lines})
    with open_cluster(scheduler) as cluster:
        for scorer in scorers.by_name.values():
            scorer.remote = cluster
        as_metric = {
            name: bool(inputs.references and scorer.ask("reads_references")) for name, scorer in scorers.by_name.items()
        }
        if inputs.references and not any(as_metric.values()):
            log.warning("--ref is not used, because no scorer reads references")
        blocks = numbered.blocks(BLOCK_CANDIDATES)
        for corpus in split_blocks(blocks, split, exact_source=True) if split else blocks:
            pool, positions = corpus.whole.pool, corpus.whole.positions
            assert positions is not None
            if not (split or corpus.first_segment):
                suggest_split(corpus)
            for name, scorer in scorers.by_name.items():
                for suffix, values in _columns(scorer, corpus, as_metric[name]).items():
                    lines = _lines(corpus, scorers.sign(name) * values + 0.0, split)
                    for index, position, line in zip(pool.system.tolist(), positions.tolist(), lines, strict=True):
                        tables[name + suffix, as_metric[name]][pool.systems[index]][position] = line
    for (name, is_metric), by_system in tables.items():
        _write_folder(Path(output, name), by_system, numbered.n_lines, is_metric)
        flag = "--metric" if is_metric else "--scores"
        log.info(f"wrote scores in which higher is better; give {flag} {name}={Path(output, name)}")


def _lines(corpus: Corpus, values: Floats, split: str | None) -> Iterator[str]:
    if corpus.pieces is None:
        return map(repr, values.tolist())
    return (" ".join(map(repr, row)) or "nan" for row in scores_of_parts(corpus.pieces, values, split == PARAGRAPHS))


def _columns(scorer: Scorer, corpus: Corpus, is_metric: bool) -> dict[str, Floats]:
    return {"": score_pool(scorer, corpus)} if is_metric else scorer.features(corpus)


def _check_files(folders: list[Path], systems: list[str], inputs: Inputs) -> None:
    for system in systems:
        if Path(system).name != system:
            raise InputError(f"the system {system} cannot name a file", hint="Name it with NAME=PATH, without a slash.")
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        for system in systems:
            check_output(folder / f"{system}.txt", inputs.paths())


def _write_folder(folder: Path, by_system: _Lines, rows: dict[str, int], is_metric: bool) -> None:
    """Padding gets NaN."""
    folder.mkdir(exist_ok=True)
    if is_metric:
        (folder / READS_REFERENCES).touch()
    for system, lines in by_system.items():
        write_lines(folder / f"{system}.txt", (lines.get(place, "nan") for place in range(rows[system])))
    if not is_metric and {file.stem for file in folder.glob("*.txt")} <= by_system.keys():
        (folder / READS_REFERENCES).unlink(missing_ok=True)
