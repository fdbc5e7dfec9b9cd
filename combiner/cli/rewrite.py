"""`combiner rewrite`."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from combiner.cli import groups, options


def rewrite(
    *,
    inputs: groups.NewInputs,
    llm: Annotated[
        str,
        Option(
            metavar="MODEL[:OPTION=VALUE,...]",
            help="The name that the server has for the LLM. The options are language, prompt, max_tokens and timeout.",
        ),
    ],
    nbest: Annotated[
        int, Option(metavar="N", min=1, help="Show the LLM the N best distinct candidates.", rich_help_panel="Method")
    ] = 4,
    model: Annotated[
        str | None, Option(metavar="MODEL.json", help="Rank the candidates with this tuned model.")
    ] = None,
    config: options.Config = None,
    scorer: options.Scorers = None,
    mbr: Annotated[
        str | None,
        Option(
            metavar="chrf|bleu|SCORER", help="Rank samples by how well they agree with each other under this metric."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="RULE", help="Prefer candidates that keep the source's markup, numbers or paragraphs."),
    ] = None,
    output: options.Output = None,
    reading: groups.Reading,
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, help="How many requests to send at a time. Default: 8.")
    ] = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Have an LLM write a new translation of each segment from its best candidates.

    \b
    combiner rewrite test/*.txt --source test.src --llm MODEL -o rewritten.txt

    The server is the one in OPENAI_BASE_URL, and its key is in OPENAI_API_KEY. It is sent the source, and the
    candidates that `combine` ranks highest. Give the output to `combine` as one more system.
    """
    from combiner.rescoring.chooser import Chooser
    from combiner.rescoring.options import ChoiceOptions
    from combiner.rescoring.rewriting import Rewriter, holds_records, write_system
    from nbest.files.writing import check_output, open_output

    rewriter, choice = Rewriter(llm, nbest, jobs), ChoiceOptions.of(keep=keep or (), mbr=mbr)
    chooser = Chooser(model, config=config, scorer=scorer, jobs=jobs, device=device)
    read = [*chooser.config.complete(inputs).paths(), *chooser.files(), *rewriter.settings.paths(), model, config]
    check_output(output, read)
    rewriting, origins = rewriter.rewrite(inputs, chooser, replace(reading, keep_records=holds_records(output)), choice)
    with open_output(output) as file:
        write_system(file, output, rewriting.texts, origins)
