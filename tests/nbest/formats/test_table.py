import re
from dataclasses import replace
from pathlib import Path

from nbest.formats.lines import PLAIN
from nbest.formats.table import FORMATS


def test_a_record_in_the_table_is_recognised_and_can_be_named(read, lists, monkeypatch):
    def without_stars(file):
        return (replace(rows, texts=replace(rows.texts, starts=rows.texts.starts + 2)) for rows in PLAIN.read(file))

    kind = replace(PLAIN, name="starred", read=without_stars, recognises=lambda file: file.mostly(r"\* "))
    monkeypatch.setitem(FORMATS, kind.name, kind)
    assert lists(read(["* a", "* b"])) == lists(read(["- a", "- b"], input_format="starred")) == [["a"], ["b"]]
    assert lists(read(["- a", "- b"])) == [["- a"], ["- b"]]


def test_the_manual_lists_every_format():
    manual = (Path(__file__).parents[3] / "docs/formats.md").read_text(encoding="utf-8")
    assert set(FORMATS) <= set(re.findall(r"`([\w-]+)`", manual))
