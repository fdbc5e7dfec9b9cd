"""Which key of a record plays which role, and which records count: the usual names, `--field` and `--where`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from nbest.errors import InputError, listed, look_up

Pairs = tuple[tuple[str, str], ...]

LISTS = "hypotheses|hyps|translations|outputs|predictions|candidates|samples|nbest|n_best|texts|choices"
_OUTPUT = (
    "hypothesis|hyp|mt|(mt|machine|system|model)_(translation|output|text)|translation|translat(ion|ed)_text|output"
    f"|translated|pred|prediction|candidate|response|completion|generated_text|{LISTS}"
)
_TARGET = "(target|tgt|trg)(_?text|_sentence|_segment)?"

USUAL_KEYS: dict[str, tuple[str, ...]] = {
    "text": (_OUTPUT, _TARGET, "text"),
    "ref": (
        "ref(erence)?(s|_?text|_translation|_?[a-d]|_?[0-9]+)?|human_translation",
        "gold(_text|_translation)?|ground_truth|expected(_output|_translation)",
        _TARGET,
        "translation",
        "text",
    ),
    "source": ("(source|src)(_?text|_sentence|_segment)", "source|src", "original|input", "text"),
    "id": (
        "custom_id",
        "(seg|segment|sent|sentence|line|sample|string)_?(id|no|number)",
        "id",
        "key",
        "idx|index",
        "doc(ument)?_?id",
    ),
    "doc": ("doc(ument)?(_?id|_?name)?",),
    "by": ("domain", "label|category|genre"),
    "system": ("(system|sys)(_?id|_?name)?", "model|engine"),
    "rater": ("(rater|annotator|judge|evaluator|reviewer|worker)(_?id|_?name)?",),
    "score": ("score",),
    "total": ("total",),
    "first_id": (),  # no key, but the number from which a score file counts the segments
}
"""For each role, patterns of plain names. An earlier pattern is preferred."""
LIKE_ID = r"\w*(id|idx|index|key|uid|guid)|(\w+_)?(no|nr|num|number|name|item|source|src|prompt|request)(_text)?"
NO_ID = r"\w*(score|prob|total|rank|tokens|length|time|date|created|seed)\w*"
NO_CHANCE = 4
"""From this many records on, two columns do not have the same values by chance."""

_SYNONYMS = {"reference": "ref", "docs": "doc", "document": "doc", "label": "by", "hypothesis": "text", "src": "source"}
_is_usual = re.compile("|".join(pattern for patterns in USUAL_KEYS.values() for pattern in patterns)).fullmatch


def plain_name(key: str) -> str:
    """`Source Text` and `source-text` are `source_text`."""
    return re.sub(r"[\s_-]+", "_", key.strip().casefold())


def usual_keys(keys: Iterable[str], pattern: str) -> list[str]:
    return [key for key in keys if re.fullmatch(pattern, _without_remark(plain_name(key)))]


def is_document_key(key: str) -> bool:
    return bool(usual_keys([key], USUAL_KEYS["doc"][0]))


def _without_remark(name: str) -> str:
    """`target_(en)` is `target`."""
    return name.partition("(")[0].rstrip("_") if name.endswith(")") else name


def parse_fields(entries: Iterable[str]) -> Pairs:
    pairs = [(role.lower(), key) for role, key in _pairs(entries, "--field", "ROLE=KEY, such as text=target")]
    pairs = [(_SYNONYMS.get(role, role), key) for role, key in pairs]
    for role, key in pairs:
        look_up(USUAL_KEYS, role, "--field role")
        if role == "first_id" and not (key.isascii() and key.isdigit() and len(key) < 10):
            raise InputError(f"cannot read --field first_id={key}", hint="Give a number, such as 0 or 1.")
    return tuple(dict.fromkeys(pairs))


def parse_where(entries: Iterable[str]) -> Pairs:
    return _pairs(entries, "--where", "KEY=PATTERN, such as 'doc_id=en-is*'")


def _pairs(entries: Iterable[str], flag: str, form: str) -> Pairs:
    pairs = []
    for entry in entries:
        name, equals, value = str(entry).partition("=")
        if not (name.strip() and equals):
            raise InputError(f"cannot read {flag} {entry!r}", hint=f"Write {form}.")
        pairs.append((name.strip(), value))
    return tuple(pairs)


@dataclass(frozen=True)
class Selection:
    """The values of `--field` and `--where` for one data set. It records which of them matched a file."""

    fields: Pairs = ()
    where: Pairs = ()
    remembered: Pairs = ()
    """A model's fields, which hold for the roles that `fields` leaves out, and which no file need have."""
    metric_keys: Pairs = ()
    """Pairs of a real path and a key that may hold an imported metric, and so must not become a feature."""
    totalled: tuple[str, ...] = ()
    """As in ReadOptions."""
    used: set[tuple[str, str]] = field(default_factory=set)
    """The pairs of a role, or "where", and a key that have matched."""
    seen: dict[str, None] = field(default_factory=dict)
    """The keys of all files, for a message."""
    distinct_ids: set[str] = field(default_factory=set)
    """The numbers that one file spells in several ways, such as `1` and `1.0`. Each spelling is then an id."""

    @property
    def all_fields(self) -> Pairs:
        return (*self.fields, *self.remembered)

    @property
    def is_by_position(self) -> bool:
        """`--field id=` says that no usual name is an id. It is about these files, so a model's does not count."""
        return ("id", "") in self.fields

    @property
    def first_id(self) -> int | None:
        """`--field first_id=N`, which is about these files too."""
        return next((int(number) for role, number in self.fields if role == "first_id"), None)

    def named(self, role: str) -> list[str]:
        stated = [key for its_role, key in self.fields if its_role == role]
        return stated or [key for its_role, key in self.remembered if its_role == role]

    def numbers_columns(self, role: str) -> bool:
        """Whether a table without a header can serve in this role."""
        return any(key.isdigit() for key in self.named(role) or (self.named("text") if role == "ref" else []))

    def count_known(self, cells: Sequence[str]) -> int:
        """How many of these cells are names that a header might have."""
        named = {plain_name(key) for _, key in self.all_fields if not key.isdigit()}
        return sum(name in named or bool(_is_usual(_without_remark(name))) for name in {*map(plain_name, cells)} - {""})

    def check_used(self) -> None:
        """Refuse a flag that matched no file. Call this once all files are open."""
        flags = {(role, key): f"--field {role}={key}" for role, key in self.fields}
        flags |= {("where", key): f"--where {key}={pattern}" for key, pattern in self.where}
        for (role, key), flag in flags.items():
            if (role, key) not in self.used:
                hint = f"The records have: {listed(self.seen, 30)}."
                if role == "first_id":
                    raise InputError(f"{flag} has no effect", hint="It is for a score file that numbers the segments.")
                hint = hint if self.seen else "No input is JSON Lines, or a table with such a header."
                raise InputError(f"{flag} has no effect, as no file that it is for has {key!r}", hint=hint)
