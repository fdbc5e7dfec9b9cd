"""`combiner preprocess` and `combiner train-ranker`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from combiner.cli import groups, options

LexiconFolder = Annotated[
    str | None,
    Option(
        "--lexicon",
        metavar="DIR",
        help="Use this Buckwalter lexicon instead of the one that the [arabic] extra installs.",
    ),
]


def preprocess(
    scheme: Annotated[
        list[str],
        Option(
            metavar="NAME",
            help="The scheme: ST, ON, D1, D2, D3, WA, TB, MR, L1, L2, EN, english, or one from --config. "
            "Repeat the flag for several.",
        ),
    ],
    file: Annotated[str, Argument(metavar="[FILE]", help="The raw text. Write - for standard input.")] = "-",
    buckwalter: Annotated[bool, Option("--buckwalter", help="Write Buckwalter transliteration.")] = False,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="The file to write. For several schemes, give a folder, or a path with {scheme} in it.",
        ),
    ] = None,
    config: Annotated[str | None, Option(metavar="FILE.toml", help="A file that defines schemes of your own.")] = None,
    ranker: Annotated[
        str | None,
        Option(metavar="FILE", help="Choose each word's analysis with weights from `combiner train-ranker`."),
    ] = None,
    lexicon: LexiconFolder = None,
    *,
    encoding: groups.Encoding,
    jobs: options.Jobs = None,
    quiet: options.Quiet = False,
) -> None:
    """Tokenize raw Arabic text in one or more preprocessing schemes.

    \b
    combiner preprocess text.ar --scheme D2 -o text.D2
    """
    from nbest.arabic.declared import read_schemes
    from nbest.arabic.files import preprocess_file
    from nbest.arabic.preprocessor import Preprocessor
    from nbest.arabic.schemes import SCHEMES
    from nbest.errors import look_up

    known = SCHEMES | (read_schemes(config) if config else {})
    chosen = {name: look_up(known, name, "scheme") for name in scheme}
    preprocessor = Preprocessor(tuple(chosen.values()), buckwalter, lexicon, ranker)
    encoding.check([file])
    preprocess_file(preprocessor, list(chosen), file, output, other_inputs=[config], encoding=encoding, jobs=jobs)


def train_ranker(
    treebank: Annotated[str, Argument(metavar="TREEBANK.conllu", help="An Arabic treebank with lemmas and UPOS tags.")],
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="Where to write the weights, as JSON.")],
    lexicon: LexiconFolder = None,
    *,
    encoding: groups.Encoding,
    seed: options.Seed = 0,
    quiet: options.Quiet = False,
) -> None:
    """Train the ranker that chooses an Arabic word's morphological analysis in context."""
    from nbest.arabic.analyzer import Analyzer
    from nbest.arabic.lexicon import Lexicon, lexicon_files
    from nbest.arabic.training import fit as training
    from nbest.arabic.training.treebank import read_treebank
    from nbest.errors import log
    from nbest.files.schema import write_json
    from nbest.files.writing import check_output

    check_output(output, [treebank, *lexicon_files(lexicon).values()])
    encoding.check([treebank])
    sentences = read_treebank(treebank, encoding)
    ranker = training.train_ranker(sentences, Analyzer(Lexicon(lexicon)), Path(treebank).name, seed)
    write_json(output, ranker)
    log.info(f"learned {len(ranker.weights):,} weights from {ranker.sentences:,} sentences; use them with --ranker")
