import json
import shlex
import sys

import pytest

import combiner

TEXTS = {"A": ["the boat goes", "it is late"], "B": ["the ferry leaves", "it is early"]}
SOURCE = ["die Fähre fährt", "es ist spät"]
ERRORS = {"A": [4.5, 0.25], "B": [1.5, 7.0]}


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("ids", [[0, 1], ["x", "y"]])
def test_a_ranked_list_has_what_training_data_needs_and_reads_back(cli, write, ids):
    files = [
        write(f"{name}.jsonl", [json.dumps({"id": id, "text": text}) for id, text in zip(ids, texts, strict=True)])
        for name, texts in TEXTS.items()
    ]
    flags = [f"--scores=errors:{name}={write(f'{name}.errors', own)}" for name, own in ERRORS.items()]
    flags += ["--lower-is-better", "errors", "--source", write("source", SOURCE)]
    outcome = cli("combine", *files, *flags, "--nbest", 2, "--format", "jsonl")
    records = parsed(outcome.out)
    totals = [record.pop("total") for record in records]
    assert totals[0] > totals[1] and totals[2] > totals[3]
    assert records == [
        {
            "id": ids[n],
            "text": TEXTS[name][n],
            "system": name,
            "scores": {"errors": ERRORS[name][n]},
            "source": SOURCE[n],
        }
        for n, name in ((0, "B"), (0, "A"), (1, "A"), (1, "B"))
    ]
    again = cli("combine", write("ranked.jsonl", outcome.out))
    assert again.out.splitlines() == [TEXTS["B"][0], TEXTS["A"][1]] and "warning" not in again.err


def test_a_scorers_raw_scores_keep_their_sign(write):
    script = write("count.py", ["import sys", "for line in sys.stdin: print(line.count('boat') + 1)"])
    scorer = {"faults": f"command:{shlex.join([sys.executable, str(script)])}"}
    found = combiner.combine(TEXTS, scorer=scorer, lower_is_better="faults", sources={"": SOURCE}, nbest=2)
    assert [candidate["scores"] for candidate in found.nbest[0]] == [{"faults": 1}, {"faults": 2}]


def test_an_explanation_gives_the_reasons_against_every_other_system():
    systems = {"A": ["a b"], "B": ["c d"], "C": ["e f"], "D": ["a b"], "E": [""]}
    scores = {"q": dict(zip(systems, ([9], [1], [5], [0], [99]), strict=True))}
    scores["r"] = dict(zip(systems, ([1], [3], [1], [0], [0]), strict=True))
    (record,) = combiner.combine(systems, scores=scores, weights={"score[q]": 1, "score[r]": 1}).explanations
    assert record["scores"] == {"q": 9, "r": 1} and record["against"]["B"]["scores"] == {"q": 1, "r": 3}
    assert {name: beaten["reasons"] for name, beaten in record["against"].items()} == {
        "B": {"score[q]": 0.8, "score[r]": -0.2},
        "C": {"score[q]": 1},
        "E": {"blank": 1},
    }
