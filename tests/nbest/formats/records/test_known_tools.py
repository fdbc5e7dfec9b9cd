"""Synthetic records in the layouts that evaluation tools and LLM services write."""

import json

import pytest

import combiner
from nbest.errors import InputError

OUTPUTS = ["We have missed the bus.", "The ferry goes at six."]
REFERENCES = ["We missed the bus.", "The ferry leaves at six."]


def conversation(text):
    turns = [("system", "You translate."), ("user", "Der Bus ist weg."), ("assistant", text)]
    return [{"role": role, "content": content} for role, content in turns]


def openai_response(text, **more):
    message = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text, "logprobs": []}],
    }
    return {"object": "response", "output": [{"type": "reasoning", "summary": []}, message], "text": {}, **more}


def anthropic_message(text, reason="end_turn"):
    content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": reason}


def gemini_response(text, reason="STOP"):
    parts = [{"text": "Hm.", "thought": True}, {"text": text}]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason, "index": 0}]}


WITH_REFERENCES = {
    "lm-evaluation-harness": lambda n, out, ref: {
        "doc_id": n,
        "doc": {"de": "Satz"},
        "target": ref,
        "resps": [[f"{out} More."]],
        "filtered_resps": [out],
        "chrf": 50.0 + n,
    },
    "ms-swift": lambda n, out, ref: {"response": out, "labels": ref, "logprobs": None, "messages": conversation(out)},
    "LLaMA-Factory": lambda n, out, ref: {"prompt": "Translate this one.", "predict": out, "label": ref},
    "OpenCompass": lambda n, out, ref: {"idx": str(n), "origin_prompt": "Go.", "prediction": out, "gold": ref},
}
BATCHES = {
    "chat": lambda name, text, cut: {
        "custom_id": name,
        "response": {
            "body": {"choices": [{"message": {"content": [{"type": "text", "text": text}]}, "finish_reason": cut}]}
        },
    },
    "responses": lambda name, text, cut: {
        "id": f"batch_req_{text}",
        "custom_id": name,
        "response": {"status_code": 200, "body": openai_response(text, incomplete_details=cut and {"reason": cut})},
    },
    "anthropic": lambda name, text, cut: {
        "custom_id": name,
        "result": {"type": "succeeded", "message": anthropic_message(text, cut)},
    },
    "gemini": lambda name, text, cut: {"key": name, "response": gemini_response(text, cut)},
    "vertex": lambda name, text, cut: {"key": name, "status": "", "request": {}, "response": gemini_response(text)},
}
FAILURES = {
    "chat": {"custom_id": "r-1", "response": None, "error": {"code": "batch_expired"}},
    "responses": {"custom_id": "r-1", "response": {"status_code": 500, "body": {"error": {}}}, "error": None},
    "anthropic": {"custom_id": "r-1", "result": {"type": "errored", "error": {"type": "error"}}},
    "gemini": {"key": "r-1", "error": {"code": 8, "message": "Busy"}},
    "vertex": {"key": "r-1", "status": "Bad Request", "request": {}, "response": {}},
}


@pytest.mark.parametrize("tool", WITH_REFERENCES)
def test_a_tools_file_gives_its_outputs_and_references(jsonl, load, told, tool):
    path = jsonl("a", map(WITH_REFERENCES[tool], range(2), OUTPUTS, REFERENCES))
    corpus = load([path], [path])
    assert (list(corpus.pool.texts), corpus.references, list(corpus.pool.columns)) == (OUTPUTS, [REFERENCES], [])
    assert f"read 2 segments ({tool} layout; ref from" in told()


@pytest.mark.parametrize("service", BATCHES)
def test_batch_output_is_matched_by_id_and_a_retry_replaces_a_failure(cli, jsonl, write, service):
    make = BATCHES[service]
    path = jsonl("a", [FAILURES[service], make("r-1", OUTPUTS[1], None), make("r-0", OUTPUTS[0], None)])
    outcome = cli("combine", path, "--source", write("source", ["eins", "zwei"]), "--quiet")
    assert outcome.out.splitlines() == OUTPUTS
    assert "line 1: there is no text in 1 record" in outcome.err
    again = write("b", cli("combine", path, "--format", "records").out)
    assert sorted(combiner.combine([again]).texts) == sorted(OUTPUTS)


