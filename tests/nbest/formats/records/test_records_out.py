"""Records through the commands: the same choices from every form, and records out again."""

import csv
import io
import json
import random

import pytest

import combiner

WORDS = ["ferry", "leaves,", '"at', 'six"', "a;b", "tab\there", "line\nbreak", "größe", "学习", "0,5", "it's", "|"]


def table(records, separator):
    text = io.StringIO()
    writer = csv.DictWriter(text, records[0], delimiter=separator)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def lines(records):
    return [json.dumps(record) for record in records]


def parsed(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


@pytest.mark.parametrize("seed", range(6))
def test_one_pool_gives_the_same_text_in_every_form(write, completion, batch_line, seed):
    rng, depth = random.Random(seed), 1 + seed % 2 * 2
    ids = [f"{rng.choice(WORDS[:5])}#{number}" for number in rng.sample(range(100), 8)]
    pool = {s: {i: [" ".join(rng.choices(WORDS, k=5)) for _ in range(depth)] for i in ids} for s in "ABC"}

    def flat(nbest, id_key, key):
        return [{id_key: name, key: text} for name, texts in nbest for text in texts]

    def chat(texts):
        return completion(*((text, None, "stop") for text in texts))

    forms = {
        "flat.jsonl": lambda nbest: lines(flat(nbest, "id", "text")),
        "lists.jsonl": lambda nbest: lines({"doc_id": name, "hypotheses": texts} for name, texts in nbest),
        "batch.jsonl": lambda nbest: lines(batch_line(name, chat(texts)) for name, texts in nbest),
        "chat.jsonl": lambda nbest: lines(chat(dict(nbest)[name]) for name in ids),
        "comma.csv": lambda nbest: table(flat(nbest, "key", "target"), ","),
        "semicolon.csv": lambda nbest: table(flat(nbest, "Segment ID", "Translation"), ";"),
        "tab.tsv": lambda nbest: table(flat(nbest, "id", "mt"), "\t"),
    }
    source = write("source.jsonl", lines({"id": name, "source": "a b c d e"} for name in ids))
    expected = combiner.combine({s: list(nbest.values()) for s, nbest in pool.items()}, sources={"": ["a b c d e"] * 8})
    for chosen in [*([form] * 3 for form in forms), rng.sample(list(forms), 3)]:
        files = {
            system: write(system + form, forms[form](rng.sample(list(nbest.items()), len(nbest))))
            for (system, nbest), form in zip(pool.items(), chosen, strict=True)
        }
        assert combiner.combine(files, sources=source).texts == expected.texts, chosen


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"id":0,"text":"the ferry leaves at six"}'),
        ("a.tsv", "key\tsource\ttarget\nk\tdie Fähre geht um sechs\tthe ferry leaves at six"),
        ("a.csv", "key,source,target\nk,die Fähre geht um sechs,the ferry leaves at six"),
    ],
)
def test_only_the_text_of_a_record_is_scored(cli, write, name, content):
    path, plain = write(name, content), write("plain", "the ferry leaves at six")
    for system, reference in ((path, path), (plain, path), (path, plain)):
        assert "100.0" in cli("oracle", system, "--ref", reference).out


def test_a_table_comes_out_as_it_went_in(cli, write, tmp_path):
    path = write("a.csv", 'Key;MT;Total;Note\nk;worse;-2,5;x\nk;"Title\n""Body""";-0,5;y\n')
    assert cli("combine", path, "--format", "records").out == 'Key;MT;Total;Note\nk;"Title\n""Body""";-0,5;y\n'
    for name in ("out.tsv", "out.jsonl"):
        cli("combine", path, "--format", "records", "-o", tmp_path / name)
    assert combiner.combine([tmp_path / "out.tsv"]).texts == ['Title\n"Body"']
    assert parsed((tmp_path / "out.jsonl").read_text()) == [
        {"Key": "k", "MT": 'Title\n"Body"', "Total": "-0,5", "Note": "y"}
    ]
    assert cli("combine", path, "--format", "csv", "--nbest", 2).out.endswith("y\nk;worse;-2,5;x\n")


