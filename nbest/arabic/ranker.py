"""Choosing among readings in context: the best path through a sentence under a linear-chain model."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Literal, NamedTuple

from pydantic import Field, StrictFloat

from nbest.arabic.analysis import Analysis
from nbest.arabic.analyzer import Analyzer
from nbest.arabic.features import END, START, State, pair_features, reading_features, state_of, state_of_sign
from nbest.arabic.habits import habits_denied, habits_needed, habits_shown, line_cost, typo_cost
from nbest.arabic.script import to_buckwalter
from nbest.arabic.tokenization import is_arabic
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, read_json

SHIPPED_RANKER = Path(__file__).with_name("ranker.json.gz")
CACHED_TYPES = 2**18
"""Word types remembered at once, which bounds memory on a corpus of any size."""

_MARGIN = 7.0
"""A reading this far behind its word's best, in natural log odds, is dropped before context is looked at."""


class Ranker(Schema):
    format_version: Literal[1] = 1
    treebank: str
    """The name of the file that it was trained on."""
    sentences: int
    weights: dict[str, StrictFloat] = Field(min_length=1)


def read_ranker(path: FilePath | None = None) -> Ranker:
    """A ranker that `train_ranker` made, or else the one that ships in the package."""
    return read_json(path or SHIPPED_RANKER, Ranker, "ranker")


class _Choice(NamedTuple):
    state: int
    score: float
    analysis: Analysis | None
    habits: int = 0


class Disambiguator:
    """Analyses and scores each word type once; only the search through a sentence is done for each token."""

    def __init__(self, analyzer: Analyzer, ranker: Ranker) -> None:
        self._analyzer, self._weights = analyzer, ranker.weights
        self._lock = Lock()
        self._states: list[State] = []
        self._state_ids: dict[State, int] = {}
        self._pair_scores: list[dict[int, float]] = []
        """Indexed by the right state, and then by the left state."""
        self._choices = lru_cache(CACHED_TYPES)(self._find_choices)
        self._start, self._end = ([_Choice(self._state_id(state), 0.0, None)] for state in (START, END))

    def analyze(self, tokens: Sequence[str]) -> list[Analysis | None]:
        """The analysis of each of a line's `arabic_tokens`; None for one that is not an Arabic word."""
        with self._lock:  # states are numbered as they are met
            return self._best_path(tokens)

    def _best_path(self, tokens: Sequence[str]) -> list[Analysis | None]:
        columns = [self._start, *map(self._choices, tokens)]
        if columns[-1] != self._end:
            columns.append(self._end)
        shown = habits_shown(column[0].habits for column in columns)
        cost = partial(line_cost, denied=habits_denied(tokens), shown=shown)
        totals, pointers = [0.0], []
        for position in range(1, len(columns)):
            totals, best_lefts = self._advance(columns[position - 1], totals, columns[position], cost)
            pointers.append(best_lefts)
        path, index = [], 0
        for column, best_lefts in zip(reversed(columns), reversed(pointers), strict=False):
            path.append(column[index].analysis)
            index = best_lefts[index]
        return path[::-1][: len(tokens)]

    def _advance(
        self, lefts: list[_Choice], totals: list[float], rights: list[_Choice], cost: Callable[[int], float]
    ) -> tuple[list[float], list[int]]:
        """One step of Viterbi: the best total that ends in each right choice, and the left choice that it comes by."""
        new_totals, best_lefts = [], []
        for right, score, _, habits in rights:
            pair_scores = self._pair_scores[right]
            best, best_left = float("-inf"), 0
            for index, (left, _, _, _) in enumerate(lefts):
                pair = pair_scores.get(left)
                if pair is None:
                    pair = pair_scores[left] = self._score(pair_features(self._states[left], self._states[right]))
                if totals[index] + pair > best:
                    best, best_left = totals[index] + pair, index
            new_totals.append(best + score - (habits and cost(habits)))
            best_lefts.append(best_left)
        return new_totals, best_lefts

    def _find_choices(self, token: str) -> list[_Choice]:
        """The best reading for each state and set of spelling habits, likeliest first. No other can win."""
        if not is_arabic(token):
            return [_Choice(self._state_id(state_of_sign(token)), 0.0, None)]
        word = to_buckwalter(token)
        scored = [
            (self._score(reading_features(word, reading)) - typo_cost(reading.typos), reading)
            for reading in self._analyzer.readings(word)
        ]
        scored.sort(key=lambda pair: -pair[0])
        choices: dict[tuple[int, int], _Choice] = {}
        for score, reading in scored:
            if score >= scored[0][0] - _MARGIN:
                state, habits = self._state_id(state_of(reading)), habits_needed(reading.typos)
                choices.setdefault((state, habits), _Choice(state, score, reading.analysis, habits))
        return list(choices.values())

    def _score(self, features: Iterable[str]) -> float:
        return sum(filter(None, map(self._weights.get, features)))

    def _state_id(self, state: State) -> int:
        if state not in self._state_ids:
            self._state_ids[state] = len(self._states)
            self._states.append(state)
            self._pair_scores.append({})
        return self._state_ids[state]
