"""The `llm:` scorer against a stand-in server that takes 100 ms for a reply: one request at a time, and sixteen."""

import os
import tempfile
import time

from benchmarks.harness import print_table
from benchmarks.llm_server import StandIn
from features.scorers.base import ScorerInput
from features.scorers.kinds.llm import Llm

REQUESTS = 320


def slowly(prompt: str) -> str:
    time.sleep(0.1)
    return "80"


def seconds(jobs: int) -> float:
    """Without the first request, which loads the client. Every answer is saved to the cache."""
    judge = Llm(f"model-{jobs}", jobs=jobs)
    judge.score([ScorerInput("source", "first")])
    start = time.perf_counter()
    assert (judge.score([ScorerInput("source", f"text {number}") for number in range(REQUESTS)]) == 80).all()
    return time.perf_counter() - start


def main() -> None:
    with StandIn(slowly) as server, tempfile.TemporaryDirectory() as cache:
        os.environ.update(OPENAI_BASE_URL=server.url, OPENAI_API_KEY="", COMBINER_CACHE=cache, no_proxy="*")
        one, many = seconds(1), seconds(16)
    rows = [["one at a time", f"{one:.2f}"], ["16 at a time", f"{many:.2f}"], ["times faster", f"{one / many:.1f}"]]
    print_table([f"{REQUESTS} requests", "Seconds"], rows)


if __name__ == "__main__":
    main()
