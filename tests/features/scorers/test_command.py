import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from features.scorers import ScorerOptions
from features.scorers.base import ScorerInput
from nbest.errors import InputError

TEXTS = ["a b c", "a", "a b c d", "a b", "a"]
COUNTS = [3, 1, 4, 2, 1]


def scorer_of(spec):
    return ScorerOptions.of(scorer={"s": spec}).open().by_name["s"]


def scores(spec, texts=TEXTS):
    return scorer_of(spec).score([ScorerInput("x", text) for text in texts]).tolist()


def test_each_distinct_text_is_scored_once_shortest_first(counting):
    assert scores(counting.spec) == COUNTS
    assert scores(counting.spec, ["a b", "é\n\u2028"]) == [2, 1]
    asked = ["a", "a b", "a b c", "a b c d", "é\n\u2028"]
    assert counting.requests == [{"source": "x", "hypothesis": text} for text in asked]


def test_a_changed_script_or_data_file_scores_again(write):
    script = write("s.py", "import sys\nfor _ in sys.stdin: print(open(sys.argv[1].partition('=')[2]).read())")
    spec = f"command:{sys.executable} {script} --value={write('value', '1')}"
    assert scores(spec, ["a"]) == [1]
    write("value", "20")
    assert scores(spec, ["a"]) == [20]
    write("s.py", "print(3, end='')")
    assert scores(spec, ["a"]) == [3]


def test_a_program_may_read_everything_before_it_answers(write):
    script = write("s.py", "import sys\nfor line in sys.stdin.readlines(): print(0.123456789012345, end='\\r\\n')")
    assert scores(f"command:{sys.executable} {script}", list(map(str, range(9000)))) == [0.123456789012345] * 9000


@pytest.mark.parametrize(
    ("mishap", "message", "asked_again"),
    [
        ("sys.exit('out of credit')", r"status 1 after 2 of 4 lines(.|\n)*last words:\s+out of credit", 2),
        ("print(7, end='', flush=True); os.kill(os.getpid(), 9)", "killed by signal 9 after 2 of 4", 2),
        ("print('I would say 7')", "printed 'I would say 7' as line 3", 2),
        ("print('nan')", "printed 'nan' as line 3", 2),
        ("next(sys.stdin)", "status 0 after 3 of 4 lines", 4),
        ("print(9)", "more than 4 lines", 4),
    ],
)
def test_a_failure_keeps_only_what_is_sound(counting, monkeypatch, mishap, message, asked_again):
    scores(counting.spec, ["earlier"])
    monkeypatch.setenv("MISHAP", f"if number == 2: {mishap}")
    with pytest.raises(InputError, match=message):
        scores(counting.spec)
    monkeypatch.delenv("MISHAP")
    before = len(counting.requests)
    assert scores(counting.spec, [*TEXTS, "earlier"]) == [*COUNTS, 1]
    assert len(counting.requests) - before == asked_again


def test_a_killed_run_resumes(counting, cache):
    wait = f"while sqlite3.connect({str(cache / 'scores-1.sqlite')!r}).execute('select count(*) from scores').fetchone() < (3,): time.sleep(0.02)"  # noqa: E501
    mishap = f"if number == 2:\n import sqlite3, time\n {wait}\n os.kill(os.getppid(), 9); sys.exit()"
    run = "import sys; from features.scorers.kinds.command import *; "
    run += f"Command(sys.argv[1]).score([ScorerInput('x', text) for text in {TEXTS}])"
    arguments = [sys.executable, "-c", run, counting.spec.removeprefix("command:")]
    assert subprocess.run(arguments, env={**os.environ, "MISHAP": mishap}, timeout=60).returncode == -signal.SIGKILL
    assert scores(counting.spec) == COUNTS
    assert [request["hypothesis"] for request in counting.requests[3:]] == ["a b c", "a b c d"]


def test_threads_share_a_scorer_and_runs_share_a_cache(counting, caplog):
    shared, requests = scorer_of(counting.spec), [ScorerInput("x", text) for text in TEXTS]
    with ThreadPoolExecutor(4) as threads:
        assert [found.tolist() for found in threads.map(shared.score, [requests] * 4)] == [COUNTS] * 4
        assert len(counting.requests) == 4
        texts = [["w " * size for size in range(start, start + 50)] for start in range(4)]
        found = list(threads.map(scores, [counting.spec] * 4, texts))
    assert found == [list(range(start, start + 50)) for start in range(4)]
    assert "cannot use the cache" not in caplog.text


@pytest.mark.parametrize(
    ("scorer", "message"),
    [
        ("command:cat", "cannot read --scorer 'command:cat'"),
        ("s=command: ", "cannot read"),
        ("s=bleurt:x", "unknown kind of scorer 'bleurt'"),
        ("bleu=command:cat", "taken"),
        ("s=command:'cat", "cannot split"),
        ("s=command:./absent", "cannot start ./absent"),
        ("s=metricx:google/mt5-xl", "cannot tell which MetricX"),
        ("s=embedding:./absent", "does not exist"),
        ("s=comet:./absent", "does not exist"),
    ],
)
def test_bad_specs(scorer, message):
    with pytest.raises(InputError, match=message):
        ScorerOptions.of(scorer=scorer).open().by_name["s"].score([ScorerInput("x", "a")])
