"""The scorers that a user names with `--scorer`, and their use as features and as metrics."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from features.metrics import METRICS, MetricOptions
from features.metrics.base import MetricSettings
from features.scorers.base import Scorer
from features.scorers.kinds import KINDS
from features.scorers.kinds.command import Command
from features.scorers.metric import ScorerMetric
from nbest.compute.arrays import Floats
from nbest.errors import InputError, listed, log, look_up
from nbest.loading.checks.directions import check_directions
from nbest.loading.inputs import Inputs, as_list, named_pairs
from nbest.loading.naming import exists
from nbest.pool.pool import Corpus

MBR = "mbr"
"""The score that `--mbr` adds to a pool."""
_LOWER = "|lower-is-better"


@dataclass(frozen=True)
class ScorerOptions:
    specs: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By name, the kind and what follows its colon."""

    @classmethod
    def of(cls, *, scorer: str | Sequence[str] | Mapping[str, str] | None = None) -> "ScorerOptions":
        """`scorer` is `NAME=SPEC` each, or specs by name."""
        specs: dict[str, tuple[str, str]] = {}
        for name, spec in named_pairs(scorer):
            kind, _, location = str(spec).partition(":")
            if not re.fullmatch(r"\w[\w.-]*", str(name)) or not location.strip():
                hint = f"Write NAME=KIND:MODEL, such as qe=comet:Unbabel/wmt22-cometkiwi-da. Kinds: {listed(KINDS)}."
                raise InputError(f"cannot read --scorer {f'{name}={spec}'.rstrip('=')!r}", hint=hint)
            look_up(KINDS, kind, "kind of scorer")
            if name in {*specs, *METRICS, MBR}:
                raise InputError(f"the name {name} is taken", hint="Give the scorer another name.")
            specs[name] = kind, location
        return cls(specs)

    def as_metrics(
        self, inputs: Inputs, metrics: MetricOptions, device: str, jobs: int | None
    ) -> tuple["Scorers", Inputs, MetricOptions]:
        """For a command that only measures: the scorers, the inputs to read, and options that know them as metrics."""
        scorers, inputs = self.open(device, jobs).directed(inputs)
        return scorers, inputs, scorers.as_metrics(metrics)[1]

    def paths(self) -> list[str]:
        """What the specs may name that no output must replace: a program, its script, a prompt, or a model."""
        paths = [str(path) for kind, location in self.specs.values() for path in KINDS[kind].paths(location)]
        return list(filter(exists, paths))

    def open(self, device: str = "auto", jobs: int | None = None) -> "Scorers":
        """Loads nothing yet. Two names of one spec share a model."""
        by_name = {spec: KINDS[spec[0]](spec[1], device, jobs) for spec in self.specs.values()}
        return Scorers({name: by_name[spec] for name, spec in self.specs.items()}, jobs)


