"""The phrase-based decoder on parallel/mixed, on one thread: training beside `combiner align`, and search beside Moses.

Both decoders get the same tables, language model, weights and tokens, and copy unknown words. Moses's tables are
filtered to the test set, and neither decoder's time includes loading or preprocessing.
"""

import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from sacrebleu import corpus_bleu

from benchmarks.harness import COMBINER, measure, parser_with_data, print_runs, print_table
from nbest.decoders.base import DecoderOptions
from nbest.files.reading import iter_lines, read_lines
from nbest.files.writing import write_lines
from nbest.phrase.decoder import PhraseDecoder
from nbest.phrase.model import PhraseModel
from nbest.phrase.moses import escape, unescape
from nbest.phrase.text import JOINER, source_words

MOSES_SEARCHES = {
    "cube pruning, 500 pops": ["-search-algorithm", 1, "-cube-pruning-pop-limit", 500, "-stack", 100],
    "default search": [],
}


def train_command(corpus: Path, dev: Path, folder: Path, config: str, *flags: str) -> list[object]:
    write_lines(folder.with_suffix(".toml"), [config])
    files = ["--source", corpus / "train.ar", "--target", corpus / "train.en", "--config", folder.with_suffix(".toml")]
    files += ["--dev-source", dev / "dev.ar", "--dev-target", dev / "dev.en", "-o", folder]
    return [*COMBINER, "train", "--kind", "phrase", *files, "--lowercase", "--jobs", 1, *flags]


def time_training(corpus: Path, copies: int, scratch: Path) -> None:
    """Tuning is cut to one round on ten sentences. Neither command has a scheme."""
    for side in ("ar", "en"):
        for part in ("train", "dev"):
            write_lines(scratch / f"{part}.{side}", read_lines(corpus / f"dev.{side}")[:10])
    for name, text in (("warm-up", scratch), ("model", corpus)):
        ours = measure(train_command(text, scratch, scratch / name, "tuning = { rounds = 1 }"))
        files = "--source", text / "train.ar", "--target", text / "train.en", "-o", scratch / "ibm.npz"
        align = measure([*COMBINER, "align", *files, "--tokenize", "13a", "--lowercase", "--jobs", 1])
    print_runs("Training", ("combiner align", align), ("combiner train --kind phrase", ours))
    if copies > 1:
        for side in ("ar", "en"):  # no two copies share a word, so the tables grow faster than with real text
            lines = read_lines(corpus / f"train.{side}")
            marked = (re.sub(r"\w+", rf"\g<0>{copy}", line) for copy in range(copies) for line in lines)
            write_lines(scratch / f"train.{side}", marked)
        large = measure(train_command(scratch, scratch, scratch / "large", "tuning = { rounds = 1 }"))
        print_runs("Growth", (f"{copies} times the corpus", large), ("the corpus", ours))


def filtered_ini(model: Path, sources: list[str], scratch: Path) -> Path:
    ini, lines = (model / "moses/moses.ini").read_text(), [line.split() for line in sources]
    spans = {" ".join(words[start : start + n]) for words in lines for start in range(len(words)) for n in range(1, 8)}
    for name in ("phrase-table", "reordering-table"):
        entries = iter_lines(model / "moses" / name)
        write_lines(scratch / name, (entry for entry in entries if entry.partition(" ||| ")[0] in spans))
        ini = re.sub(rf"path=.*/{name}", f"path={scratch / name}", ini)
    (scratch / "moses.ini").write_text(ini)
    return scratch / "moses.ini"


def time_search(folder: Path, corpus: Path, moses: Path | None, n_sentences: int | None, scratch: Path) -> None:
    references = [read_lines(corpus / "test.en")[:n_sentences]]
    start = time.process_time()
    model = PhraseModel.load(folder)
    model.lm_ids([])
    print(f"Loading the table and the language model took {time.process_time() - start:.2f} CPU seconds.\n")
    words = source_words(read_lines(corpus / "test.ar")[:n_sentences], model.scheme, True, False)
    sources, search = [" ".join(line) for line in words], model.settings.search.model_copy(update={"unknown": "copy"})
    model.scheme, model.settings = None, model.settings.model_copy(update={"tokenized": True, "search": search})
    model.lowercase = False  # the sources are ready, and the output keeps its joiners as Moses's does

    def row(name: str, seconds: float, outputs: list[str], scores: list[float]) -> list[str]:
        texts = [re.sub(f" ?{JOINER} ?", "", text) for text in outputs]
        bleu = corpus_bleu(texts, references, lowercase=True).score
        return [name, f"{len(texts) / seconds:.1f}", f"{bleu:.2f}", f"{sum(scores) / len(scores):.3f}"]

    decoder = PhraseDecoder([model], DecoderOptions(jobs=1))
    decoder.translate(sources[:5], decoder.default_weights())
    start = time.process_time()
    lists = decoder.translate(sources, decoder.default_weights())
    rows = [row("ours", time.process_time() - start, list(lists.texts), lists.columns["total"].tolist())]
    if moses:
        write_lines(scratch / "source", map(escape, sources))
        command = [moses, "-f", filtered_ini(folder, list(map(escape, sources)), scratch), "-threads", 1, "-v", 1]
        loading = measure(command).cpu_seconds
        for name, flags in MOSES_SEARCHES.items():
            run = measure([*command, *flags], stdin=scratch / "source")
            scores = [float(score) for score in re.findall(r"\[total=(\S+)\]", run.errors)]
            outputs = [unescape(line.strip()) for line in run.output.splitlines()]
            rows.append(row(f"Moses, {name}", run.cpu_seconds - loading, outputs, scores))
    print_table([f"{len(sources):,} sentences", "Sentences a CPU second", "BLEU", "Mean model score"], rows)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--moses-decoder", type=Path, help="the program `moses`")
    parser.add_argument("--model", type=Path, help="keep the D2 model in this folder; a finished one is reused")
    parser.add_argument("--sentences", type=int, help="translate only so many")
    parser.add_argument("--copies", type=int, default=1, help="also train on a corpus so many times as large")
    parser.add_argument("--only", choices=["training", "search"])
    arguments = parser.parse_args()
    corpus = arguments.data / "parallel/mixed"
    with TemporaryDirectory() as scratch:
        if arguments.only != "search":
            time_training(corpus, arguments.copies, Path(scratch))
        if arguments.only != "training":
            model = arguments.model or Path(scratch, "D2")
            if not (model / "moses/moses.ini").exists():
                measure(train_command(corpus, corpus, model, "write_moses = true", "--scheme", "D2"))
            time_search(model, corpus, arguments.moses_decoder, arguments.sentences, Path(scratch))


if __name__ == "__main__":
    main()
