import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def test_mutated_files_give_a_result_or_a_refusal():
    script = Path(__file__).parent.parent / "scripts/fuzz.py"
    done = subprocess.run([sys.executable, script, "--runs", "700"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    counts = json.loads(done.stdout)
    assert min(counts["results"], counts["refused"]) > 100