@dataclass(frozen=True)
class Scorers:
    """Methods that return `Scorers` give a view, which shares the loaded models."""

    by_name: Mapping[str, Scorer] = field(default_factory=dict)
    jobs: int | None = None
    lower: frozenset[str] = frozenset()
    """The names for which the user says that lower is better."""

    def directed(self, inputs: Inputs) -> tuple["Scorers", Inputs]:
        """Take these scorers' names out of `--lower-is-better`, before the inputs are read."""
        if clashes := self.by_name.keys() & {scores.name for scores in inputs.scores}:
            raise InputError(
                f"{min(clashes)} names both a scorer and imported scores", hint="Give them different names."
            )
        lower = inputs.lower_is_better.intersection(self.by_name)
        return replace(self, lower=self.lower | lower), replace(inputs, lower_is_better=inputs.lower_is_better - lower)

    def sign(self, name: str) -> int:
        return 1 if self.by_name[name].higher_is_better and name not in self.lower else -1

    def as_metrics(self, options: MetricOptions, *, features: bool = False) -> tuple["Scorers", MetricOptions]:
        """The scorers that are left as features, and the options with the others as metrics.

        A command without `features` has no use for any that are left, and refuses them.
        """
        asked = [name for name in as_list(options.metric) if name in list(self.by_name)]
        rest = replace(self, by_name={name: scorer for name, scorer in self.by_name.items() if name not in asked})
        if rest.by_name and not features:
            name = next(iter(rest.by_name))
            raise InputError(f"the scorer {name} is not used", hint=f"Add --metric {name}.")
        measuring = replace(self, by_name={name: self.by_name[name] for name in asked})
        measuring.warn_if_they_chose(rest.stored())
        settings = MetricSettings.of(options.tokenize, options.lowercase)
        return rest, options.with_metrics(
            ScorerMetric(settings, name, self.sign(name) > 0, self.by_name[name], spec)
            for name, spec in measuring.stored().items()
        )

    def stored(self) -> dict[str, str]:
        """What a model keeps of each scorer: enough to ask for it again, and nothing that could be run."""
        return {name: scorer.spec + (_LOWER if name in self.lower else "") for name, scorer in self.by_name.items()}

    def needed_by(self, features: Collection[str]) -> dict[str, str]:
        """The entries of `stored` for the scorers that give any of a model's features."""
        return {
            name: entry
            for name, entry in self.stored().items()
            if any(feature.startswith((f"score[{name}]", f"score[{name}.")) for feature in features)
        }

    def for_model(self, stored: Mapping[str, str], inputs: Inputs) -> "Scorers":
        """These scorers, in the model's directions. Scores from files may stand in for one that the model needs."""
        for name in sorted(self.by_name.keys() - stored.keys()):
            log.warning(f"the model does not use the scorer {name}, so it is not run")
        for name, entry in stored.items():
            spec = entry.removesuffix(_LOWER)
            if name in self.by_name and (new_spec := self.by_name[name].spec) != spec:
                log.warning(f"the model was tuned with {name}={spec}, not {new_spec}. Its weight may not fit.")
            elif name not in self.by_name and name not in {scores.name for scores in inputs.scores}:
                hint = "command:COMMAND" if spec.startswith("command:") else spec
                raise InputError(
                    f"the model needs the scorer {name}", hint=f"Give --scorer {name}={hint}, as in tuning."
                )
        lower = self.lower | {name for name, entry in stored.items() if entry.endswith(_LOWER)}
        return replace(
            self, by_name={name: scorer for name, scorer in self.by_name.items() if name in stored}, lower=lower
        )

    def warn_if_they_chose(self, choosers: Mapping[str, str]) -> None:
        """Warn if a scorer that serves as a metric also chose the output. `choosers` is as `stored` returns it."""
        specs = {entry.removesuffix(_LOWER) for entry in choosers.values()}
        for name, scorer in self.by_name.items():
            if scorer.spec in specs:
                log.warning(
                    f"the metric {name} is the scorer that chooses the output, so it will overrate the gain. "
                    "Judge with another metric too."
                )

    def add_scores(self, corpus: Corpus) -> Corpus:
        """The corpus with each scorer's columns in `pool.scores`."""
        return self.with_scores(corpus, self.columns(corpus, self.by_name))

    def columns(self, corpus: Corpus, names: Iterable[str]) -> dict[str, Floats]:
        """(candidates,) each: the scores of the named scorers, turned so that higher is better."""
        return {
            name + suffix: self.sign(name) * values
            for name in names
            for suffix, values in self.by_name[name].features(corpus).items()
        }

    def with_scores(self, corpus: Corpus, added: Mapping[str, Floats]) -> Corpus:
        """The corpus with more scores. A command does not declare its direction, so that is checked."""
        if clashes := added.keys() & corpus.pool.scores.keys():
            raise InputError(f"two scores are named {min(clashes)}", hint="Give the one from --scores another name.")
        scores = dict(sorted({**corpus.pool.scores, **added}.items()))
        if added:
            negated = frozenset(name for name in self.by_name if self.sign(name) < 0)
            corpus = replace(corpus, pool=replace(corpus.pool, scores=scores), negated_scorers=negated)
        if not corpus.first_segment and any(isinstance(scorer, Command) for scorer in self.by_name.values()):
            check_directions(replace(corpus, negated_scores=corpus.negated_scores | self.lower))
        return corpus
