"""`rewrite`: an LLM writes one more translation of each segment, from its best candidates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, TextIO

from combiner.arguments import Expand, flattened
from combiner.model.model import Model
from combiner.rescoring.chooser import Chooser
from combiner.rescoring.options import ChoiceOptions
from combiner.rescoring.rescorer import RescoredBlock
from features.models.config import FeatureConfig
from features.scorers.llm.chat import Chat, describe_problems
from features.scorers.llm.prompts import fill, read_prompt, rewriting_prompt
from features.scorers.llm.server import REFUSED, Answer
from features.scorers.llm.settings import LlmSettings
from nbest.errors import InputError, check_positive, counted, log
from nbest.files.reading import FilePath
from nbest.formats.jsonl import is_named_json
from nbest.formats.records.tables import table_suffix
from nbest.formats.records.writing import RecordWriter
from nbest.formats.writing import OneLine
from nbest.loading import Inputs, ReadOptions
from nbest.pool.origins import Origins

_IN_TAGS = re.compile(r"<(?P<tag>(?:translation|candidate|answer)(?:-\d+)?)>(?P<text>.*)</(?P=tag)>", re.DOTALL)
_TAG = re.compile(r"</?(?:source|translation|candidate)(?:-\d+)?>")
_APOLOGY = re.compile(r"sorry|apolog|can(?:not|['’]t)|unable|not able|won['’]t", re.IGNORECASE)
_REFUSAL = re.compile(rf"(?:I\b|Sorry).{{0,40}}(?:{_APOLOGY.pattern}) (?:to )?(?:assist|help|comply|translate|provide)")


@dataclass(frozen=True)
class Rewriting:
    texts: list[str]
    """One for each segment. A missing one is blank, which `combine` takes for a failure of this system."""
    missing: dict[int, str]
    """For each segment without a translation, counted from 0, why: refused, cut off, failed or unreadable."""


@dataclass(frozen=True)
class _Request:
    prompt: str | None
    """None if the source is blank."""
    shown: list[str]
    """The source and the candidates."""


class Rewriter:
    def __init__(self, llm: str, nbest: int, jobs: int | None) -> None:
        check_positive(nbest, "nbest")
        self.settings, self._nbest = LlmSettings.parse(llm.removeprefix("llm:")), nbest  # as --scorer spells it
        self._prompt = read_prompt(self.settings, "candidates", ["source"]) or rewriting_prompt(self.settings.language)
        self._chat = Chat(self.settings, jobs)

    def rewrite(
        self, inputs: Inputs, chooser: Chooser, reading: ReadOptions, choice: ChoiceOptions
    ) -> tuple[Rewriting, list[Origins]]:
        """Also gives each block's ids, if `reading` keeps them. All input is read before any request is sent."""
        requests: list[_Request] = []
        origins: list[Origins] = []
        if chooser.complete(choice).split:
            problem = "the model was tuned with --split, but rewrite ranks whole texts"
            raise InputError(problem, hint="Leave out --model, or give one that was tuned without --split.")
        for block in chooser.blocks(inputs, reading, choice):
            requests += self._requests(block)
            origins += filter(None, [block.corpus.origins])
        answers = self._chat.answers([request.prompt for request in requests if request.prompt])
        texts, missing = [], {}
        for segment, request in enumerate(requests):
            answer = _translation(answers[request.prompt], request.shown) if request.prompt else Answer()
            texts.append(answer.text)
            if answer.problem:
                missing[segment] = answer.problem
        if missing:
            log.warning(
                f"the LLM gave no translation for {len(missing)} of {counted(len(texts), 'segment')}. "
                f"They are left blank, the first at line {min(missing) + 1}: "
                f"{describe_problems(missing.values())}"
            )
        return Rewriting(texts, missing), origins

    def _requests(self, block: RescoredBlock) -> list[_Request]:
        pool, requests = block.corpus.pool, []
        for segment in range(pool.n_segments):
            rows = block.ranking(segment, self._nbest + 1)
            sources = block.corpus.source_of(pool.systems[pool.system[rows[0]]])
            if sources is None:
                raise InputError("rewriting needs the source", hint="Give --source FILE.")
            usable = [row for row in rows if pool.succeeded is None or pool.succeeded[row]]
            candidates = [text for row in usable if (text := pool.texts[row]).strip()][: self._nbest]
            prompt = fill(self._prompt, {"source": [sources[segment]], "candidates": candidates})
            requests.append(_Request(prompt if sources[segment].strip() else None, [sources[segment], *candidates]))
        return requests


def _translation(answer: Answer, shown: list[str]) -> Answer:
    """The answer without tags around it, or its problem. Tags and apologies are text if the segment has some too."""
    if answer.problem:
        return answer
    text, segment = answer.text, "\n".join(shown)
    if (inside := _IN_TAGS.fullmatch(text)) and f"<{inside['tag']}>" not in segment:
        text = inside["text"].strip()
    if _REFUSAL.match(text) and not _APOLOGY.search(segment):
        return Answer(problem=REFUSED)
    if not text or re.search("[\0\ud800-\udfff]", text) or any(tag not in segment for tag in _TAG.findall(text)):
        return Answer(problem="unreadable")
    return Answer(text)


def holds_records(output: FilePath | None) -> bool:
    return bool(is_named_json(output) or table_suffix(output))


def write_system(file: TextIO, output: FilePath | None, texts: list[str], origins: list[Origins]) -> None:
    """Records with the segments' ids if the name of `output` asks for them, and else a line for each segment."""
    if not holds_records(output):
        one_line = OneLine("plain text", "An output named *.jsonl keeps them.")
        file.writelines(one_line(text) + "\n" for text in texts)
        return
    writer, rest = RecordWriter(file, origins[0], output), iter(texts)
    for block in origins:
        writer.write(block, [(segment, "", 0, next(rest)) for segment in range(len(block.ids))])


@flattened
def rewrite(
    inputs: Annotated[Inputs, Expand(Inputs.of, without=("references", "metric_scores"))],
    reading: Annotated[ReadOptions, Expand(ReadOptions.of)],
    choice: Annotated[
        ChoiceOptions, Expand(ChoiceOptions.of, without=("per_document", "tokenize", "lowercase", "split"))
    ],
    *,
    llm: str,
    nbest: int = 4,
    model: Model | FilePath | None = None,
    config: FilePath | FeatureConfig | None = None,
    scorer: str | Sequence[str] | Mapping[str, str] | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Rewriting:
    """Ask an LLM for one more translation of each segment. The keywords are the flags of `combiner rewrite`.

    It sees the source and the `nbest` best distinct candidates, as `combine` ranks them with the same keywords.
    """
    chooser = Chooser(model, config=config, scorer=scorer, jobs=jobs, device=device)
    return Rewriter(llm, nbest, jobs).rewrite(inputs, chooser, reading, choice)[0]