@pytest.mark.parametrize(
    ("service", "reason", "field"),
    [
        ("chat", "length", "text=response.body.choices.0.message.content.0.text"),
        ("responses", "max_output_tokens", ()),
        ("anthropic", "refusal", ()),
        ("anthropic", "model_context_window_exceeded", "text=result.message.content"),
        ("anthropic", "schema_enforcement_failed", ()),
        ("responses", "reasoning_deadline_exceeded", ()),
        ("gemini", "MAX_TOKENS", ()),
        ("gemini", "LANGUAGE", ()),
        ("gemini", "OTHER", ()),
    ],
)
def test_a_whole_answer_beats_one_that_was_cut_off(jsonl, service, reason, field):
    path = jsonl("a", [BATCHES[service]("r", "We have", reason), BATCHES[service]("r", OUTPUTS[0], None)])
    assert combiner.combine([path], field=field).texts == OUTPUTS[:1]


@pytest.mark.parametrize(
    "lines",
    [
        ['{"id": 0, "text": "Die Fähre geht um", "finish_reason": "length"}', '{"id": 0, "text": "Ganz."}'],
        ['{"id": "a", "outputs": ["Die Fähre geht um", "Ganz."], "finish_reason": ["length", "stop"]}'],
        ['{"id": "a", "hyps": [{"mt": "Die Fähre geht um", "stop_reason": "max_tokens"}, {"mt": "Ganz."}]}'],
        ["id,mt,finish_reason", "a,Die Fähre geht um,length", "a,Ganz.,stop"],
    ],
)
def test_a_stop_reason_beside_a_text_counts(write, lines):
    assert combiner.combine([write("a", lines)]).texts == ["Ganz."]


@pytest.mark.parametrize(
    "make",
    [
        lambda text: {"generated_text": conversation(text)},
        lambda text: [{"generated_text": conversation(text)}],
        lambda text: openai_response(text, id=f"resp_{text}"),
        lambda text: {"id": f"msg_{text}", **anthropic_message(text)},
        gemini_response,
        lambda text: {"index": 0, "content": text, "stop": True, "id_slot": 0, "stop_type": "eos"},
        lambda text: {"message": {"role": "assistant", "content": text}, "done": True, "done_reason": "stop"},
        lambda text: {"response": text, "thinking": "Hm.", "done": True, "done_reason": "stop", "context": [1, 2]},
        lambda text: {"output": f"This is short.\n</think>\n\n{text}"},
    ],
)
def test_each_bare_response_is_a_segment_with_only_its_answer(jsonl, load, lists, make):
    assert lists(load([jsonl("a", map(make, OUTPUTS))]).pool) == [[text] for text in OUTPUTS]


def test_reasoning_that_is_left_out_is_counted(cli, jsonl):
    path = jsonl("a", [{"id": 0, "text": "Yes."}, {"id": 1, "text": "<think>Hm.</think>No."}])
    outcome = cli("combine", path, "--quiet")
    assert outcome.out == "Yes.\nNo.\n"
    assert "line 2: left out the reasoning before the answer in 1 text" in outcome.err


@pytest.mark.parametrize("indent", [None, 4])
@pytest.mark.parametrize("make", [lambda text: {"origin_prompt": "Go.", "prediction": text}, str, lambda text: [text]])
def test_one_object_may_be_keyed_by_id(write, indent, make):
    content = json.dumps({"1": make(OUTPUTS[1]), "0": make(OUTPUTS[0])}, indent=indent)
    assert combiner.combine([write("a.json", content)]).texts == OUTPUTS


def test_the_columns_of_a_data_frame_are_no_ids(write):
    with pytest.raises(InputError, match="is one JSON object"):
        combiner.combine([write("a.json", json.dumps({"id": {"0": 5}, "mt": {"0": "a"}}, indent=1))])


@pytest.mark.parametrize("key", ["samples", "prediction"])
@pytest.mark.parametrize("cell", ["['Danke.' 'It\\'s so.']", "['Danke.'\n \"It's so.\"]", '["Danke.", "It\'s so."]'])
def test_a_list_in_a_cell_may_be_numpys(write, load, lists, key, cell):
    quoted = '"' + cell.replace('"', '""') + '"'
    path = write("a.csv", f"id,{key},references\n0,{quoted},{quoted}\n")
    corpus = load([path], [path])
    assert (lists(corpus.pool), corpus.references) == ([["Danke.", "It's so."]], [["Danke."], ["It's so."]])


