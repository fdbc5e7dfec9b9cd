"""Tables as programs and people save them."""

import pytest

from nbest.errors import InputError

TEXTS = ['She said "no", twice.', "Title\nBody"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text,total\n0,"She said ""no"", twice.",-0.5\n1,"Title\nBody",-1.25\n'),
        ("pipe", 'id,text,total\n0,"She said ""no"", twice.",-0.5\n1,"Title\nBody",-1.25\n'),
        ("a.csv", '\ufeffsep=;\r\nID;Text;TOTAL\r\n1;"She said ""no"", twice.";-0,5\r\n2;"Title\nBody";-1,25\r\n'),
        (
            "a.csv",
            'Run 3,,\n,,\nKey,Target Text,Total\na,"She said ""no"", twice.","-0,5"\n,,\nb,"Title\nBody",−1.25\n',
        ),
        ("a.csv", ',source,translation,total\n7,x,"She said ""no"", twice.",-0.5\n3,y,"Title\nBody",-1.25\n'),
        ("a.csv", 'Unnamed: 0,mt,total,,\n0,"She said ""no"", twice.",-0.5,,\n1,"Title\nBody",-1.25,,\n\n'),
        (
            "a.csv",
            'id, text, total\n0.0, "She said ""no"", twice.", -0.5\nid, text, total\n1.0, "Title\nBody", -1.25\n',
        ),
        ("a.csv", 'id,mt,total\n1,"She said ""no"", twice.",-0.5\n2,"Title\nBody",-1.25\nTotal,,-1.75\n'),
        ("a.tsv", 'id\thyp\ttotal\n0\t"She said ""no"", twice."\t-0.5\n1\t"Title\nBody"\t-1.25\n'),
        ("a.txt", '"id"|"hyp"|"total"\n"0"|"She said ""no"", twice."|"-0.5"\n"1"|"Title\nBody"|"-1.25"\n'),
    ],
)
def test_a_saved_table_reads_as_a_clean_one(write, load, columns, name, content):
    pool = load([write(name, content)]).pool
    assert list(pool.texts) == TEXTS
    assert columns(pool) == {"total": [-0.5, -1.25]}


@pytest.mark.parametrize("texts", [['"Go', 'on," he said', 'now"'], ['"Yes"', "no"], ['"Yes, sir"', "no, sir"]])
def test_quotes_in_a_tsv_that_was_pasted_together_are_text(write, load, texts):
    path = write("a.tsv", ["id\ttarget", *(f"{number}\t{text}" for number, text in enumerate(texts))])
    assert list(load([path]).pool.texts) == texts


