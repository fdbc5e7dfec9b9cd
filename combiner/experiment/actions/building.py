"""The actions that prepare text and train models. Arguments that are paths are the folders of other steps."""

from pathlib import Path
from typing import Any

from combiner.decoders.training import train_decoder
from combiner.experiment.config import TOKENIZE
from combiner.experiment.corpus import SOURCE_FILE, Part
from combiner.experiment.results import SchemeStatistics
from combiner.experiment.steps import Work, version
from nbest.arabic import preprocess_lines
from nbest.decoders import NEURAL
from nbest.decoders.training import Bitext
from nbest.files.reading import read_lines
from nbest.files.schema import Schema, write_json
from nbest.files.writing import write_lines
from nbest.ibm.tables import write_tables
from nbest.ibm.train import train_tables
from nbest.lm.arpa import write_arpa
from nbest.lm.loading import load_lm
from nbest.lm.train import train_lm

LM_FILE, TABLES_FILE, STATISTICS_FILE = "lm.arpa", "tables.npz", "statistics.json"


@version(1)
def preprocess(work: Work, part: Path, scheme: str) -> None:
    write_lines(work.folder / SOURCE_FILE, preprocess_lines(read_lines(part / SOURCE_FILE), scheme))


@version(1)
def source_lm(work: Work, preprocessed: Path, order: int, **tokenization: Any) -> None:
    write_arpa(work.folder / LM_FILE, train_lm(read_lines(preprocessed / SOURCE_FILE), order, **tokenization))


@version(1)
def target_lm(work: Work, train: Path, order: int, lowercase: bool, tokenize: str = TOKENIZE) -> None:
    model = train_lm(Part.load(train).targets[0], order, tokenize=tokenize, lowercase=lowercase)
    write_arpa(work.folder / LM_FILE, model)


@version(1)
def align(work: Work, preprocessed: Path, train: Path, lowercase: bool, tokenize: str = TOKENIZE) -> None:
    source, target = read_lines(preprocessed / SOURCE_FILE), Part.load(train).targets[0]
    has_scheme = preprocessed != train
    tables = train_tables(source, target, tokenize=tokenize, lowercase=lowercase, source_as_is=has_scheme, jobs=1)
    write_tables(work.folder / TABLES_FILE, tables)


@version(1)
def target_vocabulary(work: Work, train: Path, size: int, lowercase: bool) -> None:
    """Neural models need the same one to share a beam."""
    from nbest.nmt.vocabulary import TARGET_FILE, build_target_vocabulary

    build_target_vocabulary(Part.load(train).targets[0], size, lowercase).save(work.folder / TARGET_FILE)


@version(1)
def train_model(work: Work, train: Path, dev: Path, vocabulary: Path | None, nmt: Schema, **options: Any) -> None:
    """`nmt` holds the settings of any kind of decoder. Its name is part of the keys of stored steps, and so stays."""
    corpus, held_out = (Bitext(part.source, part.targets[0]) for part in map(Part.load, (train, dev)))
    kind, name = options.pop("kind", NEURAL), options.pop("name", options["scheme"])
    options.pop("checksums", None)
    options |= {"target_vocab": vocabulary, "settings": nmt, "jobs": 1, "device": work.device}
    train_decoder(kind, corpus, held_out, work.folder / name, **options)


def model_folder(step: Path) -> Path:
    """The model of a `train_model` step. It has a folder of its own, because that gives a model its name."""
    return next(path for path in step.iterdir() if path.is_dir())


@version(1)
def scheme_statistics(work: Work, lm: Path, preprocessed: Path) -> None:
    model = load_lm(lm / LM_FILE)
    scores = model.score_words(*model.tokenization.split(read_lines(preprocessed / SOURCE_FILE)))
    statistics = SchemeStatistics(
        tokens=int(scores.words.sum()), oovs=int(scores.oovs.sum()), perplexity=scores.perplexity
    )
    write_json(work.folder / STATISTICS_FILE, statistics)
