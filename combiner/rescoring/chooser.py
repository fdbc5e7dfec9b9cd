"""What `combine` sets up once, and what it does with each input."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from combiner.model.matching import match_name, match_systems
from combiner.model.model import Model
from combiner.model.weights import Weights
from combiner.rescoring.options import ChoiceOptions
from combiner.rescoring.rescorer import RescoredBlock, Rescorer
from combiner.rescoring.untuned import report_systems, untuned_model
from combiner.rules.outages import blanks, without_outages
from features.groups.base import CustomFeature
from features.metrics.base import MetricSettings
from features.models.config import FeatureConfig, read_config
from features.scorers import ScorerOptions
from features.scorers.mbr import add_scores_and_mbr, check_utility
from nbest.compute.progress import progress
from nbest.errors import InputError, counted, listed, log
from nbest.files.reading import FilePath
from nbest.loading import Inputs, ReadOptions, iter_corpus, load_corpus
from nbest.loading.inputs import is_path
from nbest.pool.pool import TOTAL, Corpus

_USUAL = MetricSettings()
_OFTEN = 0.05
"""The share of segments from which a system's failures are named."""


class Chooser:
    """Holds a model and what it has loaded. Several threads may use it at once."""

    def __init__(
        self,
        model: Model | FilePath | None = None,
        *,
        config: FilePath | FeatureConfig | None = None,
        custom: Mapping[str, CustomFeature] | None = None,
        weights: Weights | None = None,
        scorer: str | Sequence[str] | Mapping[str, str] | None = None,
        jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        if model is not None and weights is not None:
            raise InputError("both --model and --weights are given", cure="Give one of them.")
        self.model = model if model is None or isinstance(model, Model) else Model.load(model)
        self.config, self._weights, self._custom, self._jobs = read_config(config), weights, custom or {}, jobs
        self._scorers = ScorerOptions.of(scorer=scorer).open(device, jobs)
        self._make_rescorer = partial(Rescorer, custom=self._custom, device=device, jobs=jobs)
        self._rescorer = None if self.model is None else self._make_rescorer(self.model)

    def blocks(self, inputs: Inputs, reading: ReadOptions, choice: ChoiceOptions) -> Iterator[RescoredBlock]:
        """Block by block, so that memory does not grow with the number of segments."""
        if choice.mbr and self.model:
            raise InputError(
                "both --model and --mbr are given", cure="Leave out --mbr, or tune with --features auto,mbr-chrf."
            )
        scorers, inputs = self._scorers.directed(self.config.complete(inputs))
        check_utility(scorers, choice.mbr)
        if self.model:
            scorers = scorers.for_model(self.model.scorers, inputs)
        read = self._read(inputs, reading, bool(inputs.scores or scorers.by_name or choice.mbr))
        corpora: Iterator[Corpus] = (
            add_scores_and_mbr(without_outages(own), scorers, choice.mbr, choice.settings) for own in read
        )
        rescorer, tally = self._rescorer, _Tally()
        # A bar would hide those of the scorers, which take far longer.
        with nullcontext(lambda status: None) if scorers.by_name else progress("Combining") as advance:
            if rescorer is None:
                untuned, corpora = untuned_model(corpora, self._weights, self._custom, choice.mbr)
                rescorer = self._make_rescorer(untuned.model_copy(update={"scorers": scorers.stored()}))
            for corpus in corpora:
                if not corpus.first_segment:
                    self._check(corpus, choice)
                block = rescorer.rescore(corpus, choice.rules, choice.per_document)
                tally.add(block)
                advance(status=f"{tally.segments:,} segments")
                yield block
        if self.model is None:
            report_systems(rescorer.model, tally.wins)
        tally.warn()

    def _read(self, inputs: Inputs, reading: ReadOptions, counts_repeats: bool) -> Iterator[Corpus]:
        failed = tuple(name for name, given in inputs.systems.items() if given is None)
        if reading.allow_missing and 0 < len(failed) < len(inputs.systems):
            inputs = replace(inputs, systems={name: own for name, own in inputs.systems.items() if own is not None})
            reading = replace(reading, absent=failed)
        if model := self.model:
            inputs = inputs.with_lower_is_better(model.settings.lower_is_better)
            reading = replace(reading, totalled=_totalled(inputs, model))
            if reading.allow_missing:
                reading = replace(reading, absent=_absent(list(inputs.systems), model.systems))
            rename = partial(match_systems, tuned=model.systems)
            return iter_corpus(inputs, model.read_options(reading), self._jobs, rename)
        if self._weights is not None:
            # Given weights may prefer another derivation of a text, and may name a sparse feature that fires late.
            return iter([load_corpus(inputs, reading.over(ReadOptions(duplicates="keep")), self._jobs)])
        # With estimates or --mbr, a sample votes each time that it was drawn.
        return iter_corpus(inputs, reading.over(ReadOptions(duplicates="keep" if counts_repeats else None)), self._jobs)

    def _check(self, corpus: Corpus, choice: ChoiceOptions) -> None:
        if choice.per_document and len(corpus.pool.systems) == 1:
            log.warning("--per-document has no effect on a single system")
        if choice.settings != _USUAL and not choice.mbr:
            log.warning("--tokenize and --lowercase have no effect without --mbr")
        elif choice.settings.tokenize != _USUAL.tokenize and choice.mbr != "bleu":
            log.warning("--tokenize has no effect without --mbr bleu")
        if not (model := self.model):
            return
        if choice.per_document and model.fusion:
            log.warning("--per-document keeps to one system, so this model's fusion is left out")
        if model.posteriors and model.dev_set.is_start_of(corpus):
            log.warning("this is the model's own dev set. It knows the answers, so any score will be too high.")
        if turned := sorted(corpus.negated_scores - set(model.settings.lower_is_better)):
            log.warning(
                "lower is better for %s here, but not in tuning. That is right only if those files were negated.",
                listed(turned),
            )


def _absent(given: Sequence[str], tuned: Sequence[str]) -> tuple[str, ...]:
    """The model's systems that are not given, provided that every given name is one of the others."""
    matches = {match_name(name, tuned) for name in given}
    return () if None in matches else tuple(name for name in tuned if name not in matches)


def _totalled(inputs: Inputs, model: Model) -> tuple[str, ...]:
    if any(role in ("total", "score") for role, _ in model.reading.options().fields):
        return ()
    with_total = {column.system for column in model.columns if column.name == TOTAL}
    with_total -= {column.system for column in model.columns if column.name in ("score", "scores")}
    return tuple(
        str(given)
        for name, given in inputs.systems.items()
        if is_path(given) and with_total and match_name(name, model.systems) in {*with_total, None}
    )


class _Tally:
    """What the user should hear of once all blocks are done."""

    def __init__(self) -> None:
        self.segments = self._blank_winners = 0
        self.wins: Counter[int] = Counter()
        self._unkept: Counter[str] = Counter()
        self._failures: Counter[tuple[str, str]] = Counter()

    def add(self, block: RescoredBlock) -> None:
        pool = block.corpus.pool
        self.segments += pool.n_segments
        self._blank_winners += int(blanks(pool.texts.take(block.winners)).sum())
        self.wins.update(pool.system[block.winners].tolist())
        self._unkept.update(block.unkept)
        for name, failure in (("blank", "is blank or absent"), ("copied", "copies the source")):
            if bar := block.bars.get(name):
                for index in np.nonzero(bar.flags[pool.firsts])[1]:
                    self._failures[pool.systems[index], failure] += 1

    def warn(self) -> None:
        all_of = counted(self.segments, "segment")
        for (system, failure), count in sorted(self._failures.items()):
            if count >= _OFTEN * self.segments:
                log.warning(f"{system} {failure} in {count} of {all_of}, where it neither wins nor votes")
        for name, count in (+self._unkept).items():
            log.warning(
                f"the winner breaks the rule {name} in {count} of {all_of}, since no better candidate passes it"
            )
        if self._blank_winners:
            blank, segments = self._blank_winners, self.segments
            log.warning("%d of %d lines of the output are blank, because an empty candidate won", blank, segments)
