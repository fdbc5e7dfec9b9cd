"""An LLM as the judge on the rated tasks, beside each task's recorded quality estimates.

It sends each distinct translation to the server in OPENAI_BASE_URL. Answers are cached, so it can be stopped and rerun.
"""

import logging
from itertools import pairwise

import numpy as np

import combiner
from benchmarks.harness import parser_with_data, print_table
from benchmarks.quality.rated import RatedHalf, read_tasks
from benchmarks.quality.ratings import preferred_system, removed, total
from features.scorers.kinds.llm import Llm
from features.scorers.llm.settings import LlmSettings
from nbest.compute.arrays import Floats

LANGUAGES = {"cs": "Czech", "de": "German", "en": "English", "hi": "Hindi", "ja": "Japanese", "ml": "Malayalam"}
LANGUAGES |= {"nl": "Dutch", "ru": "Russian", "zh": "Chinese"}


def judge(spec: str, half: RatedHalf, jobs: int | None) -> Floats:
    """(candidates,) with the task's target language in the prompt, unless the spec has its own."""
    settings = LlmSettings.parse(spec)
    if not (settings.prompt or settings.language):
        spec += f"{':' if spec == settings.model else ','}language={LANGUAGES[half.task[-2:]]}"
    return Llm(spec, jobs=jobs).features(half.corpus)[""]


def agreement(half: RatedHalf, scores: Floats) -> Floats:
    """For each pair in a segment that people rated differently: 1 if the scores agree, and 0.5 for a tie or a gap."""
    pairs = []
    for start, stop in pairwise(half.corpus.pool.offsets):
        errors, ours = half.errors[start:stop], scores[start:stop]
        pairs.append(np.nan_to_num(np.sign(ours[:, None] - ours))[errors[:, None] < errors])
    return (1 + np.concatenate(pairs)) / 2


def combined(half: RatedHalf, scores: Floats) -> float:
    """The errors of `combine` with these scores as its only estimates."""
    pool = half.corpus.pool
    by_system = {name: scores[pool.system == index] for index, name in enumerate(pool.systems)}
    return half.errors_of(combiner.combine(**half.inputs([]) | {"scores": {"qe": by_system}}).texts).sum()


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--llm", required=True, metavar="MODEL[:OPTION=VALUE,...]")
    parser.add_argument("--tasks", nargs="+", help="by default, all of them")
    parser.add_argument("--jobs", type=int, help="requests at a time")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    tasks, rows, ratios, log = read_tasks(arguments.data), [], [], logging.getLogger("combiner")
    if unknown := set(arguments.tasks or ()) - set(tasks):
        parser.error(f"no task is named {min(unknown)}; choose from {', '.join(tasks)}")
    for task in arguments.tasks or tasks:
        halves = tasks[task]
        log.setLevel(logging.INFO)
        estimates = {arguments.llm: [judge(arguments.llm, half, arguments.jobs) for half in halves]}
        estimates |= {name: [half.corpus.pool.scores[name] for half in halves] for name in halves[0].estimates}
        log.setLevel(logging.ERROR)
        for name, scores in estimates.items():
            ratio = sum(map(combined, halves, scores)) / total(preferred_system, halves)
            accuracy, missing = np.hstack(list(map(agreement, halves, scores))), np.isnan(np.hstack(scores))
            rows.append(
                [task, name, f"{100 * missing.mean():.1f}", f"{100 * accuracy.mean():.1f}", f"{100 * (1 - ratio):+.1f}"]
            )
            if name == arguments.llm:
                ratios.append(ratio)
    if len(ratios) > 1:
        rows.append(["all", arguments.llm, "", "", removed(ratios)])
    print_table(["Task", "Estimate", "Missing, %", "Pairwise accuracy, %", "Errors removed, %"], rows)


if __name__ == "__main__":
    try:
        main()
    except combiner.InputError as error:
        raise SystemExit(f"error: {error}") from None
