"""`combiner lm`: training an n-gram language model, and scoring with it."""

from typing import Annotated

from typer import Argument, Option

from combiner.cli import groups
from combiner.cli.options import Output, Quiet

Tokenize = Annotated[
    str,
    Option(
        "--tokenize",
        metavar="NAME",
        help="The tokenizer, such as 13a, intl, zh or char. The default, none, splits at whitespace.",
    ),
]
Lowercase = Annotated[bool, Option("--lowercase", help="Lowercase the text.")]


def train(
    text: Annotated[
        str, Argument(metavar="TEXT", help="The training text, one sentence per line. Write - for standard input.")
    ],
    order: Annotated[
        int, Option(metavar="N", help="The n-gram order, from 1 to 6. Default: 3.", show_default=False)
    ] = 3,
    output: Output = None,
    tokenize: Tokenize = "none",
    lowercase: Lowercase = False,
    *,
    encoding: groups.Encoding,
    quiet: Quiet = False,
) -> None:
    """Train a modified Kneser-Ney model and write it as ARPA.

    The file records --tokenize and --lowercase, and text that it scores is prepared the same way.
    """
    from nbest.errors import log
    from nbest.files.reading import iter_lines
    from nbest.files.writing import check_output
    from nbest.lm.arpa import write_arpa
    from nbest.lm.train import train_lm

    encoding.check([text])
    check_output(output, [text])
    model = train_lm(iter_lines(text, encoding), order, tokenize=tokenize, lowercase=lowercase)
    write_arpa(output, model)
    log.info("wrote " + ", ".join(f"{len(ngrams):,} {n}-grams" for n, ngrams in enumerate(model.ngrams, 1)))


def score(
    model: Annotated[str, Argument(metavar="FILE.arpa", help="An ARPA file, compressed or not, or a KenLM binary.")],
    text: Annotated[
        str, Argument(metavar="[TEXT]", help="The text to score, one sentence per line. Default: standard input.")
    ] = "-",
    by_line: Annotated[
        bool, Option("--by-line", help="Print each line's log10 probability, perplexity, words and OOVs instead.")
    ] = False,
    output: Output = None,
    tokenize: Annotated[
        str | None, Option(metavar="NAME", help="The model's tokenizer, if its file does not record it.")
    ] = None,
    lowercase: Annotated[
        bool, Option("--lowercase", help="Lowercase the text, for a lowercased model whose file does not say so.")
    ] = False,
    *,
    encoding: groups.Encoding,
    quiet: Quiet = False,
) -> None:
    """Print a text's perplexity and its number of unknown words (OOVs)."""
    from nbest.errors import InputError
    from nbest.files.reading import read_lines
    from nbest.files.writing import check_output, write_lines
    from nbest.lm.loading import load_lm
    from nbest.lm.report import line_rows, summary_rows, warn_of_mismatch

    if model == text == "-":
        raise InputError("the model and the text cannot both be standard input", hint="Name a file for one of them.")
    encoding.check([text])
    check_output(output, [model, text])
    language_model = load_lm(model, tokenize, lowercase or None)
    lines = read_lines(text, encoding)
    if not lines:
        raise InputError("is empty", path=text, hint="Give a text with one sentence a line.")
    scores = language_model.score_words(*language_model.tokenization.split(lines))
    warn_of_mismatch(model, "the text", int(scores.oovs.sum()), int(scores.words.sum()), "--tokenize and --lowercase")
    write_lines(output, line_rows(scores) if by_line else summary_rows(scores))
