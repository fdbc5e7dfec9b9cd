"""What `combine` tells the user about its options, and about its result once all blocks are done."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from combiner.documents.splitting import suggest_split
from combiner.model.model import Model
from combiner.rescoring.lists import source_at
from combiner.rescoring.options import ChoiceOptions
from combiner.rescoring.rescorer import RescoredBlock
from features.groups.quality import QUALITY
from features.metrics.base import MetricSettings
from features.models.config import FeatureConfig
from features.models.quality.estimates import Estimates
from nbest.errors import counted, listed, log
from nbest.pool.pool import Corpus
from nbest.tokens.paragraphs import count_paragraphs

_DEFAULTS = MetricSettings()
_OFTEN = 0.05
"""The share of segments from which a system's failures are named."""


def warn_of_config(config: FeatureConfig, model: Model | None) -> None:
    """Only a tuned model has weights for a language model, and it finds its own files."""
    tuned = {Path(place).name for place in model.resources.models.locations()} if model else set()
    if unused := [name for place in config.models.locations() if (name := Path(place).name) not in tuned]:
        why = "the model has no weight for it" if model else "there is no --model"
        log.warning(f"{listed(unused)} in --config has no effect, as {why}. Give the config to `combiner tune`.")


def warn_of_options(corpus: Corpus, choice: ChoiceOptions, model: Model | None) -> None:
    if choice.per_document and len(corpus.pool.systems) == 1:
        log.warning("--per-document has no effect on a single system")
    if choice.settings != _DEFAULTS and not choice.mbr:
        log.warning("--tokenize and --lowercase have no effect without --mbr")
    elif choice.settings.tokenize != _DEFAULTS.tokenize and choice.mbr != "bleu":
        log.warning("--tokenize has no effect without --mbr bleu")
    if choice.split is None and not choice.per_document:
        suggest_split(corpus)
    if not model:
        return
    if choice.per_document and model.fusion:
        log.warning("--per-document keeps to one system, so this model's fusion is left out")
    if model.posteriors and model.dev_set.is_start_of(corpus):
        log.warning(
            "this is the model's own dev set. It has learned from these references, so any score will be too high."
        )
    if negated := sorted(corpus.negated_scores - set(model.settings.lower_is_better)):
        log.warning(
            "lower is better for %s here, but higher was better in tuning. "
            "Check --lower-is-better, unless you have negated these scores.",
            listed(negated),
        )


def _with_other_paragraphs(block: RescoredBlock) -> Iterator[str]:
    """Describe each output that has another number of paragraphs than its source."""
    corpus = block.corpus.whole
    for segment, text in enumerate(block.whole_texts if corpus.sources else ()):
        source = source_at(corpus, block.whole_winners[segment])
        if source and (found := count_paragraphs(text)) != (wanted := count_paragraphs(source)):
            yield f"{corpus.name_segment(segment)} has {found}, and its source has {wanted}"


class Tally:
    """Counts wins, failures and broken rules over the blocks."""

    def __init__(self) -> None:
        self.segments = self._failed = self._blank_winners = 0
        self._unit, self._choices = "segment", 0
        self._other_paragraphs: list[str] = []
        self._wins: Counter[int] = Counter()
        self._broken_rules: Counter[str] = Counter()
        self._failures: Counter[tuple[str, str]] = Counter()

    def add(self, block: RescoredBlock) -> None:
        """Wins and rules are counted for each choice. Failures are counted for each text that the user gave."""
        pool, whole = block.corpus.pool, block.corpus.whole.pool
        self._unit = "unit" if block.corpus.pieces else "segment"
        self._choices += pool.n_segments
        self._wins.update(pool.system[block.winners].tolist())
        winners = block.winners[~block.failed]
        self._broken_rules.update({name: int(rows[winners].sum()) for name, rows in block.tiers.breaks_rule.items()})
        self.segments += whole.n_segments
        self._failed += int(block.whole_failed.sum())
        self._blank_winners += int(whole.texts.blank[block.whole_winners[~block.whole_failed]].sum())
        self._other_paragraphs += _with_other_paragraphs(block)
        if whole.succeeded is not None:
            names = whole.systems if len(whole.systems) > 1 else ["the list's first candidate"]
            failed, blank = ~whole.succeeded[whole.firsts], whole.texts.blank[whole.firsts]
            for rows, failure in ((failed & blank, "is blank or absent"), (failed & ~blank, "copies the source")):
                self._failures.update((names[i], failure) for i in np.nonzero(rows)[1])

    def report_systems(self, untuned: Model) -> None:
        """Say what the quality estimates showed of each system."""
        estimates, systems = untuned.posteriors.get(QUALITY), untuned.systems
        if not isinstance(estimates, Estimates) or len(systems) == 1:
            return
        log.info("each system's mean estimate, in standard deviations within a segment, and how often it was chosen:")
        for index, name in sorted(enumerate(systems), key=lambda pair: -estimates.means[pair[1]]):
            mean, share = round(estimates.means[name], 2) + 0.0, self._wins[index] / self._choices
            log.info("  %s  %+.2f  %3.0f%%", name.ljust(max(map(len, systems))), mean, 100 * share)

    def warn(self) -> None:
        total, choices = counted(self.segments, "segment"), counted(self._choices, self._unit)
        for (system, failure), count in sorted(self._failures.items()):
            if count >= _OFTEN * self.segments:
                log.warning(
                    f"{system} {failure} in {count} of {total}, so it is neither chosen there nor counted in the "
                    "consensus"
                )
        for name, count in (+self._broken_rules).items():
            log.warning(
                f"the winner breaks the rule {name} in {count} of {choices}, since no better candidate passes it"
            )
        if differing := self._other_paragraphs:
            hint = "" if "keep.paragraphs" in self._broken_rules else " Give --keep paragraphs."
            texts = counted(len(differing), "text")
            log.warning(f"the output and the source differ in their paragraphs in {texts}: {differing[0]}.{hint}")
        if self._failed:
            log.warning(f"no system has a translation in {self._failed} of {total}, so the output is blank there")
        if blank := self._blank_winners:
            log.warning("%d of %d lines of the output are blank, because an empty candidate won", blank, self.segments)