@pytest.mark.parametrize("name", ["out.ndjson", "out.JSONL", "runs.json/out"])
def test_only_the_outputs_own_suffix_makes_it_json(cli, write, tmp_path, name):
    (tmp_path / "runs.json").mkdir()
    assert cli("combine", write("a.csv", "id,mt\nd,ferry"), "--format", "records", "-o", tmp_path / name).status == 0
    assert (tmp_path / name).read_text() == ("id,mt\nd,ferry\n" if "/" in name else '{"id": "d", "mt": "ferry"}\n')


def test_a_completion_keeps_only_the_winning_choice(cli, jsonl, completion, batch_line):
    line = batch_line("q", completion(("a", [-2], "stop"), ("b", [-1], "stop")))
    path = jsonl("a", [line])
    del line["response"]["body"]["choices"][0]
    assert parsed(cli("combine", path, "--format", "records").out) == [line]
    assert cli("combine", path, "--format", "csv").out == "id,custom_id,text,error\nbatch-q,q,b,\n"


def test_winners_of_other_forms_get_the_first_systems_keys(cli, write, jsonl):
    first = jsonl("a", [{"doc_id": "d", "hypothesis": "wrong words"}])
    for name, content in (("b.csv", "key,mt\nd,the ferry"), ("b.txt", "the ferry")):
        others = [f"{system}={write(system + name, content)}" for system in "BC"]
        outcome = cli("combine", first, *others, "--format", "records")
        assert parsed(outcome.out) == [{"doc_id": "d", "hypothesis": "the ferry"}]
    assert parsed(cli("combine", others[0], "--format", "records").out) == [{"id": 0, "text": "the ferry"}]


def test_line_breaks_survive_wherever_they_can(cli, jsonl):
    assert combiner.combine({"A": ["Title\nBody", "line\n"]}).texts == ["Title\nBody", "line\n"]
    path = jsonl("a", [{"id": 0, "text": "Title\nBody"}])
    assert parsed(cli("combine", path, "--format", "jsonl").out)[0]["text"] == "Title\nBody"
    for form in ("text", "moses"):
        outcome = cli("combine", path, "--format", form)
        assert "Title Body" in outcome.out
        assert "line breaks" in outcome.err


@pytest.mark.parametrize("value", ["-inf", "nan"])
@pytest.mark.parametrize("form", ["moses", "jsonl"])
@pytest.mark.parametrize("command", ["features", "combine"])
def test_a_value_that_is_not_finite_still_loses_in_an_export(cli, write, tmp_path, command, form, value):
    path = write("a", [f"0 ||| bad ||| LM0= {value} ||| -1", "0 ||| good ||| LM0= -5 ||| -2"])
    weights, exported = write("weights", "LM0= 1"), tmp_path / "out"
    flags = ["--features", "given"] if command == "features" else ["--nbest", 2, "--weights", weights]
    assert cli(command, path, *flags, "--format", form, "-o", exported).status == 0
    assert cli("combine", exported, "--weights", weights).out == cli("combine", exported).out == "good\n"


@pytest.mark.parametrize("text", ["x ||| f= 1", "x ||| 0-0", "x |||", "x ||| -1", "a ||| b", "||| b", "a|||b"])
def test_a_list_that_is_written_can_be_read_back(cli, write, jsonl, text):
    outcome = cli("combine", jsonl("a", [{"id": 0, "text": text}]), "--nbest", 1)
    if text.endswith("b"):
        assert combiner.combine([write("list", outcome.out)]).texts == [text]
    else:
        assert (outcome.status, outcome.out) == (2, "")
        assert "--format jsonl" in outcome.err


@pytest.mark.parametrize("form", ["csv", "tsv"])
def test_a_formula_stays_text_in_a_table_and_comes_back_unchanged(cli, jsonl, tmp_path, form):
    risky = ["=SUM(A1:A2)", "+49 30 123", "@user", "- Ja.", " =1", "'=1", "\t=1", "＝1", "-1+1"]
    texts = [*risky, "-5", "'t is", "a=b"]
    system, table = jsonl("a.jsonl", [{"mt": text, "=note": -0.5} for text in texts]), tmp_path / f"out.{form}"
    told = cli("combine", system, "--format", form, "-o", table).err
    assert "10 cells" in told and "JSON Lines" in told
    with table.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, delimiter="," if form == "csv" else "\t")
    assert header == ["mt", "'=note"]
    assert rows == [[f"'{text}" if text in risky else text, "-0.5"] for text in texts]
    assert combiner.combine([table]).texts == texts
