"""How the systems' files are read."""

from collections.abc import Sequence
from dataclasses import dataclass

from nbest.errors import InputError, look_up
from nbest.formats.table import FORMATS
from nbest.loading.duplicates import DUPLICATE_RULES
from nbest.loading.inputs import as_list
from nbest.loading.postprocess import Step, parse_steps
from nbest.pool.pool import ALL_SYSTEMS


@dataclass(frozen=True)
class ReadOptions:
    """How systems are read. Each field is the command's flag of the same name."""

    input_format: str | None = None
    """`[SYSTEM=]FORMAT,...`"""
    nbest_size: int | None = None
    top_k: int | None = None
    encoding: str | None = None
    postprocess: Sequence[str] = ()
    """`[SYSTEM=]STEP,...` each. A system's own steps replace those for all."""
    allow_missing: bool = False
    duplicates: str = "best"

    def __post_init__(self) -> None:
        object.__setattr__(self, "postprocess", tuple(as_list(self.postprocess)))
        for name, value in (("nbest_size", self.nbest_size), ("top_k", self.top_k)):
            if value is not None and not (hasattr(value, "__index__") and 1 <= value < 1 << 31):
                raise InputError(f"{name} is {value!r}", cure="Give a whole number from 1 to two thousand million.")
        look_up(DUPLICATE_RULES, self.duplicates, "--duplicates rule")
        self.formats()
        self.steps()

    def formats(self) -> dict[str, str]:
        """The format's name by system, or for ALL_SYSTEMS."""
        formats = {}
        for part in self.input_format.split(",") if self.input_format else ():
            system, _, name = part.strip().rpartition("=")
            formats[system] = name.lower().replace("opennmt-py", "opennmt")
            look_up(FORMATS, formats[system], "--input-format")
        return formats

    def postprocess_over(self, defaults: Sequence[str]) -> list[str]:
        """This postprocessing, and the defaults for the systems of which it says nothing."""
        named = self.steps()
        kept = [] if ALL_SYSTEMS in named else [entry for entry in defaults if entry.rpartition("=")[0] not in named]
        return [*kept, *self.postprocess]

    def steps(self) -> dict[str, list[Step]]:
        """The postprocessing by system, or for ALL_SYSTEMS."""
        steps: dict[str, list[Step]] = {}
        for given in self.postprocess:
            system, _, names = given.rpartition("=")
            steps.setdefault(system, []).extend(parse_steps(names))
        return steps
