"""What `combine` sets up once, and what it does with each input."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from combiner.documents.splitting import split_blocks
from combiner.model.model import Model
from combiner.model.weights import Weights
from combiner.rescoring.notices import Tally, warn_of_config, warn_of_options
from combiner.rescoring.options import ChoiceOptions
from combiner.rescoring.reading import read_for_model, without_absent
from combiner.rescoring.rescorer import RescoredBlock, Rescorer
from combiner.rescoring.untuned import untuned_model
from combiner.rules.tiers import mark_failures
from features.groups.base import CustomFeature
from features.models.config import FeatureConfig, read_config
from features.scorers import ScorerOptions
from features.scorers.mbr import add_scores_and_mbr, check_utility
from nbest.compute.progress import progress
from nbest.errors import InputError, log
from nbest.files.reading import FilePath
from nbest.loading import Inputs, ReadOptions, iter_corpus, load_corpus
from nbest.pool.pool import Corpus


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
            raise InputError("both --model and --weights are given", hint="Give one of them.")
        self.model = model if model is None or isinstance(model, Model) else Model.load(model)
        self.config, self._weights, self._custom, self._jobs = read_config(config), weights, custom or {}, jobs
        self._scoring = ScorerOptions.of(scorer=scorer)
        self._scorers = self._scoring.open(device, jobs)
        self._make_rescorer = partial(Rescorer, custom=self._custom, device=device, jobs=jobs)
        self._rescorer = None if self.model is None else self._make_rescorer(self.model)
        warn_of_config(self.config, self.model)
        if device != "auto" and not (self.model or self._scoring.specs):
            log.warning("--device has no effect without --model or --scorer")

    def files(self) -> list[FilePath]:
        """The files of the model's resources, the config's and the scorers, which no output must replace."""
        return [*(self.model.files() if self.model else []), *self.config.models.locations(), *self._scoring.paths()]

    def complete(self, choice: ChoiceOptions) -> ChoiceOptions:
        """These options, with each unset one as the model has it."""
        return choice.over(ChoiceOptions(split=self.model.split)) if self.model else choice

    def blocks(self, inputs: Inputs, reading: ReadOptions, choice: ChoiceOptions) -> Iterator[RescoredBlock]:
        """Rescore the input block by block, so that memory does not grow with the number of segments."""
        if choice.mbr and self.model:
            raise InputError(
                "both --model and --mbr are given", hint="Leave out --mbr, or tune with --features auto,mbr-chrf."
            )
        scorers, inputs = self._scorers.directed(self.config.complete(inputs))
        check_utility(scorers, choice.mbr)
        if self.model:
            scorers = scorers.for_model(self.model.scorers, inputs)
        choice = self.complete(choice)
        reading = replace(reading, paragraph_scores=bool(choice.split))
        has_scores = bool(inputs.scores or scorers.by_name or choice.mbr)
        if inputs.docs is not None and not (self.model or has_scores or choice.per_document):
            log.warning("--docs has no effect without --model, --scores or --per-document")
        if choice.per_document:
            reading = replace(reading, whole_documents=True)
        unscored = self._read(*without_absent(inputs, reading), has_scores)
        if choice.split:
            unscored = split_blocks(unscored, choice.split, exact_source=bool(scorers.by_name or choice.rules))
        corpora: Iterator[Corpus] = (add_scores_and_mbr(c, scorers, choice.mbr, choice.settings) for c in unscored)
        rescorer, tally = self._rescorer, Tally()
        # A progress bar would hide those of the scorers, which take far longer.
        with nullcontext(lambda status: None) if scorers.by_name else progress("Combining") as advance:
            if rescorer is None:
                untuned, corpora = untuned_model(corpora, self._weights, self._custom, choice.mbr)
                rescorer = self._make_rescorer(untuned.model_copy(update={"scorers": scorers.stored()}))
            for corpus in corpora:
                if not corpus.first_segment:
                    warn_of_options(corpus, choice, self.model)
                block = rescorer.rescore(corpus, choice.rules, bool(choice.per_document))
                tally.add(block)
                advance(status=f"{tally.segments:,} segments")
                yield block
        if self.model is None:
            tally.report_systems(rescorer.model)
        tally.warn()

    def _read(self, inputs: Inputs, reading: ReadOptions, counts_repeats: bool) -> Iterator[Corpus]:
        if self.model:
            return read_for_model(self.model, inputs, reading, self._jobs)
        # With estimates or --mbr, a sample votes each time that it was drawn. Given weights may prefer another
        # derivation of a text, and may name a sparse feature that fires late, so they need the whole input at once.
        weighted = self._weights is not None
        reading = reading.over(ReadOptions(duplicates="keep" if weighted or counts_repeats else None))
        blocks = [load_corpus(inputs, reading, self._jobs)] if weighted else iter_corpus(inputs, reading, self._jobs)
        return map(mark_failures, blocks)