def test_one_column_keeps_its_empty_rows(write, load):
    assert list(load([write("a.csv", 'translation\n"a, b"\n\nc\n\n')]).pool.texts) == ["a, b", "", "c"]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a", ["Text, images and sound", "Yes, sir"]),
        ("a", ["Translation, please", "Yes, sir"]),
        ("a", ["Source, target, and more", "A sentence.", "Another, with a comma."]),
        ("a", ["text", "more"]),
        ("a", ["Name\tvalue", "no tab here", "nor here"]),
        ("a", ["one\ttwo", "three\tfour"]),
        ("a.csv", ["A sentence, with a comma", "none here", "one, two, three"]),
    ],
)
def test_plain_text_with_commas_or_tabs_stays_plain(write, load, name, lines):
    corpus = load([write(name, lines)], [write(f"ref/{name}", lines)])
    assert list(corpus.pool.texts) == corpus.references[0] == lines


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "en,de\nyes,ja\n", r"\(en, de\). Name the column with --field text=NAME"),
        ("a.tsv", "It rains.\tEs regnet.\nGo on.\tWeiter.\n", "--field text=NUMBER"),
        ("a.csv", '"Yes, sir"\nno\n', "--field text=NUMBER"),
        ("a.csv", "key,en,de\nk,yes,ja\n", "columns are: key, en, de. Name one with --field text=KEY"),
        ("a.csv", "id,mt,output\n0,a,b\n", r"several keys that could hold the text \(mt, output\)"),
        ("a.csv", "id,text\n0,yes, sir\n1,no\n", "line 2: has 3 cells"),
        ("a.csv", 'id,text\n0,"yes\n1,no\n', "line 2: has a quote"),
        ("a.csv", "id,text\n0,Title\nBody\n1,b\n", 'line 3: has no "text"'),
        ("a.csv", "id,text,text\n0,a,b\n", "several columns named text"),
        ("a.csv", 'id,text,total\n0,a,"1,234"\n', "line 2: 1,234 .* decimal comma or a thousands separator"),
        ("a.csv", "id,text,qe\n0,a,1\n1,b,2\n2,c,#DIV/0!\n", 'line 4: expected a number as "qe"'),
        ("a.csv", "id,text\n", "has no record"),
        ("a.xlf", '<?xml version="1.0"?>\n<xliff version="1.2"></xliff>', "is an XLIFF file.*CSV"),
        ("a", '<?xml version="1.0"?>\n<!DOCTYPE tmx SYSTEM "t.dtd">\n<tmx><seg>a</seg></tmx>', "is a TMX file"),
        ("a.xlsx", b"PK\x03\x04\x14\0\0\0", "workbook.*CSV"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", "workbook.*CSV"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(write, load, name, content, message):
    with pytest.raises(InputError, match=message):
        load([write(name, content)])


def test_columns_are_named_or_numbered(write, load):
    headed, bare = write("a.csv", "en,de\nyes,ja\n"), write("b.tsv", "7\tyes\tjawohl\n")
    corpus = load([headed], [headed], headed, field=["text=DE", "source=en"])
    assert (list(corpus.pool.texts), corpus.references, corpus.sources) == (["ja"], [["ja"]], {"": ["yes"]})
    assert list(load([bare], field=["id=1", "text=3"]).pool.texts) == ["jawohl"]


def test_references_split_by_a_tab(write, load, told):
    system, references = write("a", ["good day"]), write("ref", ["good day\thello there"])
    assert load([system], [references]).references == [["good day\thello there"]]
    assert "tabs" in told()
    assert "--field ref=1 --field ref=2" in told()
    assert load([system], [references], field=["ref=1", "ref=2"]).references == [["good day"], ["hello there"]]


def test_a_reference_that_looks_like_records_can_be_called_plain(write, load):
    lines = ['{"save": "Speichern"}']
    system, reference = write("a", lines), write("ref", lines)
    with pytest.raises(InputError, match="--input-format ref=plain"):
        load([system], [reference], input_format="plain")
    assert load([system], [reference], input_format="plain,ref=plain").references == [lines]


def test_several_systems_in_one_table(write, load, lists):
    wide = load([write("w.csv", "id,A,B\nx,a,b\n")], field=["text=A", "text=B"]).pool
    long = load([write("l.csv", "id,system,mt\nx,B,b\nx,A,a\n")]).pool
    assert wide.systems == long.systems == ("A", "B")
    assert lists(wide) == lists(long) == [["a", "b"]]
    assert load([write("c.csv", "id,system,mt\nx,B,b\ny,A,a\n")]).pool.systems == ("c",)


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("a.csv", "source,target\nopen,offen\nsource,target\nsave,speichern\n", "line 3: skipped 1 row equal to"),
        ("a.csv", "source,target\nopen,offen\n,\nsave,speichern\n", "line 3: skipped 1 row of empty cells"),
        ("a.csv", "shut,zu\nsource,target\nopen,offen\n", "line 1: skipped 1 line above the header"),
        ("a.tsv", 'source\ttarget\nnein\tno\nja\t"Yes, sir."\n', "line 3: removed the quotes around 1 cell"),
    ],
)
def test_what_a_table_loses_is_said_even_when_quiet(cli, write, name, content, warning):
    assert warning in cli("combine", write(name, content), "--quiet").err
