import importlib
from concurrent.futures import BrokenExecutor, wait

import pytest

from combiner.experiment.steps import Step, Text, finished, version, with_inputs
from combiner.experiment.workers import device_of, open_workers, run_steps
from nbest.errors import InputError, log

pytestmark = pytest.mark.slow


def make_action(number, calls):
    @version(number)
    def join(work, words, after=()):
        calls.append(list(words))
        if "bad" in words:
            raise InputError("a bad word", hint="Mend it.")
        if "odd" in words:
            log.warning("an odd word")
        (work.folder / "out").write_text("".join([*((folder / "out").read_text() for folder in after), *words]))

    return join


def run(step, root):
    with open_workers(1, "cpu", None) as workers:
        run_steps(with_inputs([step]), root, workers, total=0)
    return (root / step.key / "out").read_text()


def test_a_step_runs_again_only_for_other_inputs_settings_or_version(tmp_path):
    calls = []

    def chain(first, second, number=1):
        start = Step("start", make_action(number, calls), words=Text([first]))
        return run(Step("end", make_action(1, calls), words=[second], after=[start, start]), tmp_path)

    assert [chain("a", "b"), chain("a", "b")] == ["aab", "aab"]
    assert calls == [["a"], ["b"]]
    assert [chain("a", "c"), chain("d", "c"), chain("d", "c", number=2)] == ["aac", "ddc", "ddc"]
    assert calls[2:] == [["c"], ["d"], ["c"], ["d"], ["c"]]


@pytest.mark.parametrize("damaged", ["out", "step.json"])
def test_a_cut_file_is_not_taken_from_the_cache(tmp_path, damaged):
    calls = []
    step = Step("only", make_action(1, calls), words=["abc"])
    run(step, tmp_path)
    (tmp_path / step.key / damaged).write_text("a")
    assert run(step, tmp_path) == "abc"
    assert len(calls) == 2


def test_errors_and_warnings_name_their_step(tmp_path, caplog):
    odd = Step("first", make_action(1, []), words=["odd"])
    bad = Step("second", make_action(1, []), words=["bad"], after=[odd])
    with pytest.raises(InputError, match=r"step second: a bad word\. Mend it\."):
        run(bad, tmp_path)
    assert caplog.messages == ["first: an odd word"]
    assert finished(tmp_path / odd.key)
    assert not finished(tmp_path / bad.key)


def test_slots_take_the_gpus_in_turn():
    assert [device_of(slot, "auto", 3) for slot in range(4)] == ["cuda:0", "cuda:1", "cuda:2", "cuda:0"]
    assert [device_of(1, name, 2) for name in ("cuda", "cuda:0", "cpu")] == ["cuda:1", "cuda:0", "cpu"]
    assert device_of(1, "auto", 0) == "auto"


def test_leaving_a_run_ends_a_worker_within_its_step(tmp_path, write, monkeypatch):
    write("slow_action.py", ["import time", "def sleep(work):", "    time.sleep(600)", "sleep.version = 1"])
    monkeypatch.syspath_prepend(tmp_path)
    step = Step("slow", importlib.import_module("slow_action").sleep)
    with open_workers(2, "cpu", None) as workers:
        future = workers.submit(step.job(tmp_path), 0)
        while not (tmp_path / step.key).exists():
            assert not wait([future], 0.05).done
    assert isinstance(future.exception(), BrokenExecutor)


def test_a_step_outlives_its_dask_worker_and_one_that_keeps_killing_them_is_named(tmp_path, write, monkeypatch):
    distributed, dask = pytest.importorskip("distributed"), pytest.importorskip("dask")
    lines = ["import os", "def die(work, times):", "    with (work.folder / 'out').open('a') as file:"]
    lines += ["        file.write('x')", "    if len((work.folder / 'out').read_text()) <= times:"]
    write("dying_action.py", [*lines, "        os._exit(1)", "die.version = 1"])
    monkeypatch.syspath_prepend(tmp_path)
    die = importlib.import_module("dying_action").die
    once, always = Step("once", die, times=1), Step("always", die, times=99)
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0, "local_directory": tmp_path / "dask"}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        open_workers(None, "cpu", cluster.scheduler_address) as workers,
    ):
        run_steps([once], tmp_path, workers, total=1)
        assert (tmp_path / once.key / "out").read_text() == "xx"
        with pytest.raises(InputError, match=r"step always.*--memory-limit"):
            run_steps([always], tmp_path, workers, total=1)
