import os
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from features.scorers import ScorerOptions
from features.scorers.base import ScorerInput
from features.scorers.cache import ScoreCache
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


@pytest.mark.parametrize("named", ["--model ck", "model=ck", "'cd ck; run'", "-m ck"])
def test_a_changed_folder_or_another_project_scores_again(write, monkeypatch, caplog, named):
    caplog.set_level("INFO", "combiner")
    script = write("k.py", "print(open('ck/deep/value').read())")
    spec = f"command:{sys.executable} {script} {named}"
    for project, value in (("one", 1), ("one", 2), ("two", 3)):
        monkeypatch.chdir(write(f"{project}/ck/deep/value", str(value)).parents[2])
        assert scores(spec, ["a"]) == [value]
    assert "none to score" not in caplog.text
    assert scores(spec, ["a"]) == [3]
    assert "has 1 text cached, and none to score. To bypass the cache, set COMBINER_CACHE=off" in caplog.text


def test_a_file_that_the_program_made_counts_once_it_is_replaced(write, tmp_path):
    source = "import os, sys\nif not os.path.exists(sys.argv[1]): open(sys.argv[1], 'w').write('1')\n"
    scorer = scorer_of(
        f"command:{sys.executable} {write('s.py', source + 'print(open(sys.argv[1]).read())')} {tmp_path}/m"
    )
    assert scorer.score([ScorerInput("x", "a")]) == [1]
    write("m", "2")
    assert scorer.score([ScorerInput("x", "a")]) == [2]


def test_the_cache_can_be_bypassed(counting, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    scores(counting.spec)
    monkeypatch.setenv("COMBINER_CACHE", "off")
    assert scores(counting.spec) == COUNTS
    assert len(counting.requests) == 8
    assert not (tmp_path / "off").exists()


def test_a_look_up_of_many_keys_is_one_transaction(monkeypatch):
    connect, locked = sqlite3.connect, []

    def traced(*arguments, **keywords):
        database = connect(*arguments, **keywords)
        database.set_trace_callback(lambda sql: sql.startswith("SELECT") and locked.append(database.in_transaction))
        return database

    monkeypatch.setattr(sqlite3, "connect", traced)
    assert ScoreCache().get([b"a", b"b"]) == [None, None]
    assert locked == [True, True]


def test_a_program_may_read_everything_before_it_answers(write):
    script = write("s.py", "import sys\nfor line in sys.stdin.readlines(): print(0.123456789012345, end='\\r\\n')")
    assert scores(f"command:{sys.executable} {script}", list(map(str, range(9000)))) == [0.123456789012345] * 9000


LADDER = ["w " * size for size in range(1, 31)]
"""Thirty texts, whose scores are 1 to 30."""


@pytest.mark.parametrize(
    ("mishap", "message", "asked_again"),
    [
        ("sys.exit('out of credit')", r"status 1 after 20 of 30 lines(.|\n)*last words:\s+out of credit", 18),
        ("print(7, end='', flush=True); os.kill(os.getpid(), 9)", "killed by signal 9 after 20 of 30", 18),
        ("print('I would say 7')", "printed 'I would say 7' as line 21", 18),
        ("print('inf')", "printed 'inf' as line 21", 18),
        ("next(sys.stdin)", "status 0 after 29 of 30 lines", 30),
        ("print(9)", "more than 30 lines", 30),
    ],
)
def test_a_failure_keeps_only_what_is_sound(counting, monkeypatch, mishap, message, asked_again):
    scores(counting.spec, ["earlier"])
    monkeypatch.setenv("MISHAP", f"if number == 20: {mishap}")
    with pytest.raises(InputError, match=message):
        scores(counting.spec, LADDER)
    monkeypatch.delenv("MISHAP")
    before = len(counting.requests)
    assert scores(counting.spec, [*LADDER, "earlier"]) == [*range(1, 31), 1]
    assert len(counting.requests) - before == asked_again


@pytest.mark.parametrize("texts", [LADDER, LADDER[:5] + ["w" * size for size in range(20, 45)]])
def test_a_run_that_skipped_a_line_and_died_is_not_believed(counting, monkeypatch, texts):
    monkeypatch.setenv("MISHAP", "if number == 1: next(sys.stdin)\nif number == 25: sys.exit(1)")
    with pytest.raises(InputError, match="status 1"):
        scores(counting.spec, texts)
    monkeypatch.delenv("MISHAP")
    expected = [len(text.split()) for text in texts]
    assert scores(counting.spec, texts) == scores(counting.spec, texts) == expected


def test_a_killed_run_ends_its_scorer_and_resumes(counting, cache, tmp_path):
    saved = f"sqlite3.connect({str(cache / 'scores-1.sqlite')!r}).execute('select count(*) from scores').fetchone()"
    mishap = f"""if number == 20:
        import sqlite3, subprocess, time
        print(os.getpid(), subprocess.Popen(["sleep", "60"]).pid, file=open("pids", "w"), flush=True)
        while {saved} < (21,): time.sleep(0.02)
        os.kill(os.getppid(), 9); time.sleep(60)"""
    run = "import sys; from features.scorers.kinds.command import *; "
    run += f"Command(sys.argv[1]).score([ScorerInput('x', text) for text in {LADDER}])"
    arguments = [sys.executable, "-c", run, counting.spec.removeprefix("command:")]
    killed = subprocess.run(arguments, env={**os.environ, "MISHAP": mishap.replace("pids", f"{tmp_path}/pids")})
    assert killed.returncode == -signal.SIGKILL
    deadline = time.monotonic() + 30
    for pid in map(int, (tmp_path / "pids").read_text().split()):
        with suppress(psutil.NoSuchProcess):
            while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.02)
    assert scores(counting.spec, LADDER) == list(range(1, 31))
    assert [request["hypothesis"] for request in counting.requests[21:]] == LADDER[12:]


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
