"""Training the ranker: a conditional random field whose target is every path that fits the treebank best."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from nbest.arabic.analyzer import Analyzer
from nbest.arabic.cues import END, LEXICAL, START, State, pair_cues, reading_cues, state_of, state_of_sign
from nbest.arabic.lattice import path_expectations
from nbest.arabic.ranker import Ranker
from nbest.arabic.script import to_buckwalter
from nbest.arabic.tokens import is_arabic
from nbest.arabic.treebank import Gold, Sentence, agreement, has_gold_clitics
from nbest.progress import progress

_PENALTY = 0.3
_ITERATIONS = 80
_SMALLEST_WEIGHT = 0.02
_CARELESS_SHARE = 0.25
_HABITS = ({"أ": "ا", "إ": "ا", "آ": "ا"}, {"ى": "ي"}, {"ي ": "ى "}, {"ة": "ه"})


def train_ranker(sentences: Sequence[Sentence], analyzer: Analyzer, treebank: str, seed: int = 0) -> Ranker:
    """Fit the weights. `treebank` is a name to record; `seed` picks the sentences that are also seen misspelled."""
    lattice = _Lattice([*sentences, *_careless_copies(sentences, random.Random(seed))], analyzer)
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


def _careless_copies(sentences: Sequence[Sentence], rng: random.Random) -> Iterator[Sentence]:
    """An edited treebank has too few slips to learn what they cost, so some sentences are repeated with them."""
    for sentence in sentences:
        if rng.random() < _CARELESS_SHARE:
            habit = {right: slip for habit in rng.sample(_HABITS, 2) for right, slip in habit.items()}
            yield [(_misspell(token, habit), gold) for token, gold in sentence]


def _misspell(token: str, habit: dict[str, str]) -> str:
    token += " "
    for right, slip in habit.items():
        token = token.replace(right, slip)
    return token.rstrip()


class _Lattice:
    """All sentences as one chain, with a column of readings for each token."""

    def __init__(self, sentences: Iterable[Sentence], analyzer: Analyzer) -> None:
        self._readings = cache(analyzer.readings)
        self._cue_rows: list[list[str]] = [[]]
        """The features of each distinct reading, then of each distinct pair of states. Row 0 is empty."""
        self._first_rows: dict[str, int] = {}
        columns = [column for sentence in sentences for column in self._columns(sentence)]
        self._offsets = np.cumsum([0, *map(len, columns)])
        self._node_rows = np.array([row for column in columns for row, _, _ in column])
        self._fits = np.array([fits for column in columns for _, _, fits in column], dtype=float)
        self._edge_rows, fitting_rows = self._edges(columns)
        fitting_rows.update(self._node_rows[self._fits > 0].tolist())
        self.names, self._matrix = _feature_matrix(self._cue_rows, fitting_rows)

    def _columns(self, sentence: Sentence) -> list[list[tuple[int, State, bool]]]:
        """For each reading: its row of features, its state, and whether it fits the annotation."""
        columns = [[(0, START, True)]]
        for token, gold in sentence:
            columns.append(self._word(token, gold) if is_arabic(token) else [(0, state_of_sign(token), True)])
        return columns if columns[-1][0][1] == END else [*columns, [(0, END, True)]]

    def _word(self, token: str, gold: Gold | None) -> list[tuple[int, State, bool]]:
        word = to_buckwalter(token)
        readings = self._readings(word)
        if word not in self._first_rows:
            self._first_rows[word] = len(self._cue_rows)
            self._cue_rows += [reading_cues(word, reading) for reading in readings]
        fits = [True] * len(readings)
        if gold and any(has_gold_clitics(reading, gold) for reading in readings):
            agreements = [agreement(reading, gold) for reading in readings]
            best = max(agreements)
            fits = [found == best for found in agreements]
        return [(self._first_rows[word] + i, state_of(reading), fits[i]) for i, reading in enumerate(readings)]

    def _edges(self, columns: list[list[tuple[int, State, bool]]]) -> tuple[np.ndarray, set[int]]:
        """Each edge's row of features, and the rows of edges between readings that fit."""
        pair_rows: dict[tuple[State, State], int] = {(END, START): 0}
        rows, fitting = [], set()
        for lefts, rights in pairwise(columns):
            for _, right, right_fits in rights:
                for _, left, left_fits in lefts:
                    row = pair_rows.setdefault((left, right), len(self._cue_rows))
                    if row == len(self._cue_rows):
                        self._cue_rows.append(pair_cues(left, right))
                    if left_fits and right_fits:
                        fitting.add(row)
                    rows.append(row)
        return np.array(rows), fitting

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The penalized negative log-likelihood of the paths that fit, and its gradient."""
        row_weights = np.exp(self._matrix @ weights)
        nodes, edges = row_weights[self._node_rows], row_weights[self._edge_rows]
        node_shares, edge_shares = np.empty((2, len(nodes))), np.empty((2, len(edges)))
        log_all = path_expectations(self._offsets, nodes, edges, node_shares[0], edge_shares[0])
        log_fitting = path_expectations(self._offsets, nodes * self._fits, edges, node_shares[1], edge_shares[1])
        excess = np.bincount(self._node_rows, node_shares[0] - node_shares[1], len(row_weights))
        excess += np.bincount(self._edge_rows, edge_shares[0] - edge_shares[1], len(row_weights))
        penalty = _PENALTY * np.square(weights).sum() / 2
        return log_all - log_fitting + penalty, self._matrix.T @ excess + _PENALTY * weights


def _feature_matrix(cue_rows: list[list[str]], fitting_rows: set[int]) -> tuple[list[str], csr_array]:
    """Feature names, and their counts in each row. Words are named only if the treebank attests them."""
    attested = {cue for row in fitting_rows for cue in cue_rows[row]}
    names = sorted({cue for cues in cue_rows for cue in cues if cue in attested or not cue.startswith(LEXICAL)})
    ids = {name: index for index, name in enumerate(names)}
    kept = [[ids[cue] for cue in cues if cue in ids] for cues in cue_rows]
    indices = np.array([index for row in kept for index in row], dtype=np.int64)
    offsets = np.cumsum([0, *map(len, kept)])
    return names, csr_array((np.ones(len(indices)), indices, offsets), shape=(len(kept), len(names)))
