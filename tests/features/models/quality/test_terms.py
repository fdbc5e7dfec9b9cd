"""The terms against a plain version, on ragged lists."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sacrebleu import sentence_chrf

from features.models.quality.estimates import ScoreSample
from features.models.quality.terms import QualityFeatures
from nbest.loading import Inputs, ReadOptions, load_corpus


def words(text):
    return re.findall(r"\w+|\S", text.lower())


def items(tokens, n):
    grams = list(zip(*(tokens[start:] for start in range(n)), strict=False))
    return {(gram, grams[:at].count(gram)) for at, gram in enumerate(grams)}


def similarity(text, other):
    pairs = [(items(words(text), n), items(words(other), n)) for n in (1, 2)]
    precision, recall = (np.mean([len(pair[0] & pair[1]) / len(pair[side]) for pair in pairs]) for side in (0, 1))
    return (sentence_chrf(text, [other]).score / 100 + 2 * precision * recall / (precision + recall or 1)) / 2


def plain_terms(lists, source, quality, estimate):
    """`lists` has one segment's texts for each system."""
    rows = [(system, text) for system, texts in enumerate(lists) for text in texts]
    sizes = [len("".join(text.split())) for _, text in rows]
    terms = {"neighbours": [], "agreement": [], "similarity": [], "leader": [], "copied": [], "long": []}
    for row, (its_system, text) in enumerate(rows):
        references = [
            at for at, (system, _) in enumerate(rows) if (system != its_system if len(lists) > 1 else at != row)
        ]
        alike, theirs = (
            np.array([similarity(text, rows[at][1]) for at in references]),
            [rows[at][0] for at in references],
        )
        shares = np.array([1 / len(lists[system]) for system in theirs])
        near = shares * np.exp(12 * (alike - 1))
        terms["neighbours"].append((quality[its_system] + near @ quality[theirs]) / (1 + near.sum()))
        terms["agreement"].append(
            np.average(alike, weights=shares * np.exp(3 * quality[theirs] + estimate[references]))
        )
        terms["similarity"].append(10 * np.average(alike, weights=shares * np.exp(6 * quality[theirs])))
        terms["leader"].append(np.exp(8 * quality[its_system]) / np.exp(8 * quality).sum())
        others = [items(words(other), 1) for at, (_, other) in enumerate(rows) if at != row]
        kept = items(words(text), 1) & items(words(source), 1)
        terms["copied"].append(min(2, sum(np.mean([item not in held for held in others]) ** 2 for item in kept)))
        terms["long"].append(10 * np.clip(np.log((sizes[row] + 1) / (np.median(sizes) + 1)), 0, 0.5))
    terms = {name: values - np.mean(values) for name, values in terms.items()}
    return terms | {"agreement": terms["agreement"] / np.sqrt(terms["agreement"].var() + 0.02**2)}


@pytest.mark.parametrize("names", ["A", "ABC"])
def test_terms_match_a_plain_version(make_task, monkeypatch, names):
    monkeypatch.setattr("features.metrics.agreement._CHUNK_BYTES", 400)
    task, rng = make_task(dict.fromkeys(names, 0.3), segments=6, depth=4), np.random.default_rng(0)
    systems = {
        name: [[text.capitalize() + "." for text in texts[: rng.integers(1 + (names == "A"), 5)]] for texts in lists]
        for name, lists in task.systems.items()
    }
    scores = {"qe": {name: rng.random(sum(map(len, lists))) for name, lists in systems.items()}}
    sources = [" ".join(line.split()[:3]) for line in task.references[0]]
    corpus = load_corpus(Inputs.of(systems, scores=scores, sources={"": sources}), ReadOptions(duplicates="keep"))
    pool, quality = corpus.pool, np.array([0.3, -0.5, 0.1][: len(names)])
    estimated = ScoreSample(pool).estimates().apply(pool)
    terms = QualityFeatures.of(corpus, estimated, 2).terms(quality)
    for segment, lists in enumerate(zip(*systems.values(), strict=True)):
        rows = slice(*pool.offsets[segment : segment + 2])
        for name, values in plain_terms(lists, sources[segment], quality, estimated.overall[rows]).items():
            assert terms[name][rows] == pytest.approx(values, abs=1e-4), name


def test_a_failed_system_changes_no_difference_between_the_others(make_task):
    systems = make_task(dict.fromkeys("ABC", 0.3), segments=8).systems
    whole, sound = (load_corpus(Inputs.of(given)) for given in ({**systems, "D": ["zz"] * 8}, systems))
    whole = replace(whole, pool=replace(whole.pool, succeeded=whole.pool.system < 3))
    ours = QualityFeatures.of(whole, None, 1)
    theirs = QualityFeatures.of(sound, None, 1)
    assert ours.similarity[whole.pool.succeeded, :3] == pytest.approx(theirs.similarity)
    assert ours.neighbour_shares[whole.pool.succeeded, :3] == pytest.approx(theirs.neighbour_shares)
    assert ours.surface["long"][whole.pool.succeeded] == pytest.approx(theirs.surface["long"])