@pytest.mark.parametrize("key", ["translation", "text"])
def test_nan_is_a_missing_text(write, key):
    path = write("a.jsonl", [f'{{"id": 0, "{key}": "Yes."}}', f'{{"id": 1, "{key}": NaN}}'])
    assert combiner.combine([path], allow_missing=True).texts == ["Yes.", ""]
    with pytest.raises(InputError, match="lacks 1 of 2 segments: id 1"):
        combiner.combine([path])


def test_kaldis_lines_are_matched_by_their_ids(write, load):
    ids = ["talk_07_004000_007500", "talk_07_007500_009000"]
    system = write("text", [f"{name} {text}" for name, text in zip(ids, OUTPUTS, strict=True)])
    corpus = load([system], [write("ref", [f"{ids[1]} {REFERENCES[1]}", ids[0]])])
    assert (list(corpus.pool.texts), corpus.references) == (OUTPUTS, [["", REFERENCES[1]]])


def test_words_that_may_be_ids_need_the_flag(write):
    path = write("a", ["spk1-001 Yes, sir.", "spk1-002 No."])
    with pytest.raises(InputError, match=r"such as spk1-001, spk1-002\. If they are ids.*--input-format kaldi"):
        combiner.combine([path])
    assert combiner.combine([path], input_format="kaldi").texts == ["Yes, sir.", "No."]


@pytest.mark.parametrize(
    "lines", [["1. Go on", "2. Stop"], ["2024-01-02 Go", "2024-01-03 Stop"], ["COVID-19 is here"], ["Q1 was", "Q2 is"]]
)
def test_a_sentence_may_start_with_a_number(write, lines):
    assert combiner.combine([write("a", lines)]).texts == lines


def test_a_line_that_lost_its_id_is_refused(write):
    with pytest.raises(InputError, match="line 2: does not start with an id"):
        combiner.combine([write("a", ["talk_1 We missed", "the bus.", "talk_2 Yes."])])


@pytest.mark.parametrize("case", [str, str.title])
def test_mqm_ratings_give_each_systems_text_once_and_without_marks(write, load, lists, case):
    rows = [
        "system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity\t# A comment",
        'A\td\t1\t1\tr1\tGieß ab.\t"Please <v>pour</v>" them.\tAccuracy\tMajor',
        'A\td\t1\t1\tr2\t<v>Gieß</v> ab.\t"Please pour" <v>them</v>.\tStyle\tMinor',
        'B\td\t1\t1\tr1\tGieß ab.\t"Drain them.\tNo-error\tNo-error',
    ]
    path = write("a.tsv", [case(rows[0]), *rows[1:]])
    corpus = load([path], source=path, docs=path, duplicates="keep")
    assert (corpus.pool.systems, lists(corpus.pool)) == (("A", "B"), [['"Please pour" them.', '"Drain them.']])
    assert (corpus.sources, list(corpus.pool.columns)) == ({"": ["Gieß ab."]}, [])


def test_a_failed_response_loses_and_commentary_is_no_answer(jsonl):
    comment = openai_response("I will translate this.")
    comment["output"][1]["phase"] = "commentary"
    bodies = [openai_response("We have", status="failed"), comment, openai_response(OUTPUTS[0], status="completed")]
    path = jsonl("a", [{"custom_id": "r", "response": {"status_code": 200, "body": body}} for body in bodies])
    assert combiner.combine([path]).texts == OUTPUTS[:1]


def test_geminis_inlined_responses_are_matched_by_their_key(jsonl):
    records = [{"metadata": {"key": str(n)}, "response": gemini_response(OUTPUTS[n])} for n in (1, 0)]
    assert combiner.combine([jsonl("a", records)]).texts == OUTPUTS


def test_an_mqm_file_is_its_own_reference(write, load, lists):
    texts = {"A": "We <v>have</v> missed it.", "refA": "We missed it.", "B": "Gone.", "Human-B.0": "It left."}
    rows = [f"{name}\td\t1\t1\tr\tWeg.\t{text}\tOther\tMinor" for name, text in texts.items()]
    check = "A\td\t1\t1\tr\tWeg.\tWe ate it.\tFound\tHOTW-test"
    path = write("a.tsv", ["system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity", check, *rows])
    corpus = load([path], [path])
    assert (lists(corpus.pool), corpus.references) == (
        [["We have missed it.", "Gone."]],
        [["We missed it."], ["It left."]],
    )
