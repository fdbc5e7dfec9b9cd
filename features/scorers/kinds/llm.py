"""`llm:MODEL`: an LLM on a server judges each translation from 0 to 100."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from features.scorers.base import Item, Scorer
from features.scorers.llm.chat import Chat, describe_problems
from features.scorers.llm.prompts import fill, judging_prompt, read_prompt
from features.scorers.llm.scores import read_score
from features.scorers.llm.server import Answer
from features.scorers.llm.settings import LlmSettings
from nbest.compute.arrays import Floats
from nbest.errors import counted, log


class Llm(Scorer):
    kind = "llm"

    def __init__(self, location: str, device: str = "auto", jobs: int | None = None) -> None:
        super().__init__(location, device, jobs)
        self._settings = LlmSettings.parse(location)
        self._own_prompt = read_prompt(self._settings, "hypothesis", ["source", "reference"])
        self._chat = Chat(self._settings, jobs, with_probabilities=True)

    @classmethod
    def paths(cls, location: str) -> list[Path]:
        return LlmSettings.parse(location).paths()

    @property
    def spec(self) -> str:
        """Without the time limit, which changes no score."""
        return re.sub(r",timeout=[0-9.]+|(?<=:)timeout=[0-9.]+,|:timeout=[0-9.]+$", "", self.label)

    @property
    def identity(self) -> str:
        return self._chat.identify()[0]

    @property
    def reads_references(self) -> bool:
        return self._own_prompt is None or "{reference}" in self._own_prompt

    def values(self, items: Sequence[Item]) -> Floats:
        """The cache holds the answers rather than the scores, and `Chat` looks after it."""
        if self.remote:
            log.warning(f"--scheduler has no effect on {self.label}; --jobs sets how many requests are sent at a time")
        with self.lock:
            return self.compute(items)[:, None]

    def compute(self, items: Sequence[Item]) -> Floats:
        if (own := self._own_prompt) is None:
            self.require([item for item in items if item[2] is None], source=True)
        else:
            self.require(items, source="{source}" in own, reference="{reference}" in own)
        prompts = [self._prompt(*item) for item in items]
        answers = self._chat.answers(prompts)
        scores = {prompt: read_score(answer) for prompt, answer in answers.items()}
        self._report(answers, scores)
        return np.array([scores[prompt] for prompt in prompts])

    def _prompt(self, source: str | None, hypothesis: str | None, reference: str | None) -> str:
        prompt = self._own_prompt or judging_prompt(self._settings.language, source is not None, bool(reference))
        texts = {"source": source, "hypothesis": hypothesis, "reference": reference}
        return fill(prompt, {name: [text or ""] for name, text in texts.items()})

    def _report(self, answers: Mapping[str, Answer], scores: Mapping[str, float]) -> None:
        missing = [answers[prompt] for prompt, score in scores.items() if math.isnan(score)]
        if missing:
            unread = next((answer.text for answer in missing if answer.text), None)
            log.warning(
                f"{self.label} gave no score for {len(missing)} of {counted(len(answers), 'distinct text')}: "
                f"{describe_problems(answer.problem or 'unreadable' for answer in missing)}."
                + (f" One unreadable answer begins: {unread[:80]!r}" if unread else "")
            )
        if len(missing) < len(answers) and not any(answer.tokens for answer in answers.values()):
            log.info(
                f"{self.label} gave no token probabilities, so its scores are the numbers that it wrote, and many may "
                "be equal"
            )
