"""Opening all the inputs of a data set, under the systems' final names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os.path import realpath

from nbest.errors import InputError
from nbest.formats.fields import Selection
from nbest.formats.scores.rows import ScoreRows
from nbest.formats.table import FORMATS
from nbest.loading.candidates import Listing
from nbest.loading.inputs import Inputs, Lines, is_path
from nbest.loading.lines import LineStream
from nbest.loading.naming import Rename, SystemNames, require_distinct
from nbest.loading.opening import Opened, Opener
from nbest.loading.options import ReadOptions
from nbest.loading.scores.sources import open_scores
from nbest.pool.pool import ALL_SYSTEMS, for_system

_FLAGS = {"source": "source", "docs": "doc", "by": "by", "ref": "ref"}
"""The role of each input that is no system. `--input-format` knows them by their flags."""


@dataclass(frozen=True)
class OpenInputs:
    """The inputs as they are in their files, by the systems' final names: nothing is sorted, filtered or checked."""

    systems: dict[str, Listing]
    references: list[LineStream]
    sources: dict[str, LineStream]
    documents: LineStream | None
    scores: dict[str, list[ScoreRows]]
    labels: LineStream | None = None


def open_listings(inputs: Inputs, options: ReadOptions, jobs: int | None, rename: Rename | None = None) -> OpenInputs:
    if options.encoding:
        options.encoding.check(inputs.paths())
    selection = _selection(inputs, options)
    opener = Opener(options, selection, jobs)
    roles = [flag for flag in _FLAGS if flag not in inputs.systems]
    formats = _system_formats(inputs, {k: v for k, v in options.formats.items() if k not in roles}, options, rename)

    def open_as(flag: str, lines: Lines) -> Opened:
        name = options.formats.get(flag) if flag in roles else None
        if name and not (name == "plain" or FORMATS[name].records or FORMATS[name].markup):
            raise InputError(f"--{flag} cannot be in the {name} format", hint="Give plain, jsonl, csv, tsv or kaldi.")
        return opener.open(lines, _FLAGS[flag], name)

    # The first marked-up file fixes the order of segments, and the source is the likeliest to have them all.
    sources = {system: open_as("source", lines) for system, lines in inputs.sources.items()}
    single = {
        flag: open_as(flag, lines) for flag, lines in (("docs", inputs.docs), ("by", inputs.by)) if lines is not None
    }
    references = [open_as("ref", lines) for lines in inputs.references]
    systems = {name: opener.open(system, "text", formats[name]) for name, system in inputs.systems.items()}
    opener.align()

    source_streams = {
        system: opener.streams(opened, f"the source of {system}" if system else "the source")[0]
        for system, opened in sources.items()
    }
    streams = {flag: opener.streams(opened, flag)[0] for flag, opened in single.items()}
    reference_streams = [s for i, opened in enumerate(references) for s in opener.streams(opened, f"references[{i}]")]
    pairs = [pair for name in systems for pair in opener.systems(name, systems[name], name in inputs.named).items()]
    opener.say_how_read()
    original = [name for name, _ in pairs]
    require_distinct(original, [listing.origin for _, listing in pairs])
    names = SystemNames(original, _without_absent(rename, options.absent))
    require_distinct([*names.final, *options.absent], [*original, *options.absent])
    steps = names.resolve_keys(options.steps, "--postprocess", options.absent)
    listings = {
        name: replace(listing, order=opener.order, selection=selection, steps=for_system(steps, name) or ())
        for name, (_, listing) in zip(names.final, pairs, strict=True)
    }
    scores = open_scores(inputs, names, options, listings)
    selection.check_used()
    source_streams = names.resolve_keys(source_streams, "--source", options.absent)
    return OpenInputs(listings, reference_streams, source_streams, streams.get("docs"), scores, streams.get("by"))


def _selection(inputs: Inputs, options: ReadOptions) -> Selection:
    """Without a score file, `--field score=KEY` can only mean the total in a system's file."""
    fields = tuple(("total" if role == "score" and not inputs.scores else role, key) for role, key in options.fields)
    remembered = options.remembered_fields
    if not inputs.scores:
        remembered += tuple(("total", key) for role, key in remembered if role == "score")
    keys = ["score", *(key for role, key in fields if role == "score")]
    metrics = [scores for scores in inputs.scores if scores.is_metric and is_path(scores.content)]
    metric_keys = tuple((realpath(str(scores.content)), key) for scores in metrics for key in (scores.name, *keys))
    return Selection(fields, options.where, remembered, metric_keys, options.totalled)


def _without_absent(rename: Rename | None, absent: Sequence[str]) -> Rename | None:
    """Wrap `rename` so that it also sees the absent systems, after the others, but returns no names for them."""
    return (lambda names: rename([*names, *absent])[: len(names)]) if rename and absent else rename


def _system_formats(
    inputs: Inputs, formats: Mapping[str, str], options: ReadOptions, rename: Rename | None
) -> dict[str, str | None]:
    # A file's several systems have no names until it is read, so renaming comes this early only where it must.
    uses_final_names = formats.keys() - {ALL_SYSTEMS, *inputs.systems, *options.absent}
    names = SystemNames(list(inputs.systems), _without_absent(rename, options.absent) if uses_final_names else None)
    final = names.resolve_keys(formats, "--input-format", options.absent)
    return {name: for_system(final, final_name) for name, final_name in zip(inputs.systems, names.final, strict=True)}
