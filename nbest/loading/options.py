"""How the systems' files are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from nbest.errors import InputError, look_up
from nbest.files.reading import Encodings
from nbest.formats.fields import Pairs, parse_fields, parse_where
from nbest.formats.table import FORMATS
from nbest.loading.duplicates import DUPLICATE_RULES
from nbest.loading.inputs import as_list
from nbest.loading.postprocess.steps import TextStep, parse_steps
from nbest.pool.pool import ALL_SYSTEMS


@dataclass(frozen=True)
class ReadOptions:
    formats: Mapping[str, str] = field(default_factory=dict)
    """The format's name by system, or for ALL_SYSTEMS."""
    steps: Mapping[str, Sequence[TextStep]] = field(default_factory=dict)
    """The postprocessing by system, or for ALL_SYSTEMS. A system's own steps replace those for all."""
    nbest_size: int | None = None
    top_k: int | None = None
    encoding: Encodings | None = None
    allow_missing: bool = False
    duplicates: str | None = None
    fields: Pairs = ()
    """Each a role, and a key of the records that plays it."""
    where: Pairs = ()
    """Each a key, and a shell pattern for its values."""
    remembered_fields: Pairs = ()
    """A model's. Unlike `fields`, no file need have them."""
    totalled: tuple[str, ...] = ()
    """The files of which a model needs a `total` and no `score`. There, a `translation`'s `score` is Sockeye's cost."""
    keep_records: bool = False
    """Whether the corpus shall know the record that each candidate came from."""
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
        allow_missing: bool = False,
        duplicates: str | None = None,
        field: Sequence[str] | Mapping[str, str] = (),
        where: Sequence[str] | Mapping[str, str] = (),
    ) -> "ReadOptions":
        """From the flags of these names: `input_format` is `[SYSTEM=]FORMAT,...`, and `postprocess` has
        `[SYSTEM=]STEP,...` each, `field` has `ROLE=KEY` each, and `where` has `KEY=PATTERN` each. Or as mappings.
        """
        for name, value in (("nbest_size", nbest_size), ("top_k", top_k)):
            if value is not None and not (hasattr(value, "__index__") and 1 <= value < 1 << 31):
                raise InputError(f"{name} is {value!r}", cure="Give a whole number from 1 to two thousand million.")
        if duplicates:
            look_up(DUPLICATE_RULES, duplicates, "--duplicates rule")
        formats = {}
        for part in input_format.split(",") if input_format else ():
            system, _, name = part.strip().rpartition("=")
            formats[system] = name.lower().replace("opennmt-py", "opennmt")
            look_up(FORMATS, formats[system], "--input-format")
        steps: dict[str, list[TextStep]] = {}
        for given in as_list(postprocess):
            system, _, names = given.rpartition("=")
            steps.setdefault(system, []).extend(parse_steps(names))
        records = parse_fields(_entries(field)), parse_where(_entries(where))
        return cls(formats, steps, nbest_size, top_k, Encodings.of(encoding), allow_missing, duplicates, *records)

    def over(self, defaults: "ReadOptions") -> "ReadOptions":
        """These options, with the defaults wherever they say nothing."""
        return replace(
            self,
            formats=self.formats or defaults.formats,
            steps=self.steps if ALL_SYSTEMS in self.steps else {**defaults.steps, **self.steps},
            nbest_size=self.nbest_size or defaults.nbest_size,
            top_k=self.top_k or defaults.top_k,
            duplicates=self.duplicates or defaults.duplicates,
            remembered_fields=defaults.fields,
        )


def _entries(given: object) -> list[str]:
    if isinstance(given, Mapping):
        return [f"{key}={each}" for key, own in given.items() for each in (own if isinstance(own, list) else [own])]
    return as_list(given)
