"""How the systems' files are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nbest.errors import InputError, look_up
from nbest.files.reading import Encodings
from nbest.formats.fields import Pairs, parse_fields, parse_where
from nbest.formats.table import FORMATS
from nbest.loading.duplicates import DUPLICATE_RULES
from nbest.loading.inputs import as_list
from nbest.loading.postprocess.steps import TextStep, parse_steps
from nbest.options import Options, merged_by
from nbest.pool.pool import ALL_SYSTEMS


def _steps_by_system(defaults: Mapping[str, Any], steps: Mapping[str, Any]) -> Mapping[str, Any]:
    return steps if ALL_SYSTEMS in steps else {**defaults, **steps}


def _fields_by_role(defaults: Pairs, fields: Pairs) -> Pairs:
    return (*fields, *(pair for pair in defaults if pair[0] not in dict(fields)))


@dataclass(frozen=True)
class ReadOptions(Options):
    formats: Mapping[str, str] = field(default_factory=dict)
    """The format's name by system, or for ALL_SYSTEMS."""
    steps: Mapping[str, Sequence[TextStep]] = field(default_factory=dict, metadata=merged_by(_steps_by_system))
    """The postprocessing by system, or for ALL_SYSTEMS. A system's own steps replace those for all."""
    nbest_size: int | None = None
    top_k: int | None = None
    encoding: Encodings | None = None
    allow_missing: bool | None = None
    duplicates: str | None = None
    fields: Pairs = ()
    """Pairs of a role and the key of the records that has that role."""
    where: Pairs = ()
    """Pairs of a key and a shell pattern for its values."""
    remembered_fields: Pairs = field(default=(), metadata=merged_by(_fields_by_role))
    """Fields from a model, for the roles that `fields` leaves out. It is no error if no file has them."""
    totalled: tuple[str, ...] = ()
    """The files for which the model expects a `total` column. In these, `score` is read as Sockeye's cost."""
    keep_records: bool = False
    """Whether the corpus shall know the record that each candidate came from."""
    whole_documents: bool = False
    """Whether to refuse a document whose segments do not stand together."""
    paragraph_scores: bool = False
    """Whether several numbers in a row of scores are for the paragraphs of one candidate."""
    absent: tuple[str, ...] = ()
    """Further systems, by their final names, that have no input and are blank in every segment."""

    @classmethod
    def of(
        cls,
        *,
        input_format: str | None = None,
        nbest_size: int | None = None,
        top_k: int | None = None,
        encoding: str | Sequence[str] | None = None,
        postprocess: Sequence[str] = (),
        allow_missing: bool | None = None,
        duplicates: str | None = None,
        field: Sequence[str] | Mapping[str, str] = (),
        where: Sequence[str] | Mapping[str, str] = (),
    ) -> "ReadOptions":
        """From the flags of these names: `input_format` is `[SYSTEM=]FORMAT,...`, and `postprocess` has
        `[SYSTEM=]STEP,...` each, `field` has `ROLE=KEY` each, and `where` has `KEY=PATTERN` each. Or as mappings.
        """
        for name, value in (("nbest_size", nbest_size), ("top_k", top_k)):
            if value is not None and not (hasattr(value, "__index__") and 1 <= value < 1 << 31):
                raise InputError(f"{name} is {value!r}", hint="Give a whole number from 1 to 2,000,000,000.")
        if duplicates:
            look_up(DUPLICATE_RULES, duplicates, "--duplicates rule")
        formats = {}
        for part in input_format.split(",") if input_format else ():
            system, _, name = part.strip().rpartition("=")
            formats[system] = name.lower().replace("opennmt-py", "opennmt")
            look_up(FORMATS, formats[system], "--input-format")
        steps: dict[str, list[TextStep]] = {}
        for entry in as_list(postprocess):
            system, _, names = entry.rpartition("=")
            steps.setdefault(system, []).extend(parse_steps(names))
        records = parse_fields(_entries(field)), parse_where(_entries(where))
        encodings = Encodings.of(encoding) if encoding else None
        return cls(formats, steps, nbest_size, top_k, encodings, allow_missing, duplicates, *records)

    def remembered(self) -> "ReadOptions":
        """These options as defaults for other files, which need not have the same fields."""
        return replace(self, fields=(), remembered_fields=self.fields)

    def for_systems(self, systems: Sequence[str]) -> "ReadOptions":
        """These options without the formats and steps of other systems."""
        kept = {ALL_SYSTEMS, *systems}
        formats = {name: format for name, format in self.formats.items() if name in kept}
        return replace(self, formats=formats, steps={name: steps for name, steps in self.steps.items() if name in kept})


def _entries(argument: object) -> list[str]:
    if not isinstance(argument, Mapping):
        return as_list(argument)
    lists = {key: value if isinstance(value, list) else [value] for key, value in argument.items()}
    return [f"{key}={value}" for key, values in lists.items() for value in values]
