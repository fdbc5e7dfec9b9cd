"""Reading and writing the text tables of Moses."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from nbest.compute.arrays import Floats, group_of, offsets_of
from nbest.errors import InputError, log
from nbest.files.reading import iter_lines
from nbest.files.writing import write_lines
from nbest.lm.arpa import write_arpa
from nbest.lm.model import MARKERS, NgramModel
from nbest.phrase.model import PhraseModel
from nbest.phrase.settings import LONGEST_PHRASE
from nbest.phrase.table import N_SCORES, NO_PHRASE, PhraseTable, number_phrases, pack_words
from nbest.phrase.text import JOINER
from nbest.pool.texts import Texts
from nbest.tokens.words import WordVocabulary, split_words

_LEAST_LOGPROB = -100.0
"""What Moses makes of a probability of 0."""
_ESCAPES = {"|": "&#124;", "[": "&#91;", "]": "&#93;", "<": "&lt;", ">": "&gt;"}
_ESCAPING = str.maketrans(_ESCAPES)
_UNESCAPES = {code: sign for sign, code in _ESCAPES.items()}
_ESCAPED = re.compile("|".join(_UNESCAPES))
_WORD = re.compile(r"[^ \t\r]+")
"""As in Moses, a no-break space is part of a word."""
_BLOCK_PAIRS = 50_000


def escape(text: str) -> str:
    return text.translate(_ESCAPING)


def read_table(path: Path, reordering_path: Path | None, tokenized: bool) -> PhraseTable:
    """Unless the text is `tokenized`, the table must be one that `write_model` wrote, with its joiners."""
    pairs, scores = _read_pairs(path, tokenized)
    if scores.shape[1] == N_SCORES + 1 and np.ptp(scores[:, -1]) == 0:  # older tables end in a constant phrase penalty
        scores = scores[:, :-1]
    if scores.shape[1] != N_SCORES:
        hint = "Give a table with Moses's usual four: p(f|e), lex(f|e), p(e|f) and lex(e|f)."
        raise InputError(f"has {scores.shape[1]} scores a line", path=path, hint=hint)
    (source_words, source_offsets), (target_words, target_offsets) = (
        split_words(Texts.of(pair[side] for pair in pairs)) for side in range(2)
    )
    source_vocabulary, source_ids = WordVocabulary.collect(source_words)
    target_vocabulary, target_ids = WordVocabulary.collect(target_words)
    if any(map(_has_factors, (source_vocabulary, target_vocabulary))):
        raise InputError("has factors, as in word|TAG", path=path, hint="Give a table of plain words.")
    words = set(target_vocabulary.words)
    if not tokenized and words & set(".,?!") and not any(JOINER in word for word in words):
        hint = "Set tokenized = true in the config, and give all text as this table's corpus was tokenized."
        raise InputError("was made from text that another tool tokenized", path=path, hint=hint)
    nodes, sources = number_phrases(source_ids, source_offsets[:-1], np.diff(source_offsets).astype(np.uint8))
    order = np.argsort(sources, kind="stable")
    rows, orientations = np.zeros(len(pairs), np.int32), np.zeros((0, 6), np.float32)
    if reordering_path:
        reordered, values = _read_pairs(reordering_path, tokenized)
        if values.shape[1] != 6:
            problem = f"has {values.shape[1]} scores a line"
            raise InputError(problem, path=reordering_path, hint="Give an msd-bidirectional-fe table, which has 6.")
        rows = np.array([reordered.get(pair, -1) for pair in pairs], np.int32) + 1
        orientations = np.vstack([np.zeros((1, 6), np.float32), values])  # as in Moses, a pair without scores gets 0
        if missing := int((rows == 0).sum()):
            log.warning(f"{reordering_path} lacks {missing:,} of the {len(pairs):,} pairs of {path}")
    return PhraseTable(
        source_words=pack_words(source_vocabulary),
        target_words=pack_words(target_vocabulary),
        nodes=nodes,
        offsets=offsets_of(np.bincount(sources, minlength=len(nodes))).astype(np.int32),
        target_tokens=target_ids,
        target_start=target_offsets[order].astype(np.int32),
        target_length=np.diff(target_offsets)[order].astype(np.uint8),
        scores=scores[order],
        reordering=rows[order],
        orientations=orientations,
    )


def _has_factors(vocabulary: WordVocabulary) -> bool:
    return len(vocabulary) > 0 and all("|" in word[1:-1] for word in vocabulary.words)


def _read_pairs(path: Path, tokenized: bool) -> tuple[dict[tuple[str, str], int], Floats]:
    """The row of each source and target phrase, and (pairs, scores) the logs of their scores."""
    pairs: dict[tuple[str, str], int] = {}
    scores, width = array("d"), 0
    for number, line in enumerate(iter_lines(path), 1):
        if not line.strip():
            continue
        try:
            source, target, values = (_WORD.findall(field) for field in line.split("|||")[:3])
            probabilities = [float(value) for value in values]
        except ValueError:
            problem, hint = "is not a line of a Moses table", "Expected: source ||| target ||| probabilities"
            raise InputError(problem, path=path, line=number, hint=hint) from None
        width = width or len(probabilities)
        pair = " ".join(source), " ".join(target)
        if "&" in line and not tokenized:
            pair = unescape(pair[0]), unescape(pair[1])
        if problem := _fault(source, target, probabilities, width) or ("repeats a pair" if pair in pairs else ""):
            raise InputError(problem, path=path, line=number, hint="Correct the line, or check that this is the table.")
        pairs[pair] = len(pairs)
        scores.extend(probabilities)
    if not pairs:
        raise InputError("has no phrase pairs", path=path, hint="Check that this is the table.")
    with np.errstate(divide="ignore"):
        return pairs, np.log(scores).clip(min=_LEAST_LOGPROB).astype(np.float32).reshape(-1, width)


def unescape(text: str) -> str:
    return _ESCAPED.sub(lambda match: _UNESCAPES[match[0]], text)


def _fault(source: list[str], target: list[str], probabilities: list[float], width: int) -> str:
    if not 0 < len(source) <= LONGEST_PHRASE or len(target) > 255:
        return f"has a source phrase of {len(source)} words and a target of {len(target)}"
    if not probabilities or len(probabilities) != width:
        return f"has {len(probabilities)} scores, and the first line has {width}"
    if not all(0 <= value < np.inf for value in probabilities):
        return "has a score that is no probability; the table must not hold logarithms"
    return "is a hierarchical rule, and the decoder is phrase-based" if source[-1] == "[X]" else ""


def write_model(folder: Path, model: PhraseModel, lm: NgramModel) -> None:
    """Write the tables, the language model and a moses.ini with the tuned weights."""
    folder.mkdir(exist_ok=True)
    table, weights, search, place = model.table, model.record.weights, model.settings.search, folder.resolve()
    write_lines(folder / "phrase-table", _table_lines(model, table.scores))
    escaped = Texts.of(word if word in MARKERS else escape(word) for word in lm.vocabulary.words)
    write_arpa(folder / "lm.arpa", replace(lm, vocabulary=WordVocabulary.collect(escaped)[0]))

    def values(label: str) -> str:
        return " ".join(repr(weight) for name, weight in weights.items() if name.partition(".")[0] == label)

    factors = "input-factor=0 output-factor=0"
    features = [
        *("UnknownWordPenalty", "WordPenalty", "PhrasePenalty", "Distortion"),
        f"PhraseDictionaryMemory name=TranslationModel0 num-features={N_SCORES} {factors} "
        f"table-limit={search.table_limit} path={place / 'phrase-table'}",
        f"KENLM name=LM0 factor=0 order={len(lm.ngrams)} path={place / 'lm.arpa'}",
    ]
    # Moses counts a word as -1, and an unknown word as -100.
    lines = [f"UnknownWordPenalty0= {weights['unknown'] / -100!r}", f"WordPenalty0= {-weights['words']!r}"]
    labels = {"PhrasePenalty0": "phrases", "Distortion0": "distortion", "TranslationModel0": "tm", "LM0": "lm"}
    if len(table.orientations):
        write_lines(folder / "reordering-table", _table_lines(model, table.orientations[table.reordering]))
        features.append(
            f"LexicalReordering name=LexicalReordering0 num-features=6 type=wbe-msd-bidirectional-fe-allff {factors} "
            f"path={place / 'reordering-table'}"
        )
        labels["LexicalReordering0"] = "reordering"
    lines += [f"{label}= {values(name)}" for label, name in labels.items()]
    header = ["[input-factors]", "0", "", "[mapping]", "0 T 0", "", "[distortion-limit]", str(search.distortion_limit)]
    write_lines(folder / "moses.ini", [*header, "", "[feature]", *features, "", "[weight]", *lines])


def _table_lines(model: PhraseModel, scores: Floats) -> Iterator[str]:
    table = model.table
    sources: list[str] = []
    source_words, target_words = (
        list(map(escape, v.words)) for v in (model.source_vocabulary, model.target_vocabulary)
    )
    for prefix, word in zip(*(part.tolist() for part in table.prefixes()), strict=True):
        sources.append(source_words[word] if prefix == NO_PHRASE else f"{sources[prefix]} {source_words[word]}")
    tokens = [target_words[word] for word in table.target_tokens.tolist()]
    template, source_of = " ".join(["%.6g"] * scores.shape[1]), group_of(table.offsets)
    for first in range(0, len(scores), _BLOCK_PAIRS):
        rows = slice(first, first + _BLOCK_PAIRS)
        columns = (
            source_of[rows],
            table.target_start[rows],
            table.target_length[rows],
            np.exp(scores[rows], dtype=float),
        )
        for source, start, length, values in zip(*(column.tolist() for column in columns), strict=True):
            yield f"{sources[source]} ||| {' '.join(tokens[start : start + length])} ||| {template % tuple(values)}"
