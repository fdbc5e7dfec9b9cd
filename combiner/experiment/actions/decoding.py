"""The actions that run trained models: decoding alone or jointly, Och's loop, and forced scoring."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from combiner.decoders.joint import read_mix, tune_joint
from combiner.experiment.actions.building import TOKENIZE, open_model
from combiner.experiment.corpus import Part
from combiner.experiment.steps import Work, version
from features.metrics import make_metric
from nbest.files.reading import read_lines
from nbest.files.schema import write_json
from nbest.files.writing import open_output, replacing, write_lines
from nbest.formats.moses.lists import write_moses
from nbest.loading import Inputs, ReadOptions, load_corpus
from nbest.nmt.decoding import model_columns, translate
from nbest.nmt.scoring import score_pairs
from nbest.nmt.settings import SearchSettings
from nbest.pool.pool import SystemList

LIST_FILE, OUTPUT_FILE, MIX_FILE, FORCED_FILE = "list.nbest", "output.txt", "mix.json", "forced.npz"


@version(1)
def decode(work: Work, models: list[Path], part: Path, search: SearchSettings, mix: Path | None = None) -> None:
    """Each model reads its own scheme. Without a `mix` the weights are equal."""
    loaded = [open_model(model, work.device) for model in models]
    weights = read_mix(mix / MIX_FILE).weights_for(loaded) if mix else None
    _write(work, translate(loaded, Part.load(part).source, search, weights=weights, threads=1))


@version(1)
def decode_privileged(
    work: Work, models: list[Path], part: Path, search: SearchSettings, mix: Path, alone: Path
) -> None:
    """`alone` is the privileged model's own decoding, which stands if the others have no weight."""
    tuned = read_mix(mix / MIX_FILE)
    if all(model.scheme == tuned.privileged for model in tuned.models if model.weight):
        for name in (LIST_FILE, OUTPUT_FILE):
            write_lines(work.folder / name, read_lines(alone / name))
        return
    loaded = [open_model(model, work.device) for model in models]
    voters, weights = zip(
        *(pair for pair in zip(loaded, tuned.weights_for(loaded), strict=True) if pair[1]), strict=True
    )
    lists = translate(voters, Part.load(part).source, search, weights=weights, privileged=tuned.privileged, threads=1)
    # These lists are pooled, so each keeps only the columns that all have.
    own = model_columns(voters)
    _write(work, replace(lists, columns={name: values for name, values in lists.columns.items() if name not in own}))


def _write(work: Work, lists: SystemList) -> None:
    with open_output(work.folder / LIST_FILE) as file:
        write_moses(file, lists)
    write_lines(work.folder / OUTPUT_FILE, lists.texts.take(lists.offsets[:-1]))


@version(1)
def tune_mix(
    work: Work,
    models: list[Path],
    part: Path,
    segments: int,
    privileged: str | None,
    rounds: int,
    search: SearchSettings,
    seed: int,
) -> None:
    loaded, dev = [open_model(model, work.device) for model in models], Part.load(part)
    dev = dev.take(range(min(segments, len(dev))))
    metric = make_metric("bleu", TOKENIZE, loaded[0].lowercase)
    options = {"privileged": privileged, "rounds": rounds, "search": search, "seed": seed, "threads": 1}
    write_json(work.folder / MIX_FILE, tune_joint(loaded, dev.source, dev.targets, metric, **options))  # type: ignore[arg-type]


@version(1)
def force(work: Work, model: Path, lists: dict[str, Path], part: Path) -> None:
    """Score every line of every list. The arrays are named FEATURE:SYSTEM, as `tune` takes outside scores."""
    loaded, source = open_model(model, work.device), Part.load(part).source
    files = {name: folder / LIST_FILE for name, folder in lists.items()}
    pool = load_corpus(Inputs.of(files), ReadOptions.of(input_format="moses", duplicates="keep"), jobs=1).pool
    logprob, pieces = score_pairs(loaded, [source[segment] for segment in pool.segment], list(pool.texts), threads=1)
    features = {f"forced-{loaded.name}": logprob, f"forced-{loaded.name}-per-token": logprob / pieces}
    with replacing(work.folder / FORCED_FILE) as partial:
        np.savez(
            partial,
            allow_pickle=False,
            **{
                f"{feature}:{system}": values[pool.system == index]
                for feature, values in features.items()
                for index, system in enumerate(pool.systems)
            },
        )
