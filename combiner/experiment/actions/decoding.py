"""The actions that run trained models: decoding alone or jointly, Och's loop, and forced scoring."""

from pathlib import Path
from typing import Any

import numpy as np

from combiner.decoders.joint import open_tuned, tune_joint
from combiner.experiment.actions.building import model_folder
from combiner.experiment.config import TOKENIZE
from combiner.experiment.corpus import Part
from combiner.experiment.steps import Work, version
from features.metrics import make_metric
from nbest.decoders import open_decoder
from nbest.decoders.base import Decoder, DecoderOptions
from nbest.decoders.mix import Weights, read_mix
from nbest.files.schema import write_json
from nbest.files.writing import open_output, replacing, write_lines
from nbest.formats.moses.lists import write_moses
from nbest.loading import Inputs, ReadOptions, load_corpus

LIST_FILE, OUTPUT_FILE, MIX_FILE, FORCED_FILE = "list.nbest", "output.txt", "mix.json", "forced.npz"
BLOCK_LINES = 2000
"""The run and its translator decode in the same blocks, because a neural model's last digits depend on its batch."""


@version(2)
def decode(work: Work, models: list[Path], part: Path, search: dict[str, Any], mix: Path | None) -> None:
    """With the weights and privileged scheme of `mix`, or else the model's own weights."""
    decoder, weights = open_for_pooling(list(map(model_folder, models)), search, mix and mix / MIX_FILE, work.device)
    source = Part.load(part).source
    output: list[str] = []
    with open_output(work.folder / LIST_FILE) as file:
        for start in range(0, len(source), BLOCK_LINES):
            lists = decoder.translate(source[start : start + BLOCK_LINES], weights, search["nbest"])
            write_moses(file, lists, start)
            output += lists.texts.take(lists.offsets[:-1])
    write_lines(work.folder / OUTPUT_FILE, output)


def open_for_pooling(
    models: list[Path], search: dict[str, Any], mix: Path | None, device: str, jobs: int | None = 1
) -> tuple[Decoder, Weights]:
    """A decoder whose lists have only the columns that all lists of its kind have."""
    flags = {name: value for name, value in search.items() if name not in ("nbest", "word_reward")}
    return open_tuned(models, DecoderOptions(**flags, model_columns=False, device=device, jobs=jobs), mix)


@version(2)
def tune_mix(work: Work, models: list[Path], part: Path, segments: int, start: Path | None, **tuning: Any) -> None:
    """`tuning` has `search`, `privileged`, `rounds` and `seed`. `start` is a mix whose word reward is the first."""
    dev, flags = Part.load(part), dict(tuning["search"])
    dev, nbest = dev.take(range(min(segments, len(dev)))), flags.pop("nbest", None)
    if start:
        flags["word_reward"] = read_mix(start / MIX_FILE).search.get("word_reward")
    options = DecoderOptions(**flags, privileged=tuning["privileged"], device=work.device, jobs=1)
    decoder = open_decoder(list(map(model_folder, models)), options)
    metric = make_metric("bleu", tuning.get("tokenize", TOKENIZE), decoder.models[0].lowercase)
    mix = tune_joint(
        decoder, dev.source, dev.targets, metric, rounds=tuning["rounds"], nbest=nbest, seed=tuning["seed"]
    )
    write_json(work.folder / MIX_FILE, mix)


@version(2)
def force(work: Work, model: Path, lists: list[Path], part: Path) -> None:
    """Score every line of every list, and a text that several have only once.

    An array is named after its list's step, and is (2, lines): the log-probability and the number of pieces.
    """
    decoder = open_decoder([model_folder(model)], DecoderOptions(device=work.device, jobs=1))
    source = Part.load(part).source
    files = {f"list{index}": folder / LIST_FILE for index, folder in enumerate(lists)}
    pool = load_corpus(Inputs.of(files), ReadOptions.of(input_format="moses", duplicates="keep"), jobs=1).pool
    scores = np.array(decoder.forced_scores([source[segment] for segment in pool.segment], list(pool.texts)))
    arrays: dict[str, Any] = {
        folder.name: scores[:, pool.system == pool.systems.index(name)]
        for name, folder in zip(files, lists, strict=True)
    }
    with replacing(work.folder / FORCED_FILE) as partial:
        np.savez(partial, **arrays)
