"""The decoder that docs/architecture.md shows works in every command, with one module and one line."""

import json
import re
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

from nbest.decoders import KINDS


@pytest.fixture
def glossary(monkeypatch, tmp_path):
    page = (Path(__file__).parents[3] / "docs/architecture.md").read_text()
    module = ModuleType("glossary")
    exec(re.search(r"## Adding a decoder.*?```python\n(.*?)```", page, re.DOTALL)[1], vars(module))
    monkeypatch.setitem(sys.modules, "glossary", module)
    monkeypatch.setitem(KINDS, "glossary", "glossary:GlossaryDecoder")
    monkeypatch.chdir(tmp_path)


def test_it_trains_translates_and_is_tuned(cli, write, glossary, fixtures):
    write("src", ["a b c d e f"]), write("tgt", ["A B C D E F"]), write("short", ["A B C D"])
    files = ["--source", "src", "--target", "tgt", "--dev-source", "src", "--dev-target", "tgt"]
    assert cli("train", "--kind", "glossary", *files, "-o", "model").status == 0
    assert cli("translate", "model", stdin="c a\n\n").out == "C A\n\n"
    assert cli("translate", "model", "--nbest", 2, stdin="c a").out.splitlines()[1] == "0 ||| C ||| words= 1 ||| 1"
    assert cli("tune-joint", "model", "--source", "src", "--ref", "short", "-o", "mix.json").status == 0
    assert cli("translate", "model", "--weights", "mix.json", "--input", "src").out == "A B C D\n"
    for arguments, message in [
        (["translate", "model", "--beam", 2], "no use for --beam"),
        (["translate", "model", "model"], "cannot decode together"),
        (["translate", "model", fixtures / "nmt/copy"], "different kinds"),
        (["translate", "model", "-o", "model/glossary.json"], "also an input"),
        (["train", *files, "-o", "model"], "holds a glossary model"),
    ]:
        outcome = cli(*arguments)
        assert (outcome.status, message in outcome.err) == (2, True), outcome.err


def test_it_takes_part_in_a_run(cli, write, glossary):
    data = "[data]\nsynthetic = { train = 100, dev = 30, test = 12 }\n[rescoring]\nablation = false"
    write("run.toml", f'{data}\n[decoders.glossary]\nschemes = ["ST", "D3"]')
    outcome = cli("run", "run.toml", "-o", "run", "--jobs", 1)
    assert outcome.status == 0, outcome.err
    assert set(json.loads(Path("run/results.json").read_text())["test_bleu"]) == {"ST", "D3", "ROC-1-best", "ROC"}


def test_the_interface_and_the_experiment_do_not_import_torch():
    code = "import sys, combiner.experiment.runner, nbest.decoders as d; list(map(d.decoder_class, d.KINDS))"
    subprocess.run([sys.executable, "-c", f"{code}; sys.exit('torch' in sys.modules)"], check=True)
