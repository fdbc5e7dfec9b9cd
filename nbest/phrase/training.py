"""From raw parallel text to a tuned model folder. A killed run resumes after its last finished stage."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path

import numpy as np

from nbest.arabic import SCHEMES
from nbest.arabic.tokenization import has_arabic
from nbest.compute.arrays import Ints
from nbest.compute.progress import progress
from nbest.decoders.base import Decoder
from nbest.decoders.training import Training, check_folder, data_checksum, make_folder, settings_files
from nbest.errors import InputError, log
from nbest.files.reading import EncodingError, checksum, read_lines
from nbest.files.schema import write_json
from nbest.ibm.hmm import align_words
from nbest.ibm.train import number_words, usable_pairs
from nbest.lm.arpa import read_arpa
from nbest.lm.automaton import transitions_of
from nbest.lm.model import NgramModel
from nbest.lm.report import warn_of_mismatch
from nbest.lm.train import train_lm
from nbest.phrase import moses
from nbest.phrase.estimation import estimate_table
from nbest.phrase.extraction import extract_phrases
from nbest.phrase.model import (
    CHECKPOINT_FILE,
    LM_FILE,
    RECORD_FILE,
    TABLE_FILE,
    PhraseModel,
    PhraseRecipe,
    PhraseRecord,
    is_intact,
    read_record,
    write_arrays,
)
from nbest.phrase.options import SourceText
from nbest.phrase.settings import PhraseSettings
from nbest.phrase.symmetrization import symmetrize
from nbest.phrase.table import PhraseTable, pack_words, unpack_words
from nbest.phrase.text import JOINER, source_words, target_tokens
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokens
from nbest.tokens.words import WordVocabulary, split_words

_SUSPICIOUS_LENGTH_CORRELATION = 0.3
_SAME_BLEU = 0.2
"""A search for one translation may break a tie otherwise than a search for a list."""


def train(training: Training, folder: Path, decoder_of: Callable[[PhraseModel], Decoder]) -> None:
    recipe = _recipe(training)
    if recipe.scheme and SCHEMES[recipe.scheme].base != "english" and not any(map(has_arabic, training.corpus.sources)):
        log.warning(f"--scheme {recipe.scheme} is for Arabic, and the source has no Arabic letter. Leave it out.")
    earlier = next((read_record(folder / n) for n in (RECORD_FILE, CHECKPOINT_FILE) if (folder / n).is_file()), None)
    check_folder(folder, recipe, earlier and earlier.recipe, (TABLE_FILE, LM_FILE))
    record = earlier or PhraseRecord(recipe=recipe)
    stages = {LM_FILE: _lm_arrays, TABLE_FILE: lambda training: _table(training)._asdict()}
    for name, make in stages.items():
        if is_intact(folder, name, record):
            log.info(f"keeping {folder / name} from an earlier run")
            continue
        arrays = make(training)
        make_folder(folder)
        write_json(folder / CHECKPOINT_FILE, record)  # first, so that a kill never leaves a file without its recipe
        write_arrays(folder / name, arrays)
        del arrays
        record = record.model_copy(update={"files": record.files | {name: checksum(folder / name)}})
        write_json(folder / CHECKPOINT_FILE, record)
    if record.weights and record.dev_scores:
        _warn_if_tuned_otherwise(training, decoder_of(PhraseModel.load(folder)), max(record.dev_scores))
    else:
        mix = training.tune(decoder_of(PhraseModel(folder, record)))
        record = record.model_copy(update={"weights": mix.weights, "dev_scores": mix.dev_scores})
    write_json(folder / RECORD_FILE, record)
    (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    log.info(f"{folder}: dev BLEU {max(record.dev_scores):.2f}, on the sentences that tuned it")
    if training.settings.write_moses:
        moses.write_model(folder / "moses", PhraseModel(folder, record), _language_model(training))
        log.info(f"wrote the model in Moses's formats into {folder / 'moses'}")


def _warn_if_tuned_otherwise(training: Training, decoder: Decoder, recorded: float) -> None:
    """The recipe does not say how BLEU was tokenized, so only the score can tell."""
    lists = decoder.translate(training.dev.sources, decoder.default_weights(), features=False)
    score = training.dev_score(list(lists.texts))
    if abs(score - recorded) > _SAME_BLEU:
        log.warning(
            f"keeping the weights of an earlier run, which had dev BLEU {recorded:.2f} and now give {score:.2f}. "
            "To tune for another --tokenize, train into another folder or run tune-joint."
        )


def _recipe(training: Training) -> PhraseRecipe:
    files = settings_files(training.settings)
    for key, path in files.items():
        if not path.is_file():
            raise InputError(
                "is not a file", path=path, hint=f"Check `{key}` in the config, which counts from its folder."
            )
    names = {key: Path(path.name) for key, path in files.items()}
    return PhraseRecipe(
        scheme=training.scheme,
        lowercase=training.lowercase,
        seed=training.seed,
        settings=training.settings.model_copy(update={**names, "write_moses": False}),
        data=data_checksum([*training.corpus, *training.dev, [checksum(path) for path in files.values()]]),
    )


def _language_model(training: Training) -> NgramModel:
    settings: PhraseSettings = training.settings
    if not settings.lm:
        lines = chain(training.corpus.targets, _extra_text(settings.lm_text) if settings.lm_text else ())
        return train_lm(filter(None, target_tokens(lines, training.lowercase, settings.tokenized)), settings.lm_order)
    model = read_arpa(settings.lm)
    if model.tokenization.lowercase and not training.lowercase:
        raise InputError("is lower-cased, and the translations are not", path=settings.lm, hint="Give --lowercase.")
    dev = " ".join(target_tokens(training.dev.targets, training.lowercase, settings.tokenized)).split()
    known = [model.vocabulary.ids(Texts.of(words)) >= 0 for words in (dev, [word.strip(JOINER) for word in dev])]
    n_unknown = int((~np.logical_or(*known)).sum())
    warn_of_mismatch(str(settings.lm), "the dev set", n_unknown, len(dev), "--lowercase, and `tokenized`")
    return model


def _extra_text(path: Path) -> list[str]:
    try:
        lines = read_lines(path)
    except EncodingError as error:  # its own hint is --encoding, which does not reach the files of a config
        raise InputError(error.problem, path=path, line=error.line, hint="Save it as UTF-8.") from None
    if not any(map(str.strip, lines)):
        raise InputError("has no text", path=path, hint="Check `lm_text` in the config.")
    return lines


def _lm_arrays(training: Training) -> dict[str, np.ndarray]:
    model = _language_model(training)
    log.info(f"the language model has {sum(map(len, model.ngrams)):,} n-grams of up to {len(model.ngrams)} words")
    return {"words": pack_words(model.vocabulary), **transitions_of(model)._asdict()}


def _table(training: Training) -> PhraseTable:
    settings: PhraseSettings = training.settings
    if settings.phrase_table:
        return _given_table(training, settings.phrase_table)
    lines: list[str] = []
    with progress("Preparing the source", len(training.corpus.sources)) as advance:
        for start in range(0, len(training.corpus.sources), 2000):
            block = training.corpus.sources[start : start + 2000]
            lines += map(" ".join, source_words(block, training.scheme, training.lowercase, settings.tokenized))
            advance(len(block))
    sides = [lines, target_tokens(training.corpus.targets, training.lowercase, settings.tokenized)]
    split = [split_words(Texts.of(side)) for side in sides]
    kept = usable_pairs(np.diff(split[0][1]), np.diff(split[1][1]), settings.max_length, "max_length in --config")
    (source_vocabulary, source), (target_vocabulary, target) = (number_words(*side, kept) for side in split)
    del lines, sides, split
    _warn_if_misaligned(source, target, kept)
    folded = _without_case(source, source_vocabulary), _without_case(target, target_vocabulary)
    alignment = symmetrize(align_words(*folded, settings.iterations, training.jobs), source.offsets, target.offsets)
    with progress("Extracting phrases"):
        occurrences = extract_phrases(alignment, source.offsets, target.offsets, settings.phrase_length)
        if not len(occurrences.source_start):
            raise InputError("no phrase pair could be extracted", hint="Give more sentence pairs.")
        vocabularies = source_vocabulary, target_vocabulary
        table = estimate_table(occurrences, alignment, (source.ids, target.ids), vocabularies, settings.reordering)
    log.info(f"{len(kept):,} sentence pairs gave {len(table.scores):,} phrase pairs")
    return table


def _given_table(training: Training, path: Path) -> PhraseTable:
    settings: PhraseSettings = training.settings
    table = moses.read_table(path, settings.reordering_table, settings.tokenized)
    dev = SourceText.of(source_words(training.dev.sources, training.scheme, training.lowercase, settings.tokenized))
    n_unknown = int((unpack_words(table.source_words).ids(Texts.of(dev.tokens)) < 0).sum())
    warn_of_mismatch(str(path), "the dev source", n_unknown, len(dev.tokens), "--scheme, --lowercase, and `tokenized`")
    targets = unpack_words(table.target_words).words
    if training.lowercase and 10 * sum(word != word.lower() for word in targets) > len(targets):
        log.warning(f"{path} is not lower-cased, and the text is. Leave out --lowercase.")
    return table


def _without_case(tokens: Tokens, vocabulary: WordVocabulary) -> Tokens:
    """Alignment learns more from a word when all its spellings count as one."""
    folded = WordVocabulary.collect(Texts.of(word.strip(JOINER).lower() for word in vocabulary.words))[1]
    return Tokens(folded[tokens.ids], tokens.offsets)


def _warn_if_misaligned(source: Tokens, target: Tokens, line_of: Ints) -> None:
    """The lengths of a sentence and of its translation go together, until one file slips against the other."""
    for start in range(0, len(source) - 199, 200):
        lengths = np.log([source.lengths[start : start + 200], target.lengths[start : start + 200]])
        if lengths.std(axis=1).min() > 0.25 and np.corrcoef(lengths)[0, 1] < _SUSPICIOUS_LENGTH_CORRELATION:
            log.warning(
                f"from about line {line_of[start] + 1:,}, the lengths of the source and target sentences do not go "
                "together. Check that each line of --target translates the same line of --source."
            )
            return
