"""Many prompts at once: each distinct one is sent once, and its answer is cached as soon as it arrives."""

import json
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from queue import SimpleQueue

from features.scorers.cache import BYPASS, ScoreCache, fingerprint
from features.scorers.llm.server import CUT_OFF, FAILED, Answer, RequestError, Server
from features.scorers.llm.settings import LlmSettings
from nbest.compute.progress import progress
from nbest.compute.threads import count_jobs
from nbest.errors import InputError, counted, log

_AT_A_TIME = 8
_MOST_FAILURES = 16
"""After this many failures in a row, the server is taken to be down."""
_WEIGHTS: dict[int | None, float] = {400: 0, 413: 0, 422: 0, 403: 0.25, 500: 0.25, 200: 0.25}
"""Once the model has answered, these statuses count for less, since a text may cause them, as by being too long."""
_HINTS = {
    None: "Check that the server is running, and OPENAI_BASE_URL.",
    401: "Check OPENAI_API_KEY.",
    404: "Check the model's name, and that OPENAI_BASE_URL ends as the server wants, usually in /v1.",
    408: "Give fewer --jobs, or a longer time as in MODEL:timeout=900.",
    429: "Give fewer --jobs, or check your quota.",
}
_SHORTEST_CONTEXT = 500


class Chat:
    def __init__(self, settings: LlmSettings, jobs: int | None, with_probabilities: bool = False) -> None:
        self._server, self._cache = Server(settings, with_probabilities), ScoreCache()
        self._model, self._at_a_time = settings.model, count_jobs(_AT_A_TIME if jobs is None else jobs)
        self._has_answered = False

    def identify(self) -> tuple[str, RequestError | None]:
        """The model's key in the cache, and an error if it is only that of the model that the server last had.

        Such a key serves for cached answers while the server is down. New answers may come from another model.
        """
        server, failure = self._server, None
        key = fingerprint("served", server.address, self._model)
        try:
            served = server.served_model()
            self._cache.put([key], [json.dumps(served).encode()])
        except RequestError as error:
            last = self._cache.get([key])[0]
            served, failure = (json.loads(last), error) if last else (self._model, None)
        return fingerprint("llm", server.address, served, server.parameters).hex(), failure

    def answers(self, prompts: Sequence[str]) -> dict[str, Answer]:
        """The answer to each distinct prompt. One that failed is not cached, and so is sent again by the next run."""
        identity, failure = self.identify()
        keys = {prompt: fingerprint(identity, prompt) for prompt in prompts}
        cached = zip(keys, self._cache.get(list(keys.values())), strict=True)
        answers = {prompt: Answer(**json.loads(value)) for prompt, value in cached if value}
        if unsent := sorted((prompt for prompt in keys if prompt not in answers), key=len):
            if failure:
                raise self._no_answer(failure)
            log.info(
                f"sending {counted(len(unsent), 'request')} for {self._model} to {self._server.host}, "
                f"up to {self._at_a_time} at a time; {len(answers)} cached"
            )
            self._has_answered |= bool(answers)
            answers |= self._send({prompt: keys[prompt] for prompt in unsent})
        elif answers:
            log.info(f"{self._model} has {counted(len(answers), 'answer')} cached, so no text is sent. {BYPASS}.")
        # A word is at least one token.
        if cut := sum(_SHORTEST_CONTEXT < each.prompt_tokens < len(text.split()) for text, each in answers.items()):
            log.warning(
                f"{self._server.host} read only part of {counted(cut, 'prompt')}. "
                f"Give it a longer context, or give shorter segments. {BYPASS}."
            )
        return answers

    def _send(self, keys: dict[str, bytes]) -> dict[str, Answer]:
        answers: dict[str, Answer] = {}
        failures: list[RequestError] = []
        in_a_row, stop = 0.0, threading.Event()
        try:
            with progress(f"Asking {self._model}", len(keys)) as advance:
                for arrived in self._arrivals(list(keys), stop):
                    good = {prompt: result for prompt, result in arrived if isinstance(result, Answer)}
                    self._cache.put(map(keys.__getitem__, good), [json.dumps(vars(a)).encode() for a in good.values()])
                    answers |= good
                    self._has_answered |= bool(good)
                    errors = [result for _, result in arrived if isinstance(result, RequestError)]
                    failures += errors
                    in_a_row = 0 if good else in_a_row + sum(self._weight(e.status, bool(answers)) for e in errors)
                    if in_a_row >= _MOST_FAILURES:
                        stop.set()
                    advance(len(arrived))
        finally:
            self._report(list(answers.values()))
        if stop.is_set() or not self._has_answered:
            raise self._no_answer(failures[-1])
        if failures:
            log.warning(
                f"{counted(len(failures), 'request')} failed; the same command sends only these again. "
                f"The last one got: {failures[-1]}"
            )
        return dict.fromkeys(keys, Answer(problem=FAILED)) | answers

    def _no_answer(self, failure: RequestError) -> InputError:
        hint = _HINTS.get(failure.status, "Check the server, and the model's name.")
        hint += " The same command resumes from the cache." * self._has_answered
        return InputError(f"{self._server.host} does not answer for {self._model} ({failure})", hint=hint)

    def _weight(self, status: int | None, is_up: bool) -> float:
        """How far a failure counts towards giving up. `is_up` says whether the server has just answered others."""
        if status in (401, 402) or (status in (None, 404) and not is_up):
            return _MOST_FAILURES
        return _WEIGHTS.get(status, 1) if self._has_answered else 1

    def _arrivals(self, prompts: list[str], stop: threading.Event) -> Iterator[list[tuple[str, object]]]:
        """Answers and errors as they come. Others are sent only when the caller has saved these, and none after `stop`.

        The threads are daemons, unlike an executor's, so that Ctrl-C does not wait for the server. Each sends many
        requests, because starting a thread is slow on a busy machine.
        """
        to_send: SimpleQueue[str | None] = SimpleQueue()
        done: SimpleQueue[tuple[str, object]] = SimpleQueue()

        def send() -> None:
            while (prompt := to_send.get()) is not None:
                try:
                    done.put((prompt, self._server.ask(prompt)))
                except Exception as error:
                    done.put((prompt, error))

        waiting, running, n_threads = iter(prompts), 0, min(self._at_a_time, len(prompts))
        try:
            for _ in range(n_threads):
                threading.Thread(target=send, daemon=True).start()
            while True:
                for prompt in islice(waiting, 0 if stop.is_set() else n_threads - running):
                    to_send.put(prompt)
                    running += 1
                if not running:
                    return
                arrived = [done.get()]
                arrived += [done.get() for _ in range(done.qsize())]
                running -= len(arrived)
                yield arrived
                for _, result in arrived:
                    if isinstance(result, Exception) and not isinstance(result, RequestError):
                        raise result
        finally:
            for _ in range(n_threads):
                to_send.put(None)

    def _report(self, answers: list[Answer]) -> None:
        if not answers:
            return
        sent, received = sum(each.prompt_tokens for each in answers), sum(each.reply_tokens for each in answers)
        used = f"used {sent:,} prompt tokens and {received:,} reply tokens" if sent else "did not count their tokens"
        log.info(f"{self._model} answered {counted(len(answers), 'request')}, and {used}")
        if "temperature" not in self._server.accepted:
            log.info(f"{self._model} does not accept a temperature of 0, so its answers may differ from run to run")


def describe_problems(problems: Iterable[str]) -> str:
    """Such as `2 refused, 1 cut off`, and what to do about the latter."""
    counts = Counter(sorted(problems))
    advice = ". For longer replies, give a higher MODEL:max_tokens=N" if counts[CUT_OFF] else ""
    return ", ".join(f"{number} {problem}" for problem, number in counts.most_common()) + advice
