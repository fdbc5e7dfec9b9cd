import json
import re

import pytest

import combiner


def between(tag, prompt):
    return re.findall(f"<{tag}>\n(.*?)\n</{tag}>", prompt, re.DOTALL)


def test_the_llm_sees_the_best_distinct_candidates(llm):
    source = "ein Satz mit 5 Wörtern"
    texts = {"A": "worst 5", "B": "best 5", "C": "best 5", "D": "", "E": source, "F": "good 5", "G": "changed 6"}
    arguments = {
        "systems": {name: [text, ""] for name, text in texts.items()},
        "sources": {"": [source, ""]},
        "scores": {"qe": {name: [score, 0] for name, score in zip(texts, [1, 8, 8, 9, 9, 5, 9], strict=True)}},
    }
    llm.reply = lambda _: "new"
    assert combiner.rewrite(**arguments, llm="m", nbest=2, keep="numbers").texts == ["new", ""]
    combiner.rewrite(**arguments, llm="m:language=English", nbest=9, keep="numbers")
    assert between("source", llm.prompts[0]) == [source]
    assert between("candidate", llm.prompts[0]) == ["best 5", "good 5"]
    assert between("candidate", llm.prompts[1]) == ["best 5", "good 5", "worst 5", "changed 6"]
    assert "into English" in llm.prompts[1]


def test_an_answer_that_is_no_translation_is_a_missing_segment(llm):
    replies = {
        "thought": "<think>Hm.</think>\n\none",
        "tags": "<translation>\ntwo\n</translation>",
        "cut": {"message": {"content": "The ferry lea"}, "finish_reason": "length"},
        "down": (500, {}),
        "no": "I'm sorry, but I can't assist with that.",
        "echo": "<source>\necho\n</source>\nthree",
        "empty": "",
        "Sorry, no": "Sorry, I can't help you.",
    }
    llm.reply = lambda prompt: replies[between("source", prompt)[0]]
    result = combiner.rewrite({"A": ["x"] * 8}, sources={"": list(replies)}, llm="m")
    assert result.texts == ["one", "two", *[""] * 5, "Sorry, I can't help you."]
    assert result.missing == {2: "cut off", 3: "failed", 4: "refused", 5: "unreadable", 6: "unreadable"}


@pytest.mark.parametrize("name", ["qwen:7b", "llm:qwen:7b"])
def test_the_model_may_be_spelled_as_for_a_scorer(llm, name):
    combiner.rewrite({"A": ["x"]}, sources={"": ["y"]}, llm=name)
    assert [request["model"] for request in llm.requests] == ["qwen:7b"]


def test_the_output_competes_under_the_keep_rules(llm, cli, write, tmp_path):
    replies = {"1 Hund": "1 fine dog", "2 Hunde": "3 fine dogs", "4 Hunde": (400, {})}
    llm.reply = lambda prompt: replies[between("source", prompt)[0]]
    system, source, output = write("A", ["1 dog", "2 dogs", "4 dogs"]), write("src", replies), tmp_path / "new.txt"
    for _ in range(2):
        run = cli("rewrite", system, "--source", source, "--llm", "m", "-o", output)
        assert "1 of 3 segments. They are left blank, the first at line 3: 1 failed" in run.err
    assert (output.read_text(), len(llm.requests)) == ("1 fine dog\n3 fine dogs\n\n", 4)
    llm.reply = lambda prompt: "10" if "dog" in prompt and "fine" not in prompt else "90"
    combined = cli("combine", system, output, "--source", source, "--scorer", "j=llm:m", "--keep", "numbers")
    assert combined.out == "1 fine dog\n2 dogs\n4 dogs\n"


def test_the_notice_does_not_call_the_output_a_consensus(llm, cli, write):
    run = cli("rewrite", write("A", ["a dog"]), write("B", ["one dog"]), "--source", write("s", ["Hund"]), "--llm", "m")
    assert "the candidates are ranked by the consensus" in run.err


def test_records_keep_their_ids_and_line_breaks(llm, cli, write, tmp_path):
    records = [{"doc_id": name, "src_text": f"{name}\n{name}", "hypothesis": "a\nb"} for name in ("x", "y")]
    system, output = write("A.jsonl", map(json.dumps, records)), tmp_path / "new.jsonl"
    llm.reply = lambda prompt: "c\nd" if "x\nx" in prompt else ""
    assert cli("rewrite", system, "--source", system, "--llm", "m", "-o", output).status == 0
    written = list(map(json.loads, output.read_text().splitlines()))
    assert written == [{"doc_id": "x", "hypothesis": "c\nd"}, {"doc_id": "y", "hypothesis": ""}]
    assert cli("combine", system, output).status == 0
    assert "*.jsonl keeps them" in cli("rewrite", system, "--source", system, "--llm", "m").err


def test_nothing_is_sent_if_the_run_could_not_end_well(llm, cli, write):
    system, prompt = write("A", ["a"]), write("prompt.txt", "{source} {candidates}")
    assert "Give --source" in cli("rewrite", system, "--llm", "m").err
    for output in (system, prompt):
        run = cli("rewrite", system, "--source", write("s", ["b"]), "--llm", f"m:prompt={prompt}", "-o", output)
        assert "also an input" in run.err
    assert not llm.requests
