import json
import shlex
import sys

import pytest

SCRIPT = """
import json, os, sys
for number, record in enumerate(map(json.loads, sys.stdin)):
    with open(sys.argv[1], "a") as log:
        print(json.dumps(record), file=log)
    exec(os.environ.get("MISHAP", ""))
    words = record["hypothesis"].split()
    print(len(set(words) & set(record["reference"].split())) if "reference" in record else len(words), flush=True)
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COMBINER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


class Counting:
    """A command that counts words, or those shared with the reference. It runs $MISHAP before each answer."""

    def __init__(self, script):
        self.script, self._log = script, script.with_name("requests.jsonl")
        self.spec = "command:" + shlex.join([sys.executable, str(script), str(self._log)])

    @property
    def requests(self):
        return list(map(json.loads, self._log.read_text().splitlines())) if self._log.exists() else []


@pytest.fixture
def counting(write):
    return Counting(write("my scorer.py", SCRIPT))
