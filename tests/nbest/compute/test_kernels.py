import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]


def test_no_numba_newer_than_the_tested_one_can_be_installed():
    """The cache uses numba's private API. To raise the bound, raise the pin too, and see these tests pass."""
    major, minor = map(int, re.search(r"^numba==(\d+)\.(\d+)", (ROOT / "constraints.txt").read_text(), re.M).groups())
    declared = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    (allowed,) = (each.specifier for each in declared if each.name == "numba" and not each.marker)
    assert f"{major}.{minor}.9" in allowed and f"{major}.{minor + 1}.0" not in allowed


def test_a_cached_kernel_sees_an_edit_to_a_helper_in_another_file(tmp_path, write):
    imports = ["from nbest.compute.kernels import inlined, kernel"]
    write("caller.py", [*imports, "from helper import number", "@kernel", "def call():", "    return number()"])
    code = "from caller import call; print(call(), sum(call.dispatcher.stats.cache_hits.values()))"

    def value_and_cache_hits(number):
        write("helper.py", [*imports, "@inlined", "def number():", f"    return {number}"])
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path).split()

    assert [value_and_cache_hits(number) for number in (1, 1, 2)] == [[b"1", b"0"], [b"1", b"1"], [b"2", b"0"]]


def test_a_kernel_is_compiled_once_plain_code_has_cost_enough_and_then_loads_without_the_compiler(tmp_path, write):
    imports = ["import sys", "import numpy as np", "from nbest.compute.kernels import is_worth_calling, kernel"]
    asking = "print(*(is_worth_calling(zeros, 0.3) for _ in range(2)), zeros(2), 'numba.np.linalg' in sys.modules)"
    script = write("script.py", [*imports, "@kernel", "def zeros(n):", "    return np.zeros(n)", asking])
    first, second = (subprocess.check_output([sys.executable, script], text=True) for _ in range(2))
    assert (first, second) == ("False True [0. 0.] True\n", "True True [0. 0.] False\n")


def test_numba_is_imported_at_the_first_call_and_stored_code_loads_without_scipy(write):
    kernel = ["@kernel", "def ones(flags):", "    return np.bincount(np.flatnonzero(flags))"]
    asking = "print('numba' in sys.modules, ones(np.array([0, 1])), 'scipy.linalg' in sys.modules)"
    imports = ["import sys", "import numpy as np", "from nbest.compute.kernels import kernel"]
    script = write("script.py", [*imports, *kernel, asking])
    outputs = [subprocess.check_output([sys.executable, script], text=True) for _ in range(2)]
    assert outputs == ["False [0 1] True\n", "False [0 1] False\n"]
