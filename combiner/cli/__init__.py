"""The `combiner` command. It parses and prints; the library validates, computes and raises.

Command modules import the library inside their functions, so that `--help` loads no array library.
"""

import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from nbest.errors import InputError, log, printable


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "warning" if record.levelno >= logging.WARNING else "note"
        print(f"{label}: {record.getMessage()}", file=sys.stderr)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    from combiner.cli.app import app_for

    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe or a file gets a legacy code page
        sys.stdout.reconfigure(encoding="utf-8")
    handler, level = _StderrHandler(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        app_for(sys.argv[1:] if arguments is None else arguments)(arguments, prog_name="combiner")
    except SystemExit as stop:
        return int(stop.code or 0)
    except SystemError as error:  # how numba reports a signal that arrives while a kernel returns
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if not isinstance(cause, KeyboardInterrupt | SystemExit):
            raise
        return int(cause.code or 0) if isinstance(cause, SystemExit) else 128 + signal.SIGINT
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(printable(f"error: {place}{error.strerror or error}"), file=sys.stderr)
        return 2
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
    return 0


def let_idle_threads_sleep() -> None:
    """Call this before numpy or PyTorch loads. On busy cores, a thread that spins delays the one that it waits for."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # spin for 2**20 cycles, not for 2**28
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def main() -> None:
    gc.set_threshold(500_000)  # starting up makes half as many objects, and no garbage
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it searches every installed package for them
    let_idle_threads_sleep()
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):  # so that partial files are removed
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    status = run()
    gc.freeze()  # spare the interpreter a search through them at exit
    try:
        sys.stdout.flush()
    except OSError:  # already reported; keep the interpreter from failing on it again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = status or 1
    sys.exit(status)
