"""`--split`, `--keep paragraphs` and `--format submission`, through the commands and the Python API."""

import json
import logging
import random
import shlex
import sys
from pathlib import Path

import pytest

import combiner

SOURCE = "Der Zug kam spät an. Wir nahmen ein Taxi zum Hotel.\n\nAm Morgen schien die Sonne über dem Hafen."
A = "The train arrived late. We took a taxi to the hotel.\n\nIn the morning the sun shone over the harbour."
B = "The train came in late.  We took a cab to the hotel.\n\nIn the morning the sun was shining over the port.\n"
FLAT = "The train was very late. We got a taxi to the hotel. In the morning the sun shone above the harbour."
A_THEN_B = "The train arrived late. We took a taxi to the hotel.\n\nIn the morning the sun was shining over the port.\n"
ID = "de-en_#_news_#_trip"


def jsonl(*records):
    return [json.dumps(record) for record in records]


def read(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.fixture
def files(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    Path("qe").mkdir()
    for name, text in (("A", A), ("B", B), ("flat", FLAT)):
        write(f"{name}.jsonl", jsonl({"doc_id": ID, "hypothesis": text, "paragraphs_match": True}))
    write("source.jsonl", jsonl({"doc_id": ID, "src_text": SOURCE}))


def wmt25(scores):
    return jsonl({"language_pair": "de-en", "domain": "news", "document_id": "trip", "metric_scores": {"qe": scores}})


@pytest.mark.parametrize("split", ["paragraphs", "sentences"])
@pytest.mark.parametrize(
    "form", [wmt25, lambda scores: jsonl({"doc_id": ID, "score": scores}), lambda scores: [" ".join(map(str, scores))]]
)
@pytest.mark.parametrize("lower", [False, True])
def test_each_paragraph_is_chosen_by_its_own_score(cli, files, write, split, form, lower):
    for name, scores in (("A", [0.9, 0.1]), ("B", [0.2, 0.8])):
        write(f"qe/{name}.scores", form([1 - score if lower else score for score in scores]))
    flags = ["--split", split, "--format", "submission", *["--lower-is-better", "qe"] * lower]
    outcome = cli("combine", "A.jsonl", "B.jsonl", "--scores", "qe=qe", *flags)
    assert json.loads(outcome.out) == {"doc_id": ID, "hypothesis": A_THEN_B}


def test_scores_of_paragraphs_ask_for_split(cli, files, write):
    for name in "AB":
        write(f"qe/{name}.jsonl", jsonl({"doc_id": ID, "score": [0.9, 0.1]}))
    outcome = cli("combine", "A.jsonl", "B.jsonl", "--scores", "qe=qe")
    assert outcome.status == 2 and "give --split to combine or tune" in outcome.err


def test_explanations_give_each_pieces_system_and_source():
    scores = {"qe": {"A": [[9, 1, 9]], "B": [[1, 9, 1]]}}
    result = combiner.combine({"A": [A], "B": [B]}, sources={"": [SOURCE]}, scores=scores, split="sentences")
    (record,) = result.explanations
    assert [(piece["system"], piece["source"][:7]) for piece in record["pieces"]] == [
        ("A", "Der Zug"),
        ("B", "Wir nah"),
        ("A", "Am Morg"),
    ]
    assert record["text"] == result.texts[0] == "".join(span["text"] for span in record["spans"])
    assert record["text"] == A.replace("taxi", "cab")


def test_scores_that_fit_no_paragraphs_draw_a_warning(caplog):
    scores = {"qe": {"A": [[1, 1, 1, 9]], "B": [[2, 2]]}}
    assert combiner.combine({"A": [A], "B": [B]}, scores=scores, split="paragraphs").texts == [A]
    assert "In segment 1, A has 2 paragraphs and 4 scores" in caplog.text


@pytest.mark.parametrize("split", [None, "paragraphs", "sentences"])
def test_a_winner_with_other_paragraphs_draws_a_warning_or_loses(caplog, split):
    systems, scores = {"A": [A], "flat": [FLAT]}, {"qe": {"A": [0], "flat": [9]}}
    keywords = {"sources": {"": [SOURCE]}, "scores": scores, "split": split}
    assert combiner.combine(systems, keep="paragraphs", **keywords).texts[0].count("\n\n") == 1
    assert "differ in their paragraphs" not in caplog.text
    assert combiner.combine(systems, **keywords).texts == [FLAT]
    assert "segment 1 has 1, and its source has 2. Give --keep paragraphs." in caplog.text


def test_per_document_keeps_the_pieces_of_a_text_together():
    scores = {"qe": {"A": [[9, 1, 9]], "B": [[1, 9, 1]]}}
    assert combiner.combine({"A": [A], "B": [B]}, scores=scores, split="sentences", per_document=True).texts == [A]


def test_scorers_get_the_pieces_and_score_writes_what_combine_reads(cli, files, write):
    program = "import json, sys\nfor line in sys.stdin:\n    pair = json.loads(line)\n"
    program += "    print(int('Zug' in pair['source'] and 'came' in line) + int('taxi' in line) + int('port' in line))"
    scorer = ["--scorer", f"qe=command:{shlex.join([sys.executable, str(write('qe.py', program))])}"]
    common = ["A.jsonl", "B.jsonl", "--source", "source.jsonl", "--split", "sentences"]
    assert cli("score", *common, *scorer, "-o", "scores").status == 0
    assert Path("scores/qe/B.txt").read_text() == "1.0 0.0 1.0\n"
    direct, stored = (
        cli("combine", *common, *flags, "--format", "submission") for flags in (scorer, ["--scores", "qe=scores"])
    )
    assert json.loads(direct.out)["hypothesis"] == A_THEN_B.replace("arrived late. ", "came in late.  ")
    assert stored.out == direct.out


def test_documents_draw_a_notice_and_sentences_do_not(caplog):
    caplog.set_level(logging.INFO, "combiner")
    combiner.combine({"A": ["One sentence. And another."], "B": ["A sentence. Then another."]})
    assert "--split" not in caplog.text
    combiner.combine({"A": [A], "B": [B]})
    assert "--split sentences" in caplog.text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--split", "words"], "paragraphs, sentences"),
        (["--split", "sentences", "--nbest", "2"], "Leave out --nbest"),
        (["--format", "submission", "--nbest", "2"], "Leave out --nbest"),
        (["--keep", "paragraphs"], "Give --source"),
    ],
)
def test_flags_that_cannot_work_are_refused(cli, files, flags, message):
    outcome = cli("combine", "A.jsonl", "B.jsonl", *flags)
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize(("form", "key"), [("records", "hypothesis"), ("jsonl", "text")])
def test_other_formats_hold_the_whole_text(cli, files, write, form, key):
    write("qe/A.txt", ["9 1"])
    write("qe/B.txt", ["1 9"])
    outcome = cli("combine", "A.jsonl", "B.jsonl", "--scores", "qe=qe", "--split", "paragraphs", "--format", form)
    assert json.loads(outcome.out)[key] == A_THEN_B


