"""The actions that prepare text and train models. Arguments that are paths are the folders of other steps."""

from pathlib import Path

from combiner.decoders.training import train_decoder
from combiner.experiment.corpus import SOURCE_FILE, Part
from combiner.experiment.results import SchemeStatistics
from combiner.experiment.steps import Work, version
from nbest.arabic import preprocess_lines
from nbest.files.reading import read_lines
from nbest.files.schema import write_json
from nbest.files.writing import write_lines
from nbest.ibm.tables import write_tables
from nbest.ibm.train import train_tables
from nbest.lm.arpa import write_arpa
from nbest.lm.loading import load_lm
from nbest.lm.train import train_lm
from nbest.nmt.loading import load_model
from nbest.nmt.model import RECORD_FILE
from nbest.nmt.settings import NmtSettings
from nbest.nmt.training import Bitext
from nbest.nmt.translator import Translator
from nbest.nmt.vocabulary import TARGET_FILE, Vocabulary, build_target_vocabulary

LM_FILE, TABLES_FILE, STATISTICS_FILE = "lm.arpa", "tables.npz", "statistics.json"
TOKENIZE = "13a"


@version(1)
def preprocess(work: Work, part: Path, scheme: str) -> None:
    write_lines(work.folder / SOURCE_FILE, preprocess_lines(read_lines(part / SOURCE_FILE), scheme))


@version(1)
def source_lm(work: Work, preprocessed: Path, order: int) -> None:
    write_arpa(work.folder / LM_FILE, train_lm(read_lines(preprocessed / SOURCE_FILE), order))


@version(1)
def target_lm(work: Work, train: Path, order: int, lowercase: bool) -> None:
    model = train_lm(Part.load(train).targets[0], order, tokenize=TOKENIZE, lowercase=lowercase)
    write_arpa(work.folder / LM_FILE, model)


@version(1)
def align(work: Work, preprocessed: Path, train: Path, lowercase: bool) -> None:
    source, target = read_lines(preprocessed / SOURCE_FILE), Part.load(train).targets[0]
    tables = train_tables(source, target, tokenize=TOKENIZE, lowercase=lowercase, source_as_is=True, jobs=1)
    write_tables(work.folder / TABLES_FILE, tables)


@version(1)
def target_vocabulary(work: Work, train: Path, size: int, lowercase: bool) -> None:
    build_target_vocabulary(Part.load(train).targets[0], size, lowercase).save(work.folder / TARGET_FILE)


@version(1)
def train_model(
    work: Work,
    train: Path,
    dev: Path,
    vocabulary: Path | None,
    scheme: str,
    lowercase: bool,
    nmt: NmtSettings,
    seed: int,
) -> None:
    """Without a `vocabulary` the model learns its own. The folder is the scheme's, since it names the model."""
    corpus, held_out = (Bitext(part.source, part.targets[0]) for part in map(Part.load, (train, dev)))
    train_decoder(
        corpus,
        held_out,
        work.folder / scheme,
        scheme=scheme,
        lowercase=lowercase,
        tokenize=TOKENIZE,
        target_vocabulary=Vocabulary.load(vocabulary) if vocabulary else None,
        settings=nmt,
        seed=seed,
        threads=1,
        device=work.device,
    )


def open_model(step: Path, device: str) -> Translator:
    """The model of a `train_model` step."""
    return load_model(next(step.glob(f"*/{RECORD_FILE}")).parent, device)


@version(1)
def scheme_statistics(work: Work, lm: Path, preprocessed: Path) -> None:
    model = load_lm(lm / LM_FILE)
    scores = model.score_words(*model.tokenization.split(read_lines(preprocessed / SOURCE_FILE)))
    found = SchemeStatistics(tokens=int(scores.words.sum()), oovs=int(scores.oovs.sum()), perplexity=scores.perplexity)
    write_json(work.folder / STATISTICS_FILE, found)
