"""`combiner align`: training IBM tables."""

from typing import Annotated

from typer import Option

from combiner.cli import groups
from combiner.cli.lm import Lowercase, Tokenize
from combiner.cli.options import Jobs, Quiet


def align(
    source: Annotated[str, Option(metavar="FILE", help="The source text, one sentence per line.")],
    target: Annotated[str, Option(metavar="FILE", help="The translation of the source, line by line.")],
    output: Annotated[str, Option("--output", "-o", metavar="PATH", help="The file of tables to write (.npz).")],
    tokenize: Tokenize = "none",
    lowercase: Lowercase = False,
    source_as_is: Annotated[
        bool,
        Option(
            "--source-as-is", help="Tokenize and lowercase only the target, because the source is already preprocessed."
        ),
    ] = False,
    iterations: Annotated[int, Option(metavar="N", min=1, help="How many EM iterations each model gets.")] = 5,
    max_length: Annotated[int, Option(metavar="N", min=1, help="Leave out sentences of more than N words.")] = 250,
    *,
    encoding: groups.Encoding,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Train IBM models 1 and 2 in both directions, for the ibm1 and ibm2 features."""
    import math

    from nbest.errors import InputError, log
    from nbest.files.writing import check_output
    from nbest.ibm.tables import write_tables
    from nbest.ibm.train import train_tables
    from nbest.loading.lines import read_aligned

    if output == "-":
        raise InputError("the tables are binary, and cannot go to standard output", hint="Give -o FILE.npz.")
    encoding.check([source, target])
    check_output(output, [source, target])
    tables = train_tables(
        *read_aligned([source, target], encoding),
        tokenize=tokenize,
        lowercase=lowercase,
        source_as_is=source_as_is,
        iterations=iterations,
        max_length=max_length,
        jobs=jobs,
    )
    write_tables(output, tables)
    log.info(
        f"trained on {tables.header.sentence_pairs:,} sentence pairs, with {len(tables.source.vocabulary):,} "
        f"source words and {len(tables.target.vocabulary):,} target words"
    )
    for direction, label in (("forward", "target given source"), ("backward", "source given target")):
        history = tables.header.log_likelihoods[direction]
        model1, model2 = math.exp(-history[iterations]), math.exp(-history[-1])
        log.info(f"training perplexity, {label}: {model1:.1f} with model 1, {model2:.1f} with model 2")
