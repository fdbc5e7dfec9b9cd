"""Opening all the inputs of a data set, under the systems' final names."""

from collections.abc import Sequence
from dataclasses import dataclass

from nbest.formats.scores import ScoreRows
from nbest.loading.candidates import Listing
from nbest.loading.inputs import Inputs
from nbest.loading.lines import LineStream
from nbest.loading.naming import Rename, SystemNames, require_distinct
from nbest.loading.opening import Opener
from nbest.loading.options import ReadOptions
from nbest.loading.postprocess import TextStep
from nbest.loading.scores import open_scores
from nbest.pool.pool import ALL_SYSTEMS


@dataclass(frozen=True)
class OpenInputs:
    """The inputs as they are in their files, by the systems' final names: nothing is sorted, filtered or checked."""

    systems: dict[str, Listing]
    references: list[LineStream]
    sources: dict[str, LineStream]
    documents: LineStream | None
    steps: dict[str, Sequence[TextStep]]
    scores: dict[str, list[ScoreRows]]

    def steps_of(self, system: str) -> Sequence[TextStep]:
        return self.steps.get(system, self.steps.get(ALL_SYSTEMS, []))


def open_listings(inputs: Inputs, options: ReadOptions, jobs: int | None, rename: Rename | None = None) -> OpenInputs:
    if options.encoding:
        options.encoding.check(inputs.paths())
    # The first marked-up file fixes the order of segments, and the source is the likeliest to have them all.
    opener = Opener(options, jobs)
    sources = {system: opener.source(given, system) for system, given in inputs.sources.items()}
    documents = None if inputs.docs is None else opener.documents(inputs.docs)
    references = [stream for index, given in enumerate(inputs.references) for stream in opener.references(given, index)]
    listings = _open_systems(opener, inputs, options, rename)
    names = SystemNames(list(listings), rename)
    return OpenInputs(
        dict(zip(names.final, listings.values(), strict=True)),
        references,
        names.resolve_keys(sources, "--source"),
        documents,
        names.resolve_keys(options.steps, "--postprocess"),
        open_scores(inputs, names, options.encoding),
    )


def _open_systems(opener: Opener, inputs: Inputs, options: ReadOptions, rename: Rename | None) -> dict[str, Listing]:
    # A marked-up file's systems have no names until it is read, so renaming comes this early only where it must.
    uses_final_names = options.formats.keys() - {ALL_SYSTEMS, *inputs.systems}
    names = SystemNames(list(inputs.systems), rename if uses_final_names else None)
    formats = names.resolve_keys(options.formats, "--input-format")
    listings: list[tuple[str, Listing]] = []
    for (name, given), final in zip(inputs.systems.items(), names.final, strict=True):
        format_name = formats.get(final, formats.get(ALL_SYSTEMS))
        listings += opener.systems(name, given, name in inputs.named, format_name).items()
    require_distinct([name for name, _ in listings], [listing.origin for _, listing in listings])
    return dict(listings)
