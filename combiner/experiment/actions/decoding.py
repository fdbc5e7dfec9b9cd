"""The actions that run trained models: decoding alone or jointly, Och's loop, and forced scoring."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from combiner.decoders.joint import read_mix, tune_joint
from combiner.experiment.actions.building import TOKENIZE, open_model
from combiner.experiment.corpus import Part
from combiner.experiment.steps import Work, version
from features.metrics import make_metric
from nbest.files.schema import write_json
from nbest.files.writing import open_output, replacing, write_lines
from nbest.formats.moses.lists import write_moses
from nbest.loading import Inputs, ReadOptions, load_corpus
from nbest.nmt.decoding import model_columns, translate
from nbest.nmt.scoring import score_pairs
from nbest.nmt.settings import SearchSettings

LIST_FILE, OUTPUT_FILE, MIX_FILE, FORCED_FILE = "list.nbest", "output.txt", "mix.json", "forced.npz"


@version(2)
def decode(work: Work, models: list[Path], part: Path, search: SearchSettings, mix: Path) -> None:
    """With the weights, word reward and privileged scheme of `mix`."""
    tuned, loaded = read_mix(mix / MIX_FILE), [open_model(model, work.device) for model in models]
    voters, weights = zip(
        *(pair for pair in zip(loaded, tuned.weights_for(loaded), strict=True) if pair[1]), strict=True
    )
    search = search.with_reward(tuned.search.word_reward)
    lists = translate(voters, Part.load(part).source, search, weights=weights, privileged=tuned.privileged, threads=1)
    # These lists are pooled, so each keeps only the columns that all have.
    own = model_columns(voters)
    lists = replace(lists, columns={name: values for name, values in lists.columns.items() if name not in own})
    with open_output(work.folder / LIST_FILE) as file:
        write_moses(file, lists)
    write_lines(work.folder / OUTPUT_FILE, lists.texts.take(lists.offsets[:-1]))


@version(2)
def tune_mix(
    work: Work,
    models: list[Path],
    part: Path,
    segments: int,
    privileged: str | None,
    start: Path | None,
    rounds: int,
    search: SearchSettings,
    seed: int,
) -> None:
    """`start` is another mix, whose word reward this one starts from."""
    loaded, dev = [open_model(model, work.device) for model in models], Part.load(part)
    dev = dev.take(range(min(segments, len(dev))))
    metric = make_metric("bleu", TOKENIZE, loaded[0].lowercase)
    if start:
        search = search.with_reward(read_mix(start / MIX_FILE).search.word_reward)
    options = {"privileged": privileged, "rounds": rounds, "search": search, "seed": seed, "threads": 1}
    write_json(work.folder / MIX_FILE, tune_joint(loaded, dev.source, dev.targets, metric, **options))  # type: ignore[arg-type]


@version(2)
def force(work: Work, model: Path, lists: list[Path], part: Path) -> None:
    """Score every line of every list, and a text that several have only once.

    An array is named after its list's step, and is (2, lines): the log-probability and the number of pieces.
    """
    loaded, source = open_model(model, work.device), Part.load(part).source
    files = {f"list{index}": folder / LIST_FILE for index, folder in enumerate(lists)}
    pool = load_corpus(Inputs.of(files), ReadOptions.of(input_format="moses", duplicates="keep"), jobs=1).pool
    scores = np.array(score_pairs(loaded, [source[segment] for segment in pool.segment], list(pool.texts), threads=1))
    arrays: dict[str, Any] = {
        folder.name: scores[:, pool.system == pool.systems.index(name)]
        for name, folder in zip(files, lists, strict=True)
    }
    with replacing(work.folder / FORCED_FILE) as partial:
        np.savez(partial, **arrays)
