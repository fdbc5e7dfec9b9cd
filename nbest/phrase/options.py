"""The translation options of some sentences: what each table offers for each span of the source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nbest.compute.arrays import Floats, Ints, group_of, offsets_of, take_groups, take_spans
from nbest.phrase.model import PhraseModel
from nbest.phrase.table import CONDITIONALS, N_SCORES, NO_PHRASE
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokens

MISSING_PENALTY = 2.0
"""A table that lacks a pair gives it the mean log-probability of the tables that have it, less this.

On held-out dev sentences that is 0.6 BLEU better than a fixed log-probability of -10.
"""
_MULTIPLIERS = np.random.default_rng(0).integers(1 << 62, size=257) * 2 + 1
"""For hashing rows of numbers."""


class SourceText(NamedTuple):
    """Some sentences in one scheme."""

    tokens: list[str]
    word_offsets: Ints
    """(words + 1,) into the tokens."""
    offsets: Ints
    """(sentences + 1,) into the tokens."""

    @classmethod
    def of(cls, lines: Sequence[Sequence[str]]) -> "SourceText":
        words = [word.split() for line in lines for word in line]
        word_offsets = offsets_of([len(tokens) for tokens in words])
        tokens = [token for tokens in words for token in tokens]
        return cls(tokens, word_offsets, word_offsets[offsets_of([len(line) for line in lines])])

    def look_up(self, model: PhraseModel, longest: int) -> Ints:
        """(tokens, longest) each span's source phrase in the model's table, or NO_PHRASE if it has no translation."""
        room = self.offsets[1:][group_of(self.offsets)] - np.arange(len(self.tokens))
        table = model.table
        phrases = table.look_up(model.source_vocabulary.ids(Texts.of(self.tokens)), room, longest)
        return np.where(table.offsets[phrases + 1] > table.offsets[phrases], phrases, NO_PHRASE)


@dataclass(frozen=True, eq=False)
class TranslationOptions:
    """Spans that have the same source phrase in every table form a group, and share its options."""

    span_groups: Ints
    """(source tokens, longest phrase) the group of each start and length, or -1."""
    group: Ints
    """(options,) ascending."""
    targets: Tokens
    scores: Floats
    """(options, scores) the first table's scores, then the conditional probabilities of each further table."""
    is_unknown: Floats
    orientations: Floats
    """(options, 6)"""


def find_phrases(models: Sequence[PhraseModel], texts: Sequence[SourceText]) -> Ints:
    """(tokens, longest, models) source phrases for the spans of the first text, which is the one that is covered.

    A model that reads another text has phrases only for the spans that begin and end where a word does.
    """
    covered, longest = texts[0], max(model.table.longest for model in models)
    phrases = np.full((len(covered.tokens), longest, len(models)), NO_PHRASE, np.int32)
    for index, (model, text) in enumerate(zip(models, texts, strict=True)):
        in_text = text.look_up(model, longest)
        if text is covered:
            phrases[:, :, index] = in_text
            continue
        for n_words in range(1, longest + 1):
            starts = [side.word_offsets[:-n_words] for side in (covered, text)]
            lengths = [side.word_offsets[n_words:] - side.word_offsets[:-n_words] for side in (covered, text)]
            fits = (np.minimum(*lengths) > 0) & (np.maximum(*lengths) <= longest)
            phrases[starts[0][fits], lengths[0][fits] - 1, index] = in_text[starts[1][fits], lengths[1][fits] - 1]
    return phrases


def collect_options(
    models: Sequence[PhraseModel], target_ids: Sequence[Ints], phrases: Ints, unknown: Ints, copies: Tokens
) -> TranslationOptions:
    """`target_ids` maps each model's target words to common ones. The tokens `unknown` are translated by `copies`."""
    known = (phrases != NO_PHRASE).any(axis=2)
    hashes = phrases[known] @ _MULTIPLIERS[: len(models)]
    _, examples, groups = np.unique(hashes, return_index=True, return_inverse=True)
    span_groups = np.full(known.shape, -1, np.int32)
    span_groups[known] = groups
    span_groups[unknown, 0] = len(examples) + np.arange(len(unknown))

    offers = [_offer(*arguments) for arguments in zip(models, target_ids, phrases[known][examples].T, strict=True)]
    offered = Tokens.concatenate([offer.targets for offer in offers])
    offered_groups = np.concatenate([offer.group for offer in offers])
    places = np.arange(len(offered.ids)) - np.repeat(offered.offsets[:-1], offered.lengths)
    sums = np.append(0, np.cumsum((offered.ids + 1) * _MULTIPLIERS[places]))
    keys = offered_groups << 40 | (np.diff(sums[offered.offsets]) >> 24) & ((1 << 40) - 1)
    _, firsts, option_of = np.unique(keys, return_index=True, return_inverse=True)
    rows, offsets = take_groups(offered.offsets, firsts)

    n_options = len(firsts) + len(unknown)
    by_model = np.split(option_of, offsets_of([len(offer.group) for offer in offers])[1:-1])
    scores, orientations = np.zeros((n_options, N_SCORES), np.float32), np.zeros((n_options, 6), np.float32)
    conditionals = np.full((n_options, len(models), 2), np.nan, np.float32)
    conditionals[len(firsts) :] = 0
    # The first table that has a pair gives its lexical weights and its orientations.
    for index in reversed(range(len(models))):
        table, pairs, options = models[index].table, offers[index].rows, by_model[index]
        scores[options] = table.scores[pairs]
        conditionals[options, index] = table.scores[pairs][:, CONDITIONALS]
        if len(table.orientations):
            orientations[options] = table.orientations[table.reordering[pairs]]
    stand_ins = np.nanmean(conditionals, axis=1, keepdims=True) - np.float32(MISSING_PENALTY)
    conditionals = np.where(np.isnan(conditionals), stand_ins, conditionals)
    scores[:, CONDITIONALS] = conditionals[:, 0]
    return TranslationOptions(
        span_groups=span_groups,
        group=np.append(offered_groups[firsts], span_groups[unknown, 0]),
        targets=Tokens.concatenate([Tokens(offered.ids[rows], offsets), copies]),
        scores=np.hstack([scores, conditionals[:, 1:].reshape(n_options, 2 * len(models) - 2)]),
        is_unknown=(np.arange(n_options) >= len(firsts)).astype(np.float32),
        orientations=orientations,
    )


class _Offer(NamedTuple):
    """One table's pairs for all groups."""

    group: Ints
    rows: Ints
    targets: Tokens


def _offer(model: PhraseModel, target_ids: Ints, phrases: Ints) -> _Offer:
    table, groups = model.table, np.flatnonzero(phrases != NO_PHRASE)
    rows, offsets = take_groups(table.offsets, phrases[groups])
    starts = table.target_start[rows].astype(np.int64)
    places, target_offsets = take_spans(starts, starts + table.target_length[rows])
    return _Offer(groups[group_of(offsets)], rows, Tokens(target_ids[table.target_tokens[places]], target_offsets))
