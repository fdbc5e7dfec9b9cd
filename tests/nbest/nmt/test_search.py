from itertools import product

import numpy as np
import pytest
import torch

from nbest.nmt.scoring import force_pieces
from nbest.nmt.search import Mixture, beam_search
from nbest.nmt.settings import SearchSettings, length_penalty
from nbest.nmt.vocabulary import END, Vocabulary

SOURCES = ["a b c d e f a", "b", "c a f"]


def search(models, lines, limits, weights=(1,), **options):
    with torch.inference_mode():
        scorer = Mixture([model.begin(model.encode_sources(lines)) for model in models], weights)
        return beam_search(scorer, torch.tensor(limits), END, models[0].banned, SearchSettings(**options))


def forced(model, line, targets):
    return force_pieces(model, model.encode_sources([line]), np.zeros(len(targets), int), targets).log_probability


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("attention", ["dot", "additive", "none"])
@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_search_scores_equal_forced_scores_alone_and_padded(random_model, cell, attention, layers):
    model = random_model(cell=cell, attention=attention, encoder_layers=layers, decoder_layers=layers)
    found = search([model], SOURCES, [4, 3, 6], beam=3, nbest=3, length_penalty=0)
    owners = np.array([line for line, hypotheses in enumerate(found) for _ in hypotheses])
    targets, scores = zip(*(hypothesis for hypotheses in found for hypothesis in hypotheses), strict=True)
    assert max(len(hypothesis.pieces) for hypothesis in found[1]) == 3  # cut at the limit
    together = force_pieces(model, model.encode_sources(SOURCES), owners, targets).log_probability
    alone = [forced(model, SOURCES[owner], [target])[0] for owner, target in zip(owners, targets, strict=True)]
    assert together == pytest.approx(scores, abs=1e-4)
    assert alone == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize("weights", [(1,), (0.3, 0.7)])
@pytest.mark.parametrize("reward", [0, -1, 1.5, 4])
@pytest.mark.parametrize("alpha", [0, 1, 4])
def test_a_wide_beam_equals_exhaustive_enumeration(random_model, alpha, reward, weights):
    target = Vocabulary.learn(["x y"], 8)
    models = [random_model(seed, target=target) for seed in range(len(weights))]
    limits = [5, 3, 4]
    found = search(models, SOURCES, limits, weights, beam=2000, nbest=7, length_penalty=alpha, word_reward=reward)
    for line, limit, hypotheses in zip(SOURCES, limits, found, strict=True):
        everything = [[*ids, END] for n in range(1, limit) for ids in product(range(END + 1, len(target)), repeat=n)]
        scores = sum(weight * forced(model, line, everything) for model, weight in zip(models, weights, strict=True))
        scores += [reward * len(ids) for ids in everything]
        scores /= [length_penalty(len(ids), alpha) for ids in everything]
        best = np.argsort(-scores)[:7]
        assert [hypothesis.pieces for hypothesis in hypotheses[:7]] == [everything[row] for row in best]
        assert [hypothesis.score for hypothesis in hypotheses[:7]] == pytest.approx(scores[best], abs=1e-4)


class Scripted:
    """Gives (end, word) probabilities by step, whatever came before."""

    def __init__(self, steps):
        self.steps, self.taken, self.width = steps, 0, 1

    def log_probabilities(self):
        return torch.tensor(self.steps[self.taken]).log().repeat(1, self.width, 1)

    def extend(self, segments, parents, tokens):
        self.taken, self.width = self.taken + 1, tokens.shape[1]


def test_search_goes_on_after_its_top_entry_ends_and_stops_when_nothing_can_win():
    scorer = Scripted([(0.0, 1.0), (0.55, 0.45), *[(0.0, 1.0)] * 6, (0.999, 0.001), *[(0.5, 0.5)] * 20])
    [hypotheses] = beam_search(scorer, torch.tensor([20]), 0, [], SearchSettings(beam=1))
    assert [hypothesis.pieces for hypothesis in hypotheses] == [[1] * 8 + [0], [1, 0]]
    assert scorer.taken == 8


@pytest.mark.parametrize(
    ("alpha", "reward", "end_early", "free_steps"), [(0, 0.5, 0.9, 6), (4, 1, 0.27, 1), (0, -0.1, 0.45, 1)]
)
def test_with_a_reward_the_search_waits_for_whichever_length_is_best(alpha, reward, end_early, free_steps):
    """The best length is the last that is free of cost. Under a steep penalty the limit itself could not win."""
    steps = [(0.0, 1.0), (end_early, 1 - end_early), *[(0.0, 1.0)] * (free_steps - 1), (1.0, 0.0), *[(0.5, 0.5)] * 30]
    options = SearchSettings(beam=3, length_penalty=alpha, word_reward=reward)
    [hypotheses] = beam_search(Scripted(steps), torch.tensor([30]), 0, [], options)
    assert [len(hypothesis.pieces) for hypothesis in hypotheses] == [free_steps + 2, 2]


def test_a_batch_gives_what_each_sentence_gives_alone(random_model):
    model, limits = random_model(), [9, 3, 6]
    together = search([model], SOURCES, limits, beam=4, nbest=2, length_penalty=1)
    for line, limit, hypotheses in zip(SOURCES, limits, together, strict=True):
        [alone] = search([model], [line], [limit], beam=4, nbest=2, length_penalty=1)
        assert [hypothesis.pieces for hypothesis in alone] == [hypothesis.pieces for hypothesis in hypotheses]
