"""The step cache. A step's folder is named after a hash of its action, the action's version and its arguments."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from nbest.errors import InputError, log
from nbest.files.schema import Schema, read_json, write_json

RECORD_FILE, LOG_FILE = "step.json", "log.txt"


@dataclass(frozen=True)
class Work:
    """Where an action writes and computes. It uses one thread, so its output does not depend on `--jobs`."""

    folder: Path
    device: str


@dataclass(frozen=True, eq=False)
class Text:
    """Lines as an argument. They count by their content, wherever they came from."""

    lines: Sequence[str]

    @cached_property
    def key(self) -> str:
        return hashlib.sha256("".join(f"{line}\n" for line in self.lines).encode()).hexdigest()


class StepRecord(Schema):
    """Written last: a folder that has one is finished."""

    format_version: int = 1
    action: str
    version: int
    arguments: dict[str, Any]
    files: dict[str, int]
    """Sizes in bytes, by which a deleted or cut output is noticed."""
    cpu_seconds: float
    warnings: list[str]


def version(number: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Mark a function as an action. Raise the number whenever the same arguments would give other output."""

    def mark(action: Callable[..., None]) -> Callable[..., None]:
        vars(action)["version"] = number
        return action

    return mark


class Step:
    """`action(work, **arguments)`. An argument that is a step, at any depth, is passed as that step's folder."""

    def __init__(self, name: str, action: Callable[..., None], /, **arguments: Any) -> None:
        self.name, self.action, self.arguments = name, action, arguments
        self.inputs: list[Step] = []
        self.described = _mapped(arguments, self._describe)
        identity = json.dumps([action.__name__, vars(action)["version"], self.described], sort_keys=True)
        self.key = f"{name}.{hashlib.sha256(identity.encode()).hexdigest()[:12]}"

    def _describe(self, value: Any) -> Any:
        if isinstance(value, Step):
            self.inputs.append(value)
        if isinstance(value, Step | Text):
            return value.key
        return value.model_dump(mode="json") if isinstance(value, Schema) else value

    def job(self, root: Path) -> "Job":
        def resolve(value: Any) -> Any:
            return root / value.key if isinstance(value, Step) else value.lines if isinstance(value, Text) else value

        return Job(root / self.key, self.action, _mapped(self.arguments, resolve), self.described)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: _mapped(item, change) for key, item in value.items()}
    return [_mapped(item, change) for item in value] if isinstance(value, list | tuple) else change(value)


def with_inputs(targets: Iterable[Step]) -> list[Step]:
    """The targets and all that they need, each once and after its inputs."""
    steps: dict[str, Step] = {}

    def visit(step: Step) -> None:
        if step.key not in steps:
            for needed in step.inputs:
                visit(needed)
            steps[step.key] = step

    for target in targets:
        visit(target)
    return list(steps.values())


def finished(folder: Path) -> StepRecord | None:
    """The record of a step whose outputs are all there."""
    try:
        record = read_json(folder / RECORD_FILE, StepRecord, "step record")
        return record if all((folder / name).stat().st_size == size for name, size in record.files.items()) else None
    except (InputError, OSError):
        return None


@dataclass(frozen=True)
class Job:
    """A step as it is sent to a worker."""

    folder: Path
    action: Callable[..., None]
    arguments: dict[str, Any]
    described: dict[str, Any]

    def run(self, device: str) -> StepRecord:
        # A Dask worker can outlive a killed run. The next run waits for it here, and takes what it finished.
        with FileLock(self.folder.with_name(f".{self.folder.name}.lock")):
            return finished(self.folder) or self._run(device)

    def _run(self, device: str) -> StepRecord:
        if (self.folder / RECORD_FILE).exists():  # damaged, whereas an unfinished folder may hold a checkpoint
            for path in _files_in(self.folder):
                path.unlink()
        self.folder.mkdir(exist_ok=True)
        started = time.process_time()
        with _logging_to(self.folder / LOG_FILE) as warnings:
            self.action(Work(self.folder, device), **self.arguments)
        outputs = [path for path in _files_in(self.folder) if path.name != LOG_FILE and path.name[0] != "."]
        record = StepRecord(
            action=self.action.__name__,
            version=vars(self.action)["version"],
            arguments=self.described,
            files={path.relative_to(self.folder).as_posix(): path.stat().st_size for path in outputs},
            cpu_seconds=round(time.process_time() - started, 2),
            warnings=warnings,
        )
        write_json(self.folder / RECORD_FILE, record)
        return record


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


@contextmanager
def _logging_to(path: Path) -> Iterator[list[str]]:
    """Send notices and standard error to a file, so that parallel steps do not talk at once. Yields the warnings."""
    warnings: list[str] = []

    def keep_warning(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            warnings.append(record.getMessage())
        return True

    handlers, level, propagate = log.handlers, log.level, log.propagate
    with path.open("a", encoding="utf-8") as file, redirect_stderr(file):
        handler = logging.StreamHandler(file)
        handler.addFilter(keep_warning)
        log.handlers, log.propagate = [handler], False
        log.setLevel(logging.INFO)
        try:
            yield warnings
        finally:
            log.handlers, log.propagate = handlers, propagate
            log.setLevel(level)