def synthetic_documents(seed, size):
    """References, and three systems of which a different one garbles each sentence."""
    rng = random.Random(seed)
    words = ["".join(rng.choices("bdgklmnprst", k=1) + rng.choices("aeioulnr", k=4)) for _ in range(300)]
    references, systems = [], {name: [] for name in "ABC"}
    for _ in range(size):
        sentences = [rng.choices(words, k=rng.randint(6, 12)) for _ in range(4)]
        garbled = rng.choices("ABC", k=4)
        references.append(" ".join(" ".join(sentence).capitalize() + "." for sentence in sentences))
        for name, texts in systems.items():
            own = [
                [*s[:-2], *rng.choices(words, k=2)] if g == name else s for s, g in zip(sentences, garbled, strict=True)
            ]
            texts.append(" ".join(" ".join(sentence).capitalize() + "." for sentence in own))
    return systems, references


def test_a_model_remembers_its_split_and_a_call_overrides_it(caplog):
    (dev, dev_references), (test, references) = synthetic_documents(0, 12), synthetic_documents(1, 5)
    tuning = combiner.tune(dev, [dev_references], split="sentences", features="consensus,posterior")
    assert tuning.validation.by_document
    assert combiner.combine(test, tuning.model).texts == references
    whole = combiner.Combiner(tuning.model, split="sentences").combine(test, split=False).texts
    assert whole != references
    assert all(text in texts for text, *texts in zip(whole, *test.values(), strict=True))
    combiner.combine(dev, tuning.model)
    assert "own dev set" in caplog.text


def test_the_report_credits_pieces_and_asks_for_no_documents(cli, tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    systems, references = synthetic_documents(0, 12)
    files, reference = [write(name, texts) for name, texts in systems.items()], write("ref", references)
    flags = ["--ref", reference, "--split=sentences", "--features=consensus", "--optimizer=xbleu"]
    cli("tune", *files, *flags, "-o", "model.json")
    cli("combine", *files, "--model=model.json", "--explain=why.jsonl", "-o", "out")
    report = cli(
        "significance", *files, "out", "--ref", reference, "--model=model.json", "--explain=why.jsonl", "--format=html"
    )
    assert "--docs" not in report.err
    assert "Pieces from each system" in report.out
    assert "Joined from" in report.out
    assert ">fused<" not in report.out.split('id="choices"')[1].split("</section>")[0]


def test_rewrite_refuses_a_model_that_splits(llm, cli, fixtures):
    system, model = fixtures / "documents/A.txt", fixtures / "documents/model.json"
    outcome = cli("rewrite", system, "--source", system, "--model", model, "--llm=m", "-o", "-")
    assert (outcome.status, llm.requests) == (2, [])
    assert "tuned with --split" in outcome.err


def test_failures_are_counted_by_text(caplog):
    combiner.combine({"A": [A, A], "B": [SOURCE, ""]}, sources={"": [SOURCE] * 2}, split="sentences")
    assert "B copies the source in 1 of 2 segments" in caplog.text
    assert "B is blank or absent in 1 of 2 segments" in caplog.text


def test_words_on_both_sides_of_a_paragraph_break_do_not_prevent_the_cut():
    first = "She opened the heavy school handbook.\n\nIt was far too long to read that evening."
    second = "She opened the big volume.\n\nThe heavy school handbook was too long to read."
    (record,) = combiner.combine({"A": [first], "B": [second]}, split="paragraphs").explanations
    assert len(record["pieces"]) == 2


def test_a_stored_model_splits_as_it_did_and_is_saved_whole(fixtures, tmp_path):
    folder = fixtures / "documents"
    model = combiner.Model.load(folder / "model.json")
    texts = combiner.combine(sorted(folder.glob("?.txt")), model).texts
    assert texts == (folder / "expected.txt").read_text().splitlines()
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (folder / "model.json").read_text()
