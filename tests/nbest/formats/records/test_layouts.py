"""Records in the layouts and under the names that people's own scripts give them."""

import json

import pytest

import combiner
from nbest.errors import InputError
from nbest.loading import Inputs, load_corpus

TEXTS = ["the ferry leaves", 'hold "the" rope', "we drift"]
OTHERS = ["a ferry goes", "hold a rope", "we drift out"]
RECORDS = [{"id": name, "mt": text} for name, text in zip("zab", TEXTS, strict=True)]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps(RECORDS).replace("}, ", "},\n"),
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
        json.dumps(TEXTS),
        json.dumps([[text, "x"] for text in TEXTS], indent=1),
        [json.dumps(text) for text in TEXTS],
        [json.dumps([text, "x"]) for text in TEXTS],
        [json.dumps([{"translation_text": text}]) for text in TEXTS],
        ["| id | translation |", "|:---|---|", *(f"| {row['id']} | {row['mt']} |" for row in RECORDS)],
    ],
)
def test_every_layout_gives_the_texts(write, content):
    assert combiner.combine([write("a.json", content)]).texts == TEXTS


@pytest.mark.parametrize("lines", [['"Hold on."', '"Why?"'], ["[1] A note", "[Music]"], ['["sic"] he wrote']])
def test_plain_text_in_quotes_or_brackets_stays(write, lines):
    assert combiner.combine([write("a.txt", lines)]).texts == lines


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(RECORDS, indent=1)[:-2], "does not end with its ]"),
        (json.dumps(RECORDS, indent=1).replace('"a",', '"a"'), "line 8: is not valid JSON"),
        (json.dumps([RECORDS[0], {"mt": "x"}], indent=1), 'line 6: has no "id"'),
        (json.dumps({"translations": TEXTS}, indent=1), "is one JSON object"),
        (["```jsonl", json.dumps(RECORDS[0]), "```"], "line 1: is not valid JSON"),
    ],
)
def test_a_faulty_document_is_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        combiner.combine([write("a.json", content)])


def test_an_id_under_an_unknown_name_is_pointed_out(cli, jsonl):
    records = [{"uid": row["id"], "mt": row["mt"]} for row in RECORDS]
    first = jsonl("a.jsonl", records)
    assert "--field id=uid" in cli("combine", first, jsonl("b.jsonl", records[::-1])).err
    assert "--field" not in cli("combine", first, jsonl("c.jsonl", records)).err


def test_a_field_for_one_file_leaves_the_same_key_of_another(jsonl):
    system = jsonl("a.jsonl", [{"id": "k", "text": "hold on"}])
    source = jsonl("s.jsonl", [{"id": "k", "text": "warte mal"}])
    assert combiner.combine([system], sources=source, field={"source": "text"}).texts == ["hold on"]


def test_ids_survive_in_lists_and_explanations(cli, jsonl, write):
    path = jsonl("a.jsonl", RECORDS)
    assert [row["segment_id"] for row in combiner.combine([path]).explanations] == list("zab")
    written = cli("combine", path, "--format", "jsonl").out.splitlines()
    assert [json.loads(line)["id"] for line in written] == list("zab")
    assert "100.0" in cli("oracle", write("b.jsonl", written[::-1]), "--ref", path, "--metric", "chrf").out


def test_systems_in_one_table_keep_their_columns(cli, write):
    path = write("a.csv", ["id,A,B,C", "k,no,yes sir,yes sir"])
    fields = [word for name in "ABC" for word in ("--field", f"text={name}")]
    assert cli("combine", path, *fields, "--format", "csv").out == "id,A,B,C,hypothesis\nk,no,yes sir,yes sir,yes sir\n"


def test_several_raters_give_their_mean(write):
    ratings = write("r.csv", ["id,rater,score", "0,a,10", "1,a,5", "0,b,30", "2,b,7", "1,b,NA"])
    corpus = load_corpus(Inputs.of({"A": TEXTS}, metric_scores={"A": ratings}))
    assert corpus.metric_scores["scores"].tolist() == [20, 5, 7]


def test_sockeyes_list_with_an_id_of_its_input(jsonl, load):
    record = {"id": "u", "translation": "a", "translations": ["a", "b"], "scores": [0.25, 0.5]}
    assert load([jsonl("a.json", [record])]).pool.columns["a", "total"].tolist() == [-0.25, -0.5]


def test_a_model_tuned_on_costs_still_reads_them(jsonl, make_task, tmp_path):
    task = make_task({"A": 0.2, "B": 0.3}, segments=30)

    def files(**more):
        return {
            name: jsonl(name, [{"translation": text, "score": len(text) / 100, **more} for text in texts])
            for name, texts in task.systems.items()
        }

    model = combiner.tune(files(), task.references, features=["given"]).model
    expected = combiner.combine(files(), model).explanations
    assert combiner.combine(files(id=0), model).explanations == expected


def test_a_whole_system_may_be_none():
    assert combiner.combine({"A": None, "B": TEXTS}, allow_missing=True).texts == TEXTS


def test_a_short_request_may_copy_its_source(caplog):
    combiner.combine({"A": ["OK"], "B": ["OK"]}, sources={"": ["OK"]})
    assert "same text" not in caplog.text


def test_a_column_of_row_numbers_is_the_id(write):
    table = write("a.txt", ["No.,Source (DE),Target (EN)", "2,ja,yes", "1,nein,no"])
    assert combiner.combine([table]).texts == ["no", "yes"]
    scores = write("q.csv", ["Line,A,B", "2,1,0", "1,0,1"])
    assert combiner.combine({"A": ["a", "b"], "B": ["c", "d"]}, scores={"q": scores}).texts == ["c", "b"]


def test_a_table_without_a_known_name_or_suffix_draws_a_warning(cli, write):
    path = write("a.txt", ["de,en", 'ja,"yes, sir"', "nein,no"])
    assert "looks like a table (de, en)" in cli("combine", path).err
    assert cli("combine", path, "--field", "text=en").out == "yes, sir\nno\n"


@pytest.mark.parametrize("form", ["csv", "tsv"])
def test_a_carriage_return_survives_in_a_table(cli, jsonl, tmp_path, form):
    cli("combine", jsonl("a.jsonl", [{"id": "k", "mt": "a\rb"}]), "--format", form, "-o", tmp_path / "out")
    assert combiner.combine([tmp_path / "out"]).texts == ["a\rb"]


def test_explanations_follow_their_ids_into_another_order(cli, jsonl, tmp_path):
    first, second, why = jsonl("a.jsonl", RECORDS), jsonl("b.jsonl", RECORDS[::-1]), tmp_path / "why"
    cli("combine", first, "--explain", why)
    arguments = ["--ref", first, "--explain", why, "--format", "html", "--resamples", 20]
    assert cli("significance", second, first, *arguments).status == 0
