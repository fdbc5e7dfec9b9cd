import pytest

from nbest.formats.replies import read_replies

BUS = "We missed the bus."


def chat(content, reason="stop", **more):
    return {
        "choices": [{"index": 0, "message": {"role": "assistant", "content": content, **more}, "finish_reason": reason}]
    }


def response(status="completed", **more):
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]}
    message = {
        "type": "message",
        "role": "assistant",
        "status": status,
        "content": [{"type": "output_text", "text": BUS}],
    }
    return {"object": "response", "status": status, "output": [thought, message], "text": {"format": {}}, **more}


def anthropic(reason):
    content = [{"type": "thinking", "thinking": "Hm.", "signature": "x"}, {"type": "text", "text": BUS}]
    return {"type": "succeeded", "message": {"role": "assistant", "content": content, "stop_reason": reason}}


def gemini(reason):
    parts = [{"text": "Hm.", "thought": True}, {"text": "We missed "}, {"text": "the bus."}]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}]}


@pytest.mark.parametrize(
    ("value", "reason", "is_cut_off"),
    [
        (chat(BUS, reasoning_content="Hm."), "stop", False),
        (chat(f"<think>Hm.</think>{BUS}", "length"), "length", True),
        (chat([{"type": "thinking", "thinking": [{"text": "Hm."}]}, {"type": "text", "text": BUS}]), "stop", False),
        ({"custom_id": "a", "response": {"status_code": 200, "body": response()}, "error": None}, "", False),
        (response("incomplete", incomplete_details={"reason": "max_output_tokens"}), "max_output_tokens", True),
        ({"custom_id": "a", "result": anthropic("end_turn")}, "end_turn", False),
        (anthropic("refusal"), "refusal", True),
        (anthropic("model_context_window_exceeded"), "model_context_window_exceeded", True),
        ({"key": "a", "response": gemini("STOP")}, "stop", False),
        (gemini("MAX_TOKENS"), "max_tokens", True),
        ({"content": f"Hm.\n</think>\n\n{BUS}", "stop_type": "limit"}, "limit", True),
        ({"response": BUS, "thinking": "Hm.", "done_reason": "stop"}, "stop", False),
        ({"text": f"Hm.</think>{BUS}", "meta_info": {"finish_reason": {"type": "length"}}}, "length", True),
    ],
)
def test_every_api_gives_its_answer_reason_and_reasoning(value, reason, is_cut_off):
    (reply,) = read_replies(value)
    assert (reply.answer, reply.stop_reason, reply.reasoning, reply.is_cut_off) == (BUS, reason, "Hm.", is_cut_off)


@pytest.mark.parametrize(
    "text",
    [
        "This is short.\n</think>\n\n{}",
        "\n<think>\n\n</think>\n\n{}",
        "<think>Hm</think>\n<answer>\n{}\n</answer>",
        "<thinking>Hm</thinking> {}",
        "[THINK]Hm[/THINK]{}",
        "◁think▷Hm◁/think▷{}",
        "<|begin_of_thought|>Hm<|end_of_thought|>\n<|begin_of_solution|>{}<|end_of_solution|>",
        "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
        "analysisWe need to translate.assistantfinal{}",
    ],
)
def test_reasoning_inside_a_text_is_set_apart(text):
    assert [reply.answer for reply in read_replies(text.format(BUS))] == [BUS]


@pytest.mark.parametrize(
    "text", ["End it with </think> and go on.", "It writes <think>a.</think> first.", "<thought>Hm</thought>", " a \n"]
)
def test_a_text_that_only_mentions_a_mark_is_unchanged(text):
    assert [reply.answer for reply in read_replies(text)] == [text]


def test_a_text_that_ends_inside_its_reasoning_is_cut_off():
    (reply,) = read_replies(chat("<think>First I"))
    assert (reply.answer, reply.reasoning, reply.is_cut_off) == ("", "First I", True)


def test_a_conversation_gives_the_answer_to_its_last_prompt():
    turns = [("system", "Translate."), ("user", "Hallo"), ("assistant", "Hello"), ("user", "Bus"), ("assistant", BUS)]
    messages = [{"role": role, "content": text} for role, text in turns]
    assert [(reply.answer, reply.path) for reply in read_replies(messages)] == [(BUS, (4, "content"))]
    assert read_replies(messages[:-1]) == []


@pytest.mark.parametrize(
    "value",
    [
        {"custom_id": "a", "result": {"type": "errored", "error": {"type": "error", "error": {"message": "Busy"}}}},
        {"response": {"status_code": 429, "body": {"message": "Slow down"}}},
        {"key": "a", "error": {"code": 8, "message": "Busy"}},
        {"object": "error", "message": "Too long", "code": 400},
        {"response": {"promptFeedback": {"blockReason": "SAFETY"}}},
        chat(None, refusal="No."),
    ],
)
def test_a_failed_request_has_no_reply(value):
    assert read_replies(value) == []
