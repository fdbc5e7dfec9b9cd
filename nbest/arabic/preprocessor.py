"""From raw lines to schemes: a line is tokenized and analysed once, however many schemes are written."""

import gc
import multiprocessing
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from nbest.arabic.analysis import Analysis
from nbest.arabic.analyzer import Analyzer
from nbest.arabic.lexicon import Lexicon, lexicon_files
from nbest.arabic.ranker import CACHED_TYPES, Disambiguator, read_ranker
from nbest.arabic.schemes import Scheme, render
from nbest.arabic.script import ascii_punctuation, to_buckwalter
from nbest.arabic.tokenization import arabic_tokens, english_tokens, is_arabic
from nbest.compute.threads import count_jobs

_BLOCK_LINES = 5000
"""One worker's task."""
_SERIAL_LINES = 200_000
"""Workers start only after this many lines, divided by their number, since each must analyse common words anew."""

_render = lru_cache(4 * CACHED_TYPES)(render)


@lru_cache(2)
def _load(lexicon: str | None, ranker: str | None, stamps: tuple[int, ...]) -> Disambiguator:
    """`stamps` only keys the cache, so that a file that was rewritten is read again."""
    weights = read_ranker(ranker)
    return Disambiguator(Analyzer(Lexicon(lexicon)), weights)


@dataclass(frozen=True)
class Preprocessor:
    """The lexicon and its cache of word types are loaded once in a process, and only if a scheme needs them."""

    schemes: tuple[Scheme, ...]
    buckwalter: bool = False
    lexicon: str | None = None
    ranker: str | None = None

    def stream(self, lines: Iterable[str], jobs: int | None = 1) -> Iterator[list[str]]:
        """For each line, in order, its text in each scheme. Memory does not grow with the number of lines."""
        workers, rest = count_jobs(jobs), iter(lines)
        yield from self._serial(islice(rest, None if workers == 1 else _SERIAL_LINES // workers))
        blocks = iter(lambda: list(islice(rest, _BLOCK_LINES)), [])
        if wave := list(islice(blocks, workers)):
            from joblib import Parallel, delayed

            with Parallel(len(wave), backend="loky") as parallel:
                while wave:
                    yield from chain.from_iterable(parallel(delayed(self._block)(block) for block in wave))
                    wave = list(islice(blocks, workers))

    def user_files(self) -> list[Path]:
        """The files of the user's own lexicon and ranker."""
        files = list(lexicon_files(self.lexicon).values()) if self.lexicon else []
        return [*files, Path(self.ranker)] if self.ranker else files

    def _block(self, lines: Sequence[str]) -> list[list[str]]:
        if multiprocessing.parent_process():  # the caches hold millions of objects, and no garbage
            gc.set_threshold(200_000)
        return list(self._serial(lines))

    def _serial(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return ([" ".join(words) for words in by_scheme] for by_scheme in self.words(lines))

    def words(self, lines: Iterable[str]) -> Iterator[list[list[str]]]:
        """For each line and scheme, what each word becomes."""
        disambiguator = self._disambiguator() if any(scheme.needs_analysis for scheme in self.schemes) else None
        for line in lines:
            tokens = arabic_tokens(line)
            analyses = disambiguator.analyze(tokens) if disambiguator else []
            yield [list(self._pieces(scheme, line, tokens, analyses)) for scheme in self.schemes]

    def _disambiguator(self) -> Disambiguator:
        stamps = tuple(path.stat().st_mtime_ns for path in self.user_files() if path.is_file())
        return _load(self.lexicon, self.ranker, stamps)

    def _pieces(self, scheme: Scheme, line: str, tokens: list[str], analyses: list[Analysis | None]) -> Iterable[str]:
        if scheme.base == "english":
            return english_tokens(line)
        if scheme.base == "written":
            return map(self._as_written, tokens)
        return [
            _render(analysis, scheme, self.buckwalter) if analysis else self._as_written(token)
            for token, analysis in zip(tokens, analyses, strict=True)
        ]

    def _as_written(self, token: str) -> str:
        if not self.buckwalter:
            return token
        return to_buckwalter(token) if is_arabic(token) else ascii_punctuation(token)
