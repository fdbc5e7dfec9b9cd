"""Training the ranker: a conditional random field whose target is every path that fits the treebank best."""

import random
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from nbest.arabic.analyzer import Analyzer
from nbest.arabic.features import END, LEXICAL, START, State, pair_features, reading_features, state_of, state_of_sign
from nbest.arabic.habits import habits_denied, habits_needed, line_cost, typo_cost
from nbest.arabic.ranker import Ranker
from nbest.arabic.script import to_buckwalter
from nbest.arabic.tokenization import is_arabic
from nbest.arabic.training.lattice import path_expectations
from nbest.arabic.training.treebank import Gold, Sentence, agreement, has_gold_clitics, personal
from nbest.compute.progress import progress

# Strengths of the L2 penalty, chosen by cross-validation.
_SHAPE_PENALTY = 3.0
_LEXICAL_PENALTY = 0.4
_PRIOR_PENALTY = 0.1
_PRIORS = ("origin", "subject", "pronoun")
"""Starts of the few features that say how rare a whole kind of reading is. They need large weights."""
_ITERATIONS = 80
_SMALLEST_WEIGHT = 0.02


def train_ranker(sentences: Sequence[Sentence], analyzer: Analyzer, treebank: str, seed: int = 0) -> Ranker:
    """Fit the weights. `treebank` is a name to record; `seed` picks the synthetic phrases."""
    lattice = _Lattice([*sentences, *personal(sentences, random.Random(seed))], analyzer)
    with progress("Training", _ITERATIONS) as advance:
        fitted = minimize(
            lattice.loss,
            np.zeros(len(lattice.names)),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": _ITERATIONS},
            callback=lambda _: advance(),
        )
    named = sorted(zip(lattice.names, fitted.x.tolist(), strict=True))
    weights = {name: round(weight, 2) for name, weight in named if abs(weight) >= _SMALLEST_WEIGHT}
    return Ranker(treebank=treebank, sentences=len(sentences), weights=weights)


class _Node(NamedTuple):
    row: int
    """The node's row in the feature matrix."""
    state: State
    fits: bool = True
    """Whether it is among the readings that fit the annotation best."""
    cost: float = 0.0


class _Lattice:
    """All sentences as one chain, with a column of readings for each token."""

    def __init__(self, sentences: Iterable[Sentence], analyzer: Analyzer) -> None:
        self._readings = cache(analyzer.readings)
        self._feature_rows: list[list[str]] = [[]]
        """The features of each distinct reading, then of each distinct pair of states. Row 0 is empty."""
        self._first_rows: dict[str, int] = {}
        columns = [column for sentence in sentences for column in self._columns(sentence)]
        self._offsets = np.cumsum([0, *map(len, columns)])
        nodes = [node for column in columns for node in column]
        self._node_rows = np.array([node.row for node in nodes])
        self._fits = np.array([node.fits for node in nodes], dtype=float)
        self._spelling_odds = np.exp([-node.cost for node in nodes])
        self._edge_rows, fitting_rows = self._edges(columns)
        fitting_rows.update(self._node_rows[self._fits > 0].tolist())
        self.names, self._matrix = _feature_matrix(self._feature_rows, fitting_rows)
        self._penalties = np.array([_penalty(name) for name in self.names])

    def _columns(self, sentence: Sentence) -> list[list[_Node]]:
        columns = [[_Node(0, START)]]
        denied = habits_denied([token for token, _ in sentence])
        for token, gold in sentence:
            columns.append(self._word(token, gold, denied) if is_arabic(token) else [_Node(0, state_of_sign(token))])
        return columns if columns[-1][0].state == END else [*columns, [_Node(0, END)]]

    def _word(self, token: str, gold: Gold | None, denied: int) -> list[_Node]:
        word = to_buckwalter(token)
        readings = self._readings(word)
        fits = [True] * len(readings)
        if gold and any(has_gold_clitics(reading, gold) for reading in readings):
            agreements = [agreement(reading, gold) for reading in readings]
            best = max(agreements)
            fits = [fit == best for fit in agreements]
        if word not in self._first_rows:
            self._first_rows[word] = len(self._feature_rows)
            self._feature_rows += [reading_features(word, reading) for reading in readings]
        costs = [typo_cost(r.typos) + line_cost(habits_needed(r.typos), denied) for r in readings]
        return [_Node(self._first_rows[word] + i, state_of(r), fits[i], costs[i]) for i, r in enumerate(readings)]

    def _edges(self, columns: list[list[_Node]]) -> tuple[np.ndarray, set[int]]:
        """Each edge's row of features, and the rows of edges between readings that fit."""
        pair_rows: dict[tuple[State, State], int] = {(END, START): 0}
        rows, fitting = [], set()
        for lefts, rights in pairwise(columns):
            for _, right, right_fits, _ in rights:
                for _, left, left_fits, _ in lefts:
                    row = pair_rows.setdefault((left, right), len(self._feature_rows))
                    if row == len(self._feature_rows):
                        self._feature_rows.append(pair_features(left, right))
                    if left_fits and right_fits:
                        fitting.add(row)
                    rows.append(row)
        return np.array(rows), fitting

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The penalized negative log-likelihood of the paths that fit, and its gradient."""
        row_weights = np.exp(self._matrix @ weights)
        nodes, edges = row_weights[self._node_rows] * self._spelling_odds, row_weights[self._edge_rows]
        node_shares, edge_shares = np.empty((2, len(nodes))), np.empty((2, len(edges)))
        log_all = path_expectations(self._offsets, nodes, edges, node_shares[0], edge_shares[0])
        log_fitting = path_expectations(self._offsets, nodes * self._fits, edges, node_shares[1], edge_shares[1])
        excess = np.bincount(self._node_rows, node_shares[0] - node_shares[1], len(row_weights))
        excess += np.bincount(self._edge_rows, edge_shares[0] - edge_shares[1], len(row_weights))
        pull = self._penalties * weights
        return log_all - log_fitting + (pull * weights).sum() / 2, self._matrix.T @ excess + pull


def _penalty(name: str) -> float:
    if name.startswith(LEXICAL):
        return _LEXICAL_PENALTY
    return _PRIOR_PENALTY if name.startswith(_PRIORS) else _SHAPE_PENALTY


def _feature_matrix(feature_rows: list[list[str]], fitting_rows: set[int]) -> tuple[list[str], csr_array]:
    """Feature names, and their counts in each row. Words are named only if the treebank attests them."""
    attested = {name for row in fitting_rows for name in feature_rows[row]}
    names = sorted({name for row in feature_rows for name in row if name in attested or not name.startswith(LEXICAL)})
    ids = {name: index for index, name in enumerate(names)}
    kept = [[ids[feature] for feature in features if feature in ids] for features in feature_rows]
    indices = np.array([index for row in kept for index in row], dtype=np.int64)
    offsets = np.cumsum([0, *map(len, kept)])
    return names, csr_array((np.ones(len(indices)), indices, offsets), shape=(len(kept), len(names)))
