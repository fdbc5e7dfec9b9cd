"""Phrase-based models behind the `Decoder` interface: one, or several whose tables are used at once."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from nbest.arabic import SCHEMES
from nbest.compute.arrays import Floats, Ints, group_of, offsets_of
from nbest.compute.progress import progress
from nbest.decoders.base import Decoder, DecoderOptions, check_privileged
from nbest.decoders.mix import Weights
from nbest.decoders.training import Training
from nbest.errors import InputError, listed, log
from nbest.files.reading import FilePath
from nbest.files.schema import validate
from nbest.formats.moses.labels import column_names
from nbest.phrase.lists import Batch, decode_batch
from nbest.phrase.model import CHECKPOINT_FILE, LM_FILE, RECORD_FILE, TABLE_FILE, PhraseModel, initial_weights
from nbest.phrase.options import SourceText, collect_options, find_phrases
from nbest.phrase.settings import PhraseSearch, PhraseSettings
from nbest.phrase.table import CONDITIONALS, N_SCORES, NO_PHRASE
from nbest.phrase.text import Detokenizer, common_letters, is_copied, source_words
from nbest.phrase.training import train
from nbest.pool.pool import TOTAL, SystemList
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokens

BATCH_LINES = 1000
LONG_LINE, LONGEST_LINE = 250, 10_000
"""In tokens. A line over the first draws a warning, and one over the second is refused."""
_SPLIT_THEM = "Split long lines into sentences."
_LARGEST_WEIGHT = 1e30
"""The search needs finite scores."""


class PhraseDecoder(Decoder):
    """With several models, the privileged one gives the source tokens, the language model and the search settings.

    Under `--privileged` every table is searched for those tokens, as by Sadat and Habash (2006). Otherwise the model
    that was best on dev takes that place, and every other table is searched for the same words in its own scheme.
    """

    record_files, data_files = (RECORD_FILE, CHECKPOINT_FILE), (TABLE_FILE, LM_FILE)
    settings, flags = PhraseSettings, ("--privileged", "--beam")
    decodes_jointly = is_tuned_in_training = True
    uses_gpu = False
    shared_columns = ("lm", "distortion", "words", "phrases", "unknown", *column_names("tm", N_SCORES))

    def __init__(self, models: Sequence[PhraseModel], options: DecoderOptions) -> None:
        super().__init__(models, options)
        self._tables = _privileged_first(models, options.privileged)
        self._main = main = self._tables[0]
        self._search = main.settings.search
        if options.beam is not None:
            self._search = validate(PhraseSearch, dict(self._search) | {"beam": options.beam}, "search")
        tuning = main.settings.tuning
        self.tuning_rounds, self.tuning_nbest, self.optimizer = tuning.rounds, tuning.nbest, tuning.optimizer
        self._ids: dict[str, int] = {}
        """The target words of all tables."""
        self._target_ids = [
            np.array([self._ids.setdefault(word, len(self._ids)) for word in model.target_vocabulary.words], np.int32)
            for model in self._tables
        ]
        self._lm_ids = main.lm_ids(list(self._ids))
        self._detokenize = Detokenizer(list(self._ids), main.settings.tokenized)
        self._prepared: tuple[Sequence[str], list[Batch]] = (), []

    @classmethod
    def train(cls, training: Training, folder: Path) -> None:
        dev = source_words(training.dev.sources, training.scheme, training.lowercase, training.settings.tokenized)
        _refuse_too_long(np.diff(SourceText.of(dev).offsets), 0, "--dev-source")
        train(training, folder, lambda model: cls([model], DecoderOptions(jobs=training.jobs)))

    @classmethod
    def load(cls, folder: FilePath, options: DecoderOptions) -> PhraseModel:
        return PhraseModel.load(Path(folder))

    def default_weights(self) -> Weights:
        """The privileged model's own. In multi-source decoding, those of its conditional probabilities are shared."""
        main = self._main
        weights = initial_weights(main.table) | main.record.weights
        names = [f"tm.{index}" for index in CONDITIONALS]
        share = 1 / len(self._tables) if self.options.privileged is None else 0.0
        schemes = [model.scheme for model in self._tables]
        for model in self._tables[1:]:
            label = model.scheme if model.scheme and schemes.count(model.scheme) == 1 else model.checksum[:8]
            weights |= {f"tm{label}.{index}": share * weights[name] for index, name in enumerate(names)}
        return weights | {name: (share or 1) * weights[name] for name in names}

    def translate(self, lines: Sequence[str], weights: Weights, nbest: int = 1, features: bool = True) -> SystemList:
        weights = {name: weights[name] for name in self.default_weights()}
        if huge := [name for name, weight in weights.items() if not abs(weight) < _LARGEST_WEIGHT]:
            problem = f"the weight of {huge[0]} is {weights[huge[0]]:g}"
            raise InputError(problem, hint=f"Give weights of a size below {_LARGEST_WEIGHT:g}.")
        wanted = [TOTAL]
        if features:
            wanted = [*(weights if self.options.model_columns else initial_weights(self._main.table)), TOTAL]
        texts, sizes = [Texts.of([])], [np.zeros(0, np.int64)]
        columns: list[dict[str, Floats]] = [{name: np.zeros(0) for name in wanted}]
        with progress("Translating", len(lines)) as advance:
            for batch in self._batches(lines):
                lists = decode_batch(batch, weights, self._search, nbest, self.options.jobs)
                candidates, sentence = self._detokenize(lists.tokens, batch.copies), group_of(lists.offsets)
                rows = _first_of_each_text(candidates, sentence)
                texts.append(candidates.take(rows))
                sizes.append(np.bincount(sentence[rows]))
                columns.append({name: lists.columns[name][rows] for name in wanted})
                advance(len(sizes[-1]))
        joined = {name: np.concatenate([part[name] for part in columns]) for name in wanted}
        return SystemList(Texts.concatenate(texts), offsets_of(np.concatenate(sizes)), joined)

    def _batches(self, lines: Sequence[str]) -> Iterable[Batch]:
        """Tuning translates the same few thousand lines many times, so their options are kept."""
        starts = range(0, len(lines), BATCH_LINES)
        batches = (self._prepare(lines[start : start + BATCH_LINES], start) for start in starts)
        if len(starts) > 5:
            return batches
        if lines != self._prepared[0]:
            self._prepared = list(lines), list(batches)
        return self._prepared[1]

    def _prepare(self, lines: Sequence[str], first_line: int) -> Batch:
        main = self._main
        schemes = [self._scheme_read_by(model) for model in self._tables]
        texts = {
            scheme: SourceText.of(source_words(lines, scheme, main.lowercase, main.settings.tokenized))
            for scheme in dict.fromkeys(schemes)
        }
        source = texts[main.scheme]
        _check_lengths(np.diff(source.offsets), self.lines_before + first_line)
        phrases = find_phrases(self._tables, [texts[scheme] for scheme in schemes])
        unknown = np.flatnonzero((phrases[:, 0] == NO_PHRASE).all(axis=1))
        copies: dict[str, int] = {}
        targets = [
            [self._ids[word] if word in self._ids else copies.setdefault(word, len(self._ids) + len(copies))]
            if self._copies(word)
            else []
            for word in map(source.tokens.__getitem__, unknown)
        ]
        options = collect_options(self._tables, self._target_ids, phrases, unknown, Tokens.of(targets))
        lm_ids = np.append(self._lm_ids, main.lm_ids(list(copies)))
        return Batch(options, source.offsets, main.lm, lm_ids, list(copies))

    def _scheme_read_by(self, model: PhraseModel) -> str | None:
        """Only the Arabic schemes agree on where the words are."""
        schemes = self._main.scheme, model.scheme
        are_arabic = all(scheme and SCHEMES[scheme].base != "english" for scheme in schemes)
        return model.scheme if are_arabic and self.options.privileged is None else self._main.scheme

    def _copies(self, word: str) -> bool:
        if self._search.unknown == "auto":
            return is_copied(word, self._target_letters)
        return self._search.unknown == "copy"

    @cached_property
    def _target_letters(self) -> frozenset[str]:
        return common_letters(self._ids)


