"""`combiner score`: run scorers once, and write the folders that `--scores` and `--metric` read."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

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


def write_scores(output: str, inputs: Inputs, reading: ReadOptions, scorers: Scorers, scheduler: str | None) -> None:
    """Write OUTPUT/SCORER/SYSTEM.txt, with a number for each candidate line. Higher is better in all."""
    if not scorers.by_name:
        raise InputError("no scorer is given", hint="Give --scorer NAME=SPEC.")
    if output == "-":
        raise InputError("scores are several files, and cannot go to standard output", hint="Give -o FOLDER.")
    scorers, inputs = scorers.directed(inputs)
    every_line = replace(reading, top_k=None, duplicates="keep")
    numbered = BlockReader(open_listings(inputs, reading, scorers.jobs), every_line, numbered=True)
    _check_files([Path(output, name) for name in scorers.by_name], list(numbered.n_lines), inputs)
    tables: dict[tuple[str, bool], dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    with open_cluster(scheduler) as cluster:
        for scorer in scorers.by_name.values():
            scorer.remote = cluster
        as_metric = {
            name: bool(inputs.references and scorer.ask("reads_references")) for name, scorer in scorers.by_name.items()
        }
        if inputs.references and not any(as_metric.values()):
            log.warning("--ref is not used, because no scorer reads references")
        for corpus in numbered.blocks(BLOCK_CANDIDATES):
            pool = corpus.pool
            assert corpus.positions is not None
            for name, scorer in scorers.by_name.items():
                for suffix, values in _columns(scorer, corpus, as_metric[name]).items():
                    table = np.column_stack([corpus.positions, scorers.sign(name) * values + 0.0])
                    for index, system in enumerate(pool.systems):
                        tables[name + suffix, as_metric[name]][system].append(table[pool.system == index])
    for (name, is_metric), by_system in tables.items():
        _write_folder(Path(output, name), by_system, numbered.n_lines, is_metric)
        flag = "--metric" if is_metric else "--scores"
        log.info(f"wrote scores in which higher is better; give {flag} {name}={Path(output, name)}")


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


def _write_folder(folder: Path, by_system: dict[str, list[Floats]], rows: dict[str, int], is_metric: bool) -> None:
    """`by_system` has tables of (place, score). Padding gets NaN."""
    folder.mkdir(exist_ok=True)
    if is_metric:
        (folder / READS_REFERENCES).touch()
    for system, tables in by_system.items():
        places, values = np.concatenate(tables).T
        column, in_file = np.full(rows[system], np.nan), places >= 0
        column[places[in_file].astype(np.int64)] = values[in_file]
        write_lines(folder / f"{system}.txt", map(repr, column.tolist()))
    if not is_metric and {file.stem for file in folder.glob("*.txt")} <= by_system.keys():
        (folder / READS_REFERENCES).unlink(missing_ok=True)
