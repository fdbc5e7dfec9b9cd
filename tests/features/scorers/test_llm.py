"""Against a stand-in server on 127.0.0.1."""

import json
import math
import re
import subprocess
import sys
import threading
from collections import Counter

import pytest

from features.scorers import ScorerOptions
from features.scorers.base import ScorerInput
from nbest.errors import InputError

pytestmark = pytest.mark.slow


def shown(prompt):
    return re.search("<translation>\n(.*)\n</translation>", prompt)[1]


def scores(texts, spec="m", jobs=None, reference=None):
    """With None for a missing one."""
    scorer = ScorerOptions.of(scorer={"j": f"llm:{spec}"}).open(jobs=jobs).by_name["j"]
    found = scorer.score([ScorerInput("the source", text, reference) for text in texts])
    return [None if math.isnan(score) else score for score in found.tolist()]


def error(status, message):
    return status, {"error": {"message": message}}


def test_passing_failures_are_retried_and_no_answered_text_is_sent_again(llm, caplog):
    caplog.set_level("INFO", "combiner")
    tries, ended = Counter(), threading.Event()
    replies = {
        "refusal": {"message": {"content": None, "refusal": "No."}},
        "filter": {"message": {"content": "50"}, "finish_reason": "content_filter"},
        "cut": {"message": {"content": "8"}, "finish_reason": "length"},
        "prose": "I cannot judge that.",
        "range": "150",
        "down": error(500, "broken"),
        "long": error(400, "the context is too long"),
        "page": (200, "Please log in"),
        "moved": (307, ""),
        "thought": "<think>\nScore: 10? No.\n</think>\n\n70",
        "apart": {"message": {"content": "71", "reasoning_content": "Score: 10"}},
    }

    def reply(prompt):
        tries[text := shown(prompt)] += 1
        if text == "slow" and tries[text] == 1:
            ended.wait(20)
        if text.isdigit() and tries[text] < 3:
            return error(int(text), "try again")
        return replies.get(text, "60")

    llm.reply, texts = reply, [*replies, "429", "500", "slow", "429"]
    expected = [None] * 9 + [70, 71, 60, 60, 60, 60]
    assert scores(texts, "m:timeout=1.5") == expected
    ended.set()
    assert [tries[text] for text in ("429", "500", "slow", "down", "long", "moved")] == [3, 3, 2, 5, 1, 1]
    assert f"sending 14 requests for m to 127.0.0.1:{llm.server_port}" in caplog.text
    assert "answered 10 requests, and used 1,000 prompt tokens and 20 reply tokens" in caplog.text
    assert "no score for 9 of 14 distinct texts: 4 failed, 2 refused, 2 unreadable, 1 cut off" in caplog.text
    tries.clear()
    del replies["down"]
    assert scores(texts) == [*expected[:5], 60, *expected[6:]]
    assert tries == {"down": 1, "long": 1, "page": 1, "moved": 1}


def test_a_killed_run_resumes(llm, write, cli, tmp_path):
    texts = [str(number) for number in range(10, 30)]
    arguments = ["score", write("A", texts), "--source", write("s", ["s"] * 20), "--scorer=j=llm:m", "-o", tmp_path]

    def reply(prompt):
        if len(llm.requests) == 8:
            run.kill()
        return shown(prompt)

    llm.reply = reply
    with subprocess.Popen([sys.executable, "-m", "combiner", *arguments, "--jobs=1"]) as run:
        assert run.wait() != 0
    assert "sending 13 requests" in cli(*arguments).err
    assert (tmp_path / "j/A.txt").read_text().split() == [f"{text}.0" for text in texts]
    assert Counter(map(shown, llm.prompts)) == Counter([*texts, texts[7]])


def test_as_many_requests_as_jobs_are_under_way_and_no_more(llm):
    together, places = threading.Barrier(16, timeout=30), threading.Semaphore(16)

    def reply(prompt):
        assert places.acquire(blocking=False)
        together.wait()
        places.release()
        return shown(prompt)

    llm.reply = reply
    assert scores(map(str, range(48)), jobs=16) == list(range(48))
    assert len(llm.requests) == 48


def test_a_server_that_goes_down_ends_the_run_early_and_loses_nothing(llm):
    llm.reply = lambda prompt: shown(prompt) if int(shown(prompt)) < 10 else error(503, "overloaded")
    with pytest.raises(InputError, match=r"status 503: overloaded.*resumes"):
        scores(map(str, range(100)), jobs=2)
    assert len(set(llm.prompts)) < 30
    llm.reply, llm.requests = shown, []
    assert scores(map(str, range(100))) == list(range(100))
    assert len(llm.requests) == 90


def test_the_cache_tells_models_prompts_and_servers_apart(llm, write, monkeypatch):
    llm.reply, prompt = (lambda _: str(len(llm.requests))), write("prompt", "Rate {hypothesis}")
    assert [scores("a", spec)[0] for spec in ("m", "n", "m:language=Czech", f"m:prompt={prompt}", "m")] == [
        1,
        2,
        3,
        4,
        1,
    ]
    write("prompt", "Judge {hypothesis}")
    assert scores("a", f"m:prompt={prompt}") == [5]
    assert scores("a", reference="r") == [6]
    for llm.models, expected in (([{"id": "x.gguf"}], 7), ([{"id": "m", "root": "y"}], 8), (None, 1)):
        assert scores("a") == [expected]
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llm.url}/other")
    assert scores("a") == [9]
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llm.url}/other?deployment=2")
    assert scores("a") == [10]


