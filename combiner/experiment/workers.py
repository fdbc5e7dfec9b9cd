"""Running steps as their inputs become ready: in this process, in worker processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from threadpoolctl import threadpool_limits

from combiner.experiment.steps import Job, Step, StepRecord, finished
from nbest.compute.cluster import connect
from nbest.compute.threads import count_jobs
from nbest.errors import InputError, log

_CLUSTER_HINT = "If memory ran out, start `dask worker` with a larger --memory-limit."
_one_at_a_time = threading.Lock()
"""PyTorch's seed and thread count belong to the whole process, and a Dask worker may have several threads."""


@dataclass(frozen=True)
class Workers:
    slots: int
    submit: Callable[[Job, int], "Future[StepRecord]"]
    """Starts a job in the slot of that number."""
    killed: type[Exception] = BrokenExecutor
    """What a job ends with if its worker dies. Dask first tries it again, on the workers that are left or restart."""
    hint: str = "If memory ran out, give fewer --jobs."


def device_of(slot: int, device: str, gpus: int) -> str:
    """Slots take the GPUs in turn, unless one device was named."""
    return f"cuda:{slot % gpus}" if gpus and device in ("auto", "cuda") else device


def _run_job(job: Job, slot: int, device: str) -> StepRecord:
    if not job.folder.parent.is_dir():
        hint = "Give -o a folder that every worker sees under the same path."
        raise InputError("a worker cannot see this folder", path=job.folder.parent, hint=hint)
    if device != "cpu":
        from nbest.nmt.devices import count_gpus

        device = device_of(slot, device, count_gpus())
    with _one_at_a_time, threadpool_limits(1):
        return job.run(device)


@contextmanager
def open_workers(jobs: int | None, device: str, scheduler: str | None) -> Iterator[Workers]:
    run = partial(_run_job, device=device)
    if scheduler:
        with _cluster(scheduler, jobs, run) as workers:
            yield workers
    elif (slots := count_jobs(jobs)) == 1:
        yield Workers(1, partial(_run_here, run))
    else:
        lifeline, held_end = multiprocessing.Pipe(duplex=False)
        spawning = multiprocessing.get_context("spawn")
        with lifeline, ProcessPoolExecutor(slots, spawning, _live_while_open, (lifeline,)) as executor, held_end:
            yield Workers(slots, partial(executor.submit, run))


def _live_while_open(lifeline: Connection) -> None:
    """End this worker, even within a step, once the run has closed the pipe's other end or has been killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=lambda: lifeline.poll(None) and os._exit(0), daemon=True).start()


def _run_here(run: Callable[[Job, int], StepRecord], job: Job, slot: int) -> "Future[StepRecord]":
    future: Future[StepRecord] = Future()
    try:
        future.set_result(run(job, slot))
    except InputError as error:
        future.set_exception(error)
    return future


@contextmanager
def _cluster(address: str, jobs: int | None, run: Callable[[Job, int], StepRecord]) -> Iterator[Workers]:
    """A slot for each worker process that the cluster has now."""
    with connect(address) as client:
        from distributed import KilledWorker

        # No step is tied to a worker, since one that restarts comes back under another address.
        executor = client.get_executor(pure=False)
        yield Workers(len(list(client.nthreads())[:jobs]), partial(executor.submit, run), KilledWorker, _CLUSTER_HINT)


def run_steps(steps: Sequence[Step], root: Path, workers: Workers, total: int) -> None:
    """Run the unfinished ones of `steps`, the earliest that is ready first. `total` is for the notices."""
    done = {step.key for step in steps if finished(root / step.key)}
    waiting = [step for step in steps if step.key not in done]
    running: dict[Future[StepRecord], tuple[Step, int]] = {}
    while waiting or running:
        free = sorted(set(range(workers.slots)) - {slot for _, slot in running.values()})
        ready = [step for step in waiting if all(needed.key in done for needed in step.inputs)]
        for slot, step in zip(free, ready, strict=False):
            waiting.remove(step)
            log.info(f"[{len(steps) - len(waiting)}/{total}] {step.name}")
            running[workers.submit(step.job(root), slot)] = step, slot
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            step, _ = running.pop(future)
            for warning in _outcome(future, step, workers).warnings:
                log.warning(f"{step.name}: {warning}")
            done.add(step.key)


def _outcome(future: "Future[StepRecord]", step: Step, workers: Workers) -> StepRecord:
    try:
        return future.result()
    except InputError as error:
        raise InputError(f"step {step.name}: {error}") from None
    except workers.killed:
        hint = f"{workers.hint} The same command resumes."
        raise InputError(f"a worker was killed during step {step.name}", hint=hint) from None
