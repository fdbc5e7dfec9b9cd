"""The search against plain enumeration of every derivation, on random tables in Moses's format."""

import math
import random

import numpy as np
import pytest

from nbest.decoders.base import DecoderOptions
from nbest.decoders.mix import Mix
from nbest.decoders.training import Bitext, Training
from nbest.lm.train import train_lm
from nbest.phrase.decoder import PhraseDecoder
from nbest.phrase.model import PhraseModel, initial_weights
from nbest.phrase.options import MISSING_PENALTY
from nbest.phrase.settings import PhraseSearch, PhraseSettings
from nbest.phrase.training import train


def random_table(rng, source):
    """By source and target phrase: four scores and six orientations. `x` is unknown, and `d` only in longer phrases."""
    spans = {tuple(source[start : start + n]) for start in range(len(source)) for n in (1, 2, 3)}
    return {
        (span, tuple(rng.choices("ABCD", k=rng.randint(1, 3)))): [round(rng.uniform(0.05, 1), 3) for _ in range(10)]
        for span in sorted(spans)
        if "x" not in span and span != ("d",) and (len(span) == 1 or rng.random() < 0.6)
        for _ in range(2)
    }


def untuned(model):
    return Mix.model_construct(weights=initial_weights(model.table), dev_scores=[0])


def make_model(folder, table, text, order, reordering, search):
    folder.mkdir()
    for name, part in (("phrases", slice(4)), ("orientations", slice(4, 10))):
        lines = [f"{' '.join(s)} ||| {' '.join(t)} ||| {' '.join(map(str, v[part]))}\n" for (s, t), v in table.items()]
        (folder / name).write_text("".join(lines))
    files = {"phrase_table": folder / "phrases", "reordering_table": folder / "orientations" if reordering else None}
    settings = PhraseSettings(tokenized=True, lm_order=order, search=search, **files)
    corpus = Bitext(text, text)
    training = Training(corpus=corpus, dev=corpus, settings=settings, dev_score=None, tune=untuned)
    train(training, folder, lambda model: model)
    return PhraseModel.load(folder)


def options_of(tables, span, unknown):
    """Each target, with its features that need no context and its orientations."""
    targets = {target for table in tables for source, target in table if source == span}
    if not targets and len(span) == 1:
        yield (span if unknown == "copy" else ()), {"unknown": 1}, np.zeros(6)
    for target in targets:
        logs = [np.log(table[span, target]) if (span, target) in table else None for table in tables]
        present = [row for row in logs if row is not None]
        filled = [np.mean(present, axis=0) - MISSING_PENALTY if row is None else row for row in logs]
        features = {"tm.0": filled[0][0], "tm.1": present[0][1], "tm.2": filled[0][2], "tm.3": present[0][3]}
        for row in filled[1:]:
            features |= {"other.0": row[0], "other.1": row[2]}
        yield target, features, present[0][4:]


def derivations(source, tables, limit, unknown, covered=frozenset(), last=(0, 0), before=None):
    """The words and the features, but for the language model's, of every way to finish."""
    if len(covered) == len(source):
        yield (), {}
        return
    gap = min(set(range(len(source))) - covered)
    for start in range(len(source)):
        for end in range(start + 1, len(source) + 1):
            if covered & set(range(start, end)) or abs(start - last[1]) > limit or (start > gap and end - gap > limit):
                continue
            turn = 0 if start == last[1] else 1 if end == last[0] else 2
            for target, features, orientations in options_of(tables, tuple(source[start:end]), unknown):
                step = features | {"words": len(target), "phrases": 1, "distortion": -abs(start - last[1])}
                step[f"reordering.{turn}"] = orientations[turn]
                if before is not None:
                    step[f"reordering.{3 + turn}"] = before[3 + turn]
                state = covered | set(range(start, end)), (start, end), orientations
                for words, rest in derivations(source, tables, limit, unknown, *state):
                    yield target + words, {name: step.get(name, 0) + rest.get(name, 0) for name in {*step, *rest}}


@pytest.mark.parametrize("seed", range(16))
def test_without_pruning_the_list_is_the_best_of_all_derivations(seed, tmp_path):
    rng = random.Random(seed)
    n_tables, reordering, unknown = 1 + (seed % 4 == 3), seed % 3 > 0, rng.choice(["copy", "drop"])
    source, order = rng.choices("aabbccdx", k=5 - n_tables + seed % 2), rng.randint(1, 4)
    search = PhraseSearch(beam=5000, distortion_limit=seed % 5, table_limit=99, unknown=unknown)
    text = [" ".join(rng.choices("ABC", k=rng.randint(1, 6))) for _ in range(25)]
    tables = [random_table(rng, ["a", *source]) for _ in range(n_tables)]
    models = [make_model(tmp_path / str(n), table, text, order, reordering, search) for n, table in enumerate(tables)]
    if models[-1].checksum > models[0].checksum:  # with equal dev scores, that one is the main model
        tables.reverse()
    decoder = PhraseDecoder(models, DecoderOptions(jobs=1))
    weights = {name: rng.uniform(-0.3, 1) for name in decoder.default_weights()}
    names = {name: name if "." not in name or name[2] in ".o" else f"other{name[-2:]}" for name in weights}

    everything = list(derivations(source, tables, search.distortion_limit, unknown))
    lm_scores = train_lm(text, order).score(" ".join(words) for words, _ in everything).log10 * math.log(10)
    best = {}
    for (words, features), lm in zip(everything, lm_scores, strict=True):
        total = sum(weight * (features | {"lm": lm}).get(names[name], 0) for name, weight in weights.items())
        best[" ".join(words)] = max(total, best.get(" ".join(words), -math.inf))
    for nbest in (1, 60):
        lists = decoder.translate([" ".join(source)], weights, nbest)
        totals = lists.columns["total"]
        assert totals == pytest.approx(sorted(best.values(), reverse=True)[:nbest], abs=1e-4)
        assert totals == pytest.approx([best[text] for text in lists.texts], abs=1e-4)
        assert len(set(lists.texts)) == len(totals)
        assert totals == pytest.approx(sum(weight * lists.columns[name] for name, weight in weights.items()), abs=1e-5)


def test_a_beam_of_one_always_reaches_the_end_of_a_long_sentence(tmp_path):
    rng = random.Random(0)
    source = rng.choices("abcdx", k=200)
    search = PhraseSearch(beam=1, distortion_limit=30, unknown="copy")
    model = make_model(tmp_path / "model", random_table(rng, source), ["A B C D"], 2, True, search)
    decoder = PhraseDecoder([model], DecoderOptions())
    lists = decoder.translate([" ".join(source)], decoder.default_weights() | {"distortion": -1.0})
    assert [text.split().count("x") for text in lists.texts] == [source.count("x")]
    assert lists.columns["distortion"].max() < -200