def test_a_server_that_is_loading_another_model_adds_nothing_to_the_last_one_s_answers(llm):
    llm.models, llm.reply = [{"id": "old.gguf"}], lambda _: "10"
    assert scores("a") == [10]
    llm.models, llm.reply, llm.models_status = [{"id": "new.gguf"}], lambda _: "90", 503
    assert scores("a") == [10]
    with pytest.raises(InputError, match="status 503"):
        scores("ab")
    llm.models_status = 200
    assert scores("ab") == [90, 90]


def test_a_scorer_that_stays_open_notices_another_model(llm):
    judge = ScorerOptions.of(scorer="j=llm:m").open().by_name["j"]
    for llm.models, llm.reply, expected in (([{"id": "x"}], lambda _: "1", 1), ([{"id": "y"}], lambda _: "2", 2)):
        assert judge.score([ScorerInput("s", "a")]) == [expected]


def test_token_probabilities_break_ties_and_a_server_may_reject_them(llm):
    likeliest = [{"token": "80", "logprob": math.log(0.75)}, {"token": "90", "logprob": math.log(0.25)}]
    logprobs = {"content": [likeliest[0] | {"top_logprobs": likeliest}]}
    llm.reply = lambda _: {"message": {"content": "80"}, "logprobs": logprobs}
    assert scores("a") == scores("a") == [pytest.approx(82.5)]

    def strict(_):
        rejected = [name for name in ("logprobs", "temperature", "max_tokens") if name in llm.requests[-1]]
        advice = " Use max_completion_tokens." * (rejected == ["max_tokens"])
        return error(400, f"Unsupported: {rejected[0]}.{advice}") if rejected else "80"

    llm.reply, llm.requests = strict, []
    assert scores("bcd", "m:max_tokens=9", jobs=1) == [80] * 3
    assert len(llm.requests) == 6
    assert llm.requests[-1]["max_completion_tokens"] == 9


def test_a_prompt_that_the_server_cut_is_reported(llm, caplog):
    llm.usage["prompt_tokens"] = 2048
    scores(["word " * 1000, "word " * 3000])
    assert "read only part of 1 prompt" in caplog.text


def test_it_is_a_feature_and_a_metric_and_the_key_goes_nowhere_else(llm, cli, write, tmp_path):
    llm.reply = lambda prompt: "No." if shown(prompt) == "bad 3" else "90" if "good" in shown(prompt) else "20"
    a, b, source, ref = (write(name, [f"{name} {n}" for n in range(12)]) for name in ("bad", "good", "src", "ref"))
    common, model = [a, b, "--source", source, "--scorer", "j=llm:m:timeout=9"], tmp_path / "model.json"
    runs = [cli("combine", *common), cli("tune", *common, "--ref", b, "-o", model)]
    assert runs[0].out.count("good") >= 11
    assert not any("<reference>" in prompt for prompt in llm.prompts)
    runs.append(cli("significance", *common, "--ref", ref, "--metric", "j", "--format", "json"))
    assert json.loads(runs[-1].out)["metrics"]["j"]["ranking"] == ["good", "bad"]
    assert "<reference>\nref " in llm.prompts[-1]
    assert llm.requests[0]["authorization"] == "Bearer sk-secret"
    llm.reply = lambda _: error(401, "Wrong key: sk-secret")
    runs.append(cli("combine", a, ref, *common[2:]))
    assert [run.status for run in runs] == [0, 0, 0, 2]
    assert "Check OPENAI_API_KEY" in runs[-1].err
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "sk-secret" not in f"{runs}{stored}"


@pytest.mark.parametrize(("unscored", "whom"), [("A", "the baseline A"), ("B", "B in any segment")])
def test_a_system_that_the_judge_never_scored_is_named(llm, cli, write, unscored, whom):
    llm.reply = lambda prompt: "Hard to say." if shown(prompt) == unscored else "50"
    a, b, source = (write(name, [name]) for name in ("A", "B", "src"))
    run = cli("significance", a, b, "--source", source, "--scorer", "j=llm:m", "--metric", "j")
    assert run.status == 2
    assert f"error: the scorer j gave no score for {whom}" in run.err


@pytest.mark.parametrize(
    ("spec", "environment", "message"),
    [
        ("m", {"OPENAI_BASE_URL": ""}, "OPENAI_BASE_URL is not set"),
        ("m", {"OPENAI_BASE_URL": "127.0.0.1/v1"}, "not an http"),
        ("m", {"OPENAI_API_KEY": "sk-a\nb"}, "a character that no key has"),
        ("m:promt=x", {}, "unknown option of an LLM 'promt'"),
        ("m:timeout=0", {}, "above 0"),
        ("m:prompt=absent", {}, "absent"),
        ("m:prompt=typo", {}, r"line 2: unknown placeholder \{src\}"),
        ("m:prompt=none", {}, r"has no \{hypothesis\}"),
        ("m:prompt=ref", {}, "cannot be a feature"),
    ],
)
def test_a_bad_set_up_sends_nothing(llm, write, monkeypatch, tmp_path, spec, environment, message):
    monkeypatch.chdir(tmp_path)
    for name, text in {"typo": "{hypothesis}\n{src}", "none": "{source}", "ref": "{hypothesis}{reference}"}.items():
        write(name, text)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=message):
        scores("a", spec)
    assert not llm.requests
