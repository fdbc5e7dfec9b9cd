"""What only a whole process shows: signals, pipes, full disks, compile caches and import order."""

import os
import re
import resource
import shlex
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "combiner"]
SCRIPT = Path(sys.executable).parent / "combiner"


def test_help_loads_no_array_library():
    code = "import sys, combiner.cli; combiner.cli.run(['--help'])\n"
    code += "sys.exit(bool({'numpy', 'rich', 'pydantic'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=False).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads the settings of GNU OpenMP")
def test_pytorchs_idle_threads_do_not_spin(fixtures):
    environment = {k: v for k, v in os.environ.items() if "OMP_" not in k} | {"OMP_DISPLAY_ENV": "verbose"}
    command = [*COMMAND, "translate", fixtures / "nmt/copy"]
    done = subprocess.run(command, input="a b\n", env=environment, capture_output=True, text=True, check=True)
    assert set(re.findall(r"GOMP_SPINCOUNT = '(\d+)'", done.stderr)) == {"0"}


def test_a_closed_pipe_is_silent(write):
    command = [*COMMAND, "combine", write("A.txt", ["some words"] * 50_000), "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode != 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("flags", [[], ["-o", "/dev/full"]])
def test_a_full_disk_is_one_line(write, flags):
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "combine", write("A.txt", ["a"]), "--quiet", *flags]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert "No space left" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_no_partial_file(tmp_path, write, number):
    write("out.txt", ["old"])
    os.mkfifo(tmp_path / "A.txt")
    command = [*COMMAND, "combine", "A.txt", "-o", "out.txt"]
    # A script's background job inherits an ignored SIGINT, and one under nohup an ignored SIGHUP.
    heeding = partial(signal.signal, number, signal.SIG_DFL)
    # Opening the pipe waits for its reader, which has by then begun to write the output.
    with (
        subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=heeding) as process,
        (tmp_path / "A.txt").open("w"),
    ):
        assert len(list(tmp_path.iterdir())) == 3
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert sorted(path.name for path in tmp_path.iterdir()) == ["A.txt", "out.txt"]
    assert (tmp_path / "out.txt").read_text() == "old\n"


def test_two_processes_share_the_cache_of_an_install_that_cannot_be_written(tmp_path, write):
    write("adding.py", ["from nbest.compute.kernels import kernel", "@kernel", "def add(a, b):", "    return a + b"])
    write("__pycache__", "a file in the folder's place stops even root from writing there")
    code = "import logging; logging.basicConfig(level='INFO'); import adding; print(adding.add(1, 2))"
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | {
        "XDG_CACHE_HOME": str(tmp_path / "cache")
    }

    def start():
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, env=environment, **pipes)

    first = [process.communicate() for process in (start(), start())]
    assert [out for out, _ in first] == ["3\n", "3\n"]
    assert any("compiling" in err for _, err in first)
    assert start().communicate() == ("3\n", "")


ADDING = ["from nbest.compute.kernels import kernel, row_callback", "@kernel", "def add(a, b):", "    return a + b"]
ADDING += ["def first(row):", "    return row[0]", "row_callback(first)", "print(add(1, 2))"]


def test_a_damaged_compile_cache_and_a_full_disk_under_it_only_cost_a_compile(tmp_path, write):
    script = write("adding.py", ["import logging", "logging.basicConfig(level='INFO')", *ADDING])
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def compiles(**more):
        done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True, **more)
        assert done.stdout == "3\n", done.stderr
        return "compiling" in done.stderr

    assert compiles(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    assert compiles()
    for pattern, size in (("*.nbi", 0), ("*.nbc", 100)):
        assert len([os.truncate(path, size) for path in tmp_path.rglob(pattern)]) == 2
        assert compiles()
    assert not compiles()


@pytest.mark.parametrize(("redirection", "kept"), [(">>", "earlier\n"), (">", "")])
def test_a_name_for_standard_output_writes_where_the_shell_does(write, redirection, kept):
    log, command = write("log", ["earlier"]), shlex.join([*COMMAND, "combine", str(write("A.txt", ["a"]))])
    subprocess.run(
        f"{{ echo first; {command} -o /dev/stdout; echo later; }} {redirection} {log}", shell=True, check=True
    )
    assert log.read_text() == f"{kept}first\na\nlater\n"


def test_the_users_own_packages_do_not_disturb_the_command_and_are_named_on_import(tmp_path, write):
    write("nbest/__init__.py", "raise RuntimeError")
    hiding = write("features.py", "raise RuntimeError")
    done = subprocess.run([SCRIPT, "combine", write("A.txt", ["a"])], cwd=tmp_path, capture_output=True, check=True)
    assert done.stdout == b"a\n"
    done = subprocess.run([sys.executable, "-c", "import combiner"], cwd=tmp_path, capture_output=True, check=False)
    assert f"{hiding} hides".encode() in done.stderr


INTERRUPTED_KERNEL = """
import signal, sys, numba, numpy as np
import combiner.cli, combiner.cli.app

@numba.njit
def work(steps):
    total = 0.0
    for step in range(steps):
        total += np.sqrt(total + step)
    return np.full(1, total), np.zeros(1)

def command(*_, **__):
    work(1)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    while True:
        work(20_000_000)

combiner.cli.app.app_for = lambda _: command
sys.exit(combiner.cli.run([]))
"""


def test_an_interrupt_inside_a_kernel_gives_no_traceback():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_KERNEL], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (130, "")
