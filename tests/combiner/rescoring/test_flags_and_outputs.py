import io
import sys
from pathlib import Path

import pytest

import combiner
from combiner.cli import run
from nbest.compute.programs import split_command


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]


@pytest.fixture
def systems(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return [write(f"{name}.txt", ["one two", "three four", f"five {name}"]) for name in "AB"]


@pytest.mark.parametrize(
    ("command", "spec"),
    [
        ("combine", "command:python my.py"),
        ("combine", "command:python -m my"),
        ("combine", "command:run --script=my.py"),
        ("combine", "command:sh -c 'python my.py'"),
        ("combine", "embedding:."),
        ("features", "command:python my.py"),
        ("tune --ref A.txt", "command:python my.py"),
        ("oracle --metric q", "command:python my.py"),
        ("significance --metric q", "command:python my.py"),
    ],
)
def test_no_output_replaces_a_scorers_file(cli, write, systems, command, spec):
    script = write("my.py", "print(1)")
    outcome = cli(*command.split(), *systems, "--scorer", f"q={spec}", "-o", "my.py")
    assert outcome.status == 2 and "is also an input" in outcome.err and script.read_text() == "print(1)"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--config c.toml", "news.arpa in --config has no effect, as there is no --model"),
        ("--docs A.txt", "--docs has no effect"),
        ("--device cpu", "--device has no effect"),
    ],
)
def test_a_flag_without_effect_draws_a_warning(cli, write, systems, flags, message):
    write("c.toml", 'lms = ["news.arpa"]')
    assert f"warning: {message}" in cli("combine", *systems, *flags.split(), "--quiet").err


def test_a_segment_that_no_system_translated(caplog):
    service = combiner.Combiner(allow_missing=True, keep="markup")
    result = service.combine({"A": [None, ""], "B": ["", ""]}, sources={"": ["Delete %s", ""]})
    assert (result.texts, result.failed) == (["", ""], [0])
    assert [record["agreeing"] for record in result.explanations] == [[], ["A", "B"]]
    assert result.explanations[0]["barred"] == {"blank": ["A", "B"]}
    assert "no system has a translation in 1 of 2 segments" in warnings(caplog)[0]


@pytest.mark.parametrize("other", [None, "Hallo"])
def test_a_failed_call_logs_one_line(caplog, other):
    combiner.Combiner(allow_missing=True).combine({"A": [None], "B": [other]})
    assert len(warnings(caplog)) == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("size", [1, 3000])
@pytest.mark.parametrize(("full", "other"), [("--explain", "-o"), ("-o", "--explain")])
def test_a_full_disk_is_blamed_on_its_own_file(cli, write, tmp_path, size, full, other):
    outcome = cli("combine", write("A", ["one two"] * size), full, "/dev/full", other, tmp_path / "fine")
    assert outcome.status == 2 and "error: /dev/full: " in outcome.err


def test_per_document_refuses_interleaved_documents(cli, write, systems):
    outcome = cli("combine", *systems, "--per-document", "--docs", write("docs", ["a", "b", "a"]))
    assert outcome.status == 2 and "'a' ended with segment 1, and starts again at segment 3" in outcome.err


@pytest.mark.parametrize(
    ("given", "returned"),
    [
        (["Hallo\n"], ["Hallo\n"]),
        ([["Hallo\n", "Hallo\n"]], ["Hallo\n"]),
        (["eins\n", "zwei"], ["eins\n", "zwei"]),
        (["eins", "zwei\r\n", "drei\n"], ["eins", "zwei\r\n", "drei\n"]),
        (["eins\n", "zwei\r\n", "drei"], ["eins", "zwei", "drei"]),
    ],
)
def test_a_final_line_break_stays_unless_the_texts_are_a_files_lines(given, returned):
    assert combiner.combine({"A": given, "B": given}).texts == returned


def test_standard_output_is_utf8_whatever_the_code_page(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), encoding="cp1252"))
    monkeypatch.setattr("combiner.cli.app.app_for", lambda _: lambda *_, **__: print("Δ", end="", flush=True))
    assert run([]) == 0 and written.getvalue().decode() == "Δ"


@pytest.mark.parametrize(
    ("platform", "command", "words"),
    [
        (
            "win32",
            r'py C:\tools\qe.py "C:\my models\" \\host\qe',
            ["py", r"C:\tools\qe.py", "C:\\my models\\", r"\\host\qe"],
        ),
        (
            "linux",
            r"py C:\tools\qe.py my\ file a\\b '\\t' \$x",
            ["py", r"C:\tools\qe.py", "my file", r"a\b", r"\\t", "$x"],
        ),
    ],
)
def test_a_windows_path_keeps_its_backslashes(monkeypatch, platform, command, words):
    monkeypatch.setattr(sys, "platform", platform)
    assert split_command(command, "") == words