def _privileged_first(models: Sequence[PhraseModel], privileged: str | None) -> list[PhraseModel]:
    if len({model.checksum for model in models}) < len(models):
        raise InputError("a model is given twice", hint="Give each model once.")
    for model in models[1:]:
        if (model.lowercase, model.settings.tokenized) != (models[0].lowercase, models[0].settings.tokenized):
            problem = f"{model.name} and {models[0].name} differ in --lowercase or in `tokenized`"
            raise InputError(problem, hint="Train them alike, or translate apart and `combine`.")
    check_privileged(privileged, [model.scheme for model in models])
    eligible = [model for model in models if privileged in (None, model.scheme)]
    main = max(eligible, key=lambda model: (max(model.record.dev_scores, default=0), model.checksum))
    return [main, *sorted((model for model in models if model is not main), key=lambda m: (m.scheme or "", m.checksum))]


def _refuse_too_long(lengths: Ints, first_line: int, origin: str | None = None) -> None:
    if lengths.max() > LONGEST_LINE:
        problem = f"has {lengths.max():,} tokens, and the decoder takes at most {LONGEST_LINE:,}"
        raise InputError(problem, path=origin, line=first_line + int(lengths.argmax()) + 1, hint=_SPLIT_THEM)


def _check_lengths(lengths: Ints, first_line: int) -> None:
    _refuse_too_long(lengths, first_line)
    if len(long := np.flatnonzero(lengths > LONG_LINE)):
        numbers = listed(first_line + long + 1)
        log.warning(f"line(s) {numbers} have over {LONG_LINE} tokens, and count as one sentence. {_SPLIT_THEM}")


def _first_of_each_text(candidates: Texts, sentence: Ints) -> Ints:
    """Other tokens can spell the same text."""
    if len(candidates) == sentence[-1] + 1:
        return np.arange(len(candidates))
    firsts: dict[tuple[int, str], int] = {}
    for row, key in enumerate(zip(sentence.tolist(), candidates, strict=True)):
        firsts.setdefault(key, row)
    return np.array(list(firsts.values()))
