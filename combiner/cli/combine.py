"""`combiner combine`."""

from contextlib import ExitStack
from typing import Annotated

from typer import Option

from combiner.cli import groups, options


def combine(
    *,
    inputs: groups.NewInputs,
    model: Annotated[str | None, Option(metavar="MODEL.json", help="A model that `combiner tune` wrote.")] = None,
    scorer: options.Scorers = None,
    mbr: Annotated[
        str | None,
        Option(
            metavar="chrf|bleu|SCORER",
            help="Choose by minimum Bayes risk: take the sample that agrees best with the others under this metric.",
        ),
    ] = None,
    tokenize: options.Tokenize = None,
    lowercase: options.Lowercase = None,
    config: options.Config = None,
    weights: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Weigh the n-best lists' own features with these weights, instead of using a --model."
        ),
    ] = None,
    output: options.Output = None,
    explain: Annotated[
        str | None, Option(metavar="FILE.jsonl", help="Write which candidate won each segment, and why.")
    ] = None,
    nbest: Annotated[
        int | None, Option(metavar="N", min=1, help="Write the N best candidates of each segment.")
    ] = None,
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The output format. `text` has one translation per line, and `submission` has ids and texts. "
            "`records`, `csv` and `tsv` copy each winner's input record. "
            "`moses` (the default with --nbest) and `jsonl` are n-best lists.",
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(
            metavar="markup|numbers|paragraphs",
            help="Prefer candidates that keep the source's markup, numbers or paragraphs. This needs --source. "
            "Repeat the flag for several.",
        ),
    ] = None,
    split: options.Split = None,
    per_document: Annotated[bool, Option("--per-document", help="Take each document from one system.")] = False,
    reading: groups.Reading,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Choose one translation for each segment.

    \b
    combiner combine test/*.txt --model model.json -o combined.txt

    Without a model, the choice follows the quality estimates from --scores or --scorer. Without those too, it takes
    the translation that agrees best with the other systems, or the best candidate of a single n-best list.
    """
    from combiner.rescoring.chooser import Chooser
    from combiner.rescoring.explaining import write_explanations
    from combiner.rescoring.export import BlockWriter
    from combiner.rescoring.options import ChoiceOptions, check_nbest
    from nbest.files.writing import check_outputs, open_whole, writing_to

    write = BlockWriter(format, nbest, output)
    choice = ChoiceOptions.of(
        keep=keep or (), per_document=per_document, mbr=mbr, tokenize=tokenize, lowercase=lowercase, split=split
    )
    chooser = Chooser(model, config=config, weights=weights, scorer=scorer, jobs=jobs, device=device)
    check_nbest(nbest, chooser.complete(choice))
    read = [*chooser.config.complete(inputs).paths(), *chooser.files(), model, config, weights]
    check_outputs([output or "-", explain], read)
    with ExitStack() as files:
        file = files.enter_context(open_whole(output))
        explanations = None if explain is None else files.enter_context(open_whole(explain))
        for block in chooser.blocks(inputs, write.reading(reading), choice):
            with writing_to(output):
                write(file, block)
            if explanations:
                write_explanations(explanations, block)
