"""Seeded fuzzing of every parser: a mutated file must give a result or exit 2, within a cap on time and memory.

python scripts/fuzz.py --runs 50000 --seed 1
"""

import argparse
import io
import json
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from combiner.cli import run

FIXTURES = Path(__file__).resolve().parent.parent / "tests/fixtures"
CPU_SECONDS, MEMORY_BYTES = 10, 6 << 30
TEXTS = ["the ferry leaves at six", "hold the rope", "we drift to sea"]
OTHERS = ["a ferry goes at six", "hold a rope", "we drift out"]


def each(line: str, head: str = "", tail: str = "") -> str:
    """A line for each segment, in which $T is its text, $I its number from 0, and $N from 1."""
    lines = (line.replace("$T", text).replace("$I", str(n)).replace("$N", str(n + 1)) for n, text in enumerate(TEXTS))
    return head + "".join(f"{line}\n" for line in lines) + tail


def array(item: str) -> str:
    return "[" + ",\n".join(each(item).splitlines()) + "]"


CHOICE = '{"finish_reason": "stop", "message": {"content": "$T"}, "logprobs": {"content": [{"logprob": -0.5}]}}'
SYSTEM, RECORDS, SCORES = "combine {} B.txt", "combine {} --format records", "combine A.txt B.txt --scores qe={}"
OWN_SCORES, REFERENCE = "combine A.txt --scores qe={}", "oracle A.txt B.txt --ref {}"
TUNED = "combine m/A.nbest m/B.nbest m/C.txt --source m/source.txt --docs m/docs.txt --scores qe=qe --model {}"
SAMPLES = {
    "plain.txt": (each("$T"), SYSTEM + " --postprocess bpe,sentencepiece,unescape,html,joiners,control"),
    "moses.nbest": (each("$I ||| $T ||| LM0= -1.5 TM0= -2 -3 w_a= 1 ||| -4.5\n$I ||| x ||| LM0= -2 TM0= -2 -4 ||| -5"), "combine {} --nbest 2"),
    "old.nbest": (each("$I ||| $T ||| d: 0 -1 lm: -3 ||| -4.5 ||| 0-0 1-1"), SYSTEM),
    "fairseq.log": (each("S-$I\tq\nH-$I\t-0.5\t$T\nD-$I\t-0.5\t$T\nP-$I\t-0.1 -0.4"), SYSTEM),
    "sockeye.json": (each('{"sentence_id": $N, "translation": "$T", "translations": ["$T", "x"], "scores": [0.1, 0.7]}'), SYSTEM),
    "opennmt.txt": (each("$T\t-0.21\t1.0"), "combine {} --nbest-size 1"),
    "ctranslate2.txt": (each("-0.5 ||| $T"), "combine {} --nbest-size 1"),
    "wmt.xml": (each('<seg id="$N">$T</seg>', '<dataset id="t"><doc id="d" origlang="de"><hyp system="S" lang="en"><p>', "</p></hyp></doc></dataset>"), SYSTEM),
    "nist.sgm": (each('<seg id="$N">$T</seg>', '<refset setid="t" trglang="en">\n<doc sysid="r" docid="d">\n', "</doc>\n</refset>\n"), REFERENCE),
    "list.jsonl": (each('{"id": $I, "text": "$T", "total": -1.5, "features": {"lm": -2}}'), "combine {} --nbest 2 --format jsonl"),
    "samples.jsonl": (each('{"id": "s$I", "samples": ["$T", "x", "$T"]}'), RECORDS + " --mbr chrf"),
    "batch.jsonl": (each(f'{{"custom_id": "s$I", "response": {{"status_code": 200, "body": {{"choices": [{CHOICE}]}}}}, "error": null}}'), RECORDS + " --allow-missing"),
    "wmt25.jsonl": (each('{"doc_id": "en-is_#_news_#_d$I", "hypothesis": "$T\\n\\n$T"}'), RECORDS + " --where doc_id=en-*"),
    "wmt26.jsonl": (each('{"doc_id": "d$I", "domain": "news", "src_text": "q", "refs": {"refA": "$T"}}'), REFERENCE),
    "nested.jsonl": (each('{"id": $I, "hypotheses": [{"text": "$T", "total": -1}], "meta": {"a": [1]}}'), "combine {} --format csv"),
    "array.json": (array('{"id": "s$I", "mt": "$T"}').replace("{", "{\n"), "combine {} --format jsonl"),
    "lists.jsonl": (each('["$T", "x"]'), RECORDS),
    "markdown.txt": (each("| s$I | $T |", "| id | translation |\n|---|---|\n"), RECORDS),
    "wide.csv": (each("s$I,$T,x y", "id,P,Q\n"), RECORDS + " --field text=P --field text=Q"),
    "raters.csv": (each("A,$I,a,7$I\nA,$I,b,50\nB,$I,a,60", "system,id,rater,score\n"), "oracle A.txt B.txt --metric DA={}"),
    "nematus.nbest": (each("$I ||| $T ||| 0.2\n$I ||| x ||| 0.7"), "combine {} --input-format nematus"),
    "marian.nbest": (each("$I ||| $T ||| 0-0 0-1 Score= -0.6 ||| WordScores= -0.4 ||| F0= -0.6 ||| -0.2"), SYSTEM),
    "marian.txt": (each("$T ||| 0-0 1-1"), SYSTEM),
    "cdec.nbest": (each("$I ||| $T ||| lm_0=-3.1 Glue=1 ||| -2.4"), SYSTEM),
    "sockeye.txt": (each("0.$N\t$T"), "combine {} --input-format sockeye-text"),
    "pieces.txt": (each("▁5 <0xE2> <0x82> ｟mrk_case_modifier_C｠ un￭ ##k Ġca |0-0| a|NN “ $T ”"), SYSTEM + " --postprocess joiners,wordpiece,spans,factors,bytes,sentencepiece,nfc"),
    "table.csv": (each('s$I;"q, ""r""";"$T";-0,5', "id;source;translation;total\n"), RECORDS),
    "table.tsv": (each("s$I\tq\t$T", "id\tsource\treference\n"), REFERENCE),
    "wmt.docs": (each("news\td$I"), "combine A.txt B.txt --per-document --docs {}"),
    "source.txt": (each('<a href="x">%1$s</a> {n, plural, one {# {a}} other {#}} www.a.example 1,000.5 万 7pm'), "combine A.txt {} --source {} --keep markup --keep numbers"),
    "numbers.qe": (each("0.$N -$N"), OWN_SCORES),
    "comet.qe": (each("A.txt\tSegment $I\tscore: 0.8$I\nB.txt\tSegment $I\tscore: 0.7$I", tail="A.txt\tscore: 0.8\n"), SCORES),
    "comet.json": ('{"A.txt": ' + array('{"src": "q", "mt": "$T", "COMET": 0.8$I}') + "}", OWN_SCORES),
    "metricx.jsonl": (each('{"source": "q", "hypothesis": "$T", "reference": "", "prediction": 1.$I}'), OWN_SCORES),
    "mqm.seg.score": (each("A\t-$I.0") + each("B\tNone").replace("None", "-1", 2), "significance A.txt B.txt --resamples 20 --metric MQM={}"),
    "avg_seg_scores.tsv": (each("A\t-$I.0 $N\nB\t-1.0 $N", "system mqm_avg_score seg_id\n"), "oracle A.txt B.txt --metric MQM={}"),
    "marian.qe": (each("-0.$N ||| WordScores= -0.4 -0.2"), OWN_SCORES),
    "wmt25.qe": (each('{"language_pair": "en-is", "domain": "news", "document_id": "d$I", "metric_scores": {"qe": [0.6, 0.$I]}}'), "combine ids.jsonl --scores qe={}"),
    "scores.csv": (each("A,$I,0.$N\nB,$I,0.2", "system,id,score\n"), SCORES),
    "moses.ini": ("[weight]\nLM0= 0.5\nTM0= 0.1 0.2\n", "combine list.nbest --weights {}"),
    "config.toml": ('format_version = 1\n[inputs]\nsource = "A.txt"\ndocs = "B.txt"\n', "combine A.txt B.txt --config {}"),
    "why.jsonl": (each('{"id": $I, "system": "A", "rank": 0, "text": "$T", "reasons": {"a": 1.5}}'), "significance B.txt A.txt --ref A.txt --resamples 20 --explain {} --format html"),
    "model.json": (FIXTURES / "model/model.json", TUNED),
    "result.json": (FIXTURES / "significance/comparison.json", "table {} --format latex"),
    "lm.arpa": (FIXTURES / "lm/trigram.arpa", "lm score {} A.txt"),
}  # fmt: skip
INSERTS = [*"\t\n\r ,;\"'{}[]<>&:=|%#\\\0\x1b\ufeff\u2028é学", " ||| ", "\\ud800", "<!--", "<![CDATA[", "&#0;", "\n\n"]
VALUES = [
    "",
    "0",
    "-1",
    "1e308",
    "-1e999",
    "nan",
    "1" * 30,
    "9" * 5000,
    "99999999",
    "1.5",
    "١",
    "null",
    "true",
    "[]",
    "{}",
]
VALUES += ['""', '"x"', "[null]", "[[1]]", '{"a": []}', '[{"a": 1}]']
_VALUE = re.compile(rb'-?[0-9][0-9.]*|"[^"]*"|\[[^\[\]]*\]|\{[^{}]*\}|\w+')


def mutated(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        start = rng.randrange(len(data) + 1)
        stop, kind = start + rng.choice([0, 1, 3, 20]), rng.random()
        if kind < 0.45 and (values := list(_VALUE.finditer(data[:100_000]))):
            (start, stop), new = rng.choice(values).span(), rng.choice(VALUES).encode()
        elif kind < 0.65:
            new = rng.choice(INSERTS).encode() * rng.choice([1, 1, 2, 20_000])
        elif kind < 0.75:
            new = data[start:stop] * rng.choice([0, 2, 5_000])
        elif kind < 0.8:
            new = rng.randbytes(2)
        elif kind < 0.85:
            stop, new = len(data), b""
        else:
            lines = data.splitlines(keepends=True) or [b""]
            lines[rng.randrange(len(lines))] = rng.choice(lines) * rng.randrange(3)
            start, stop, new = 0, len(data), b"".join(lines)
        data = data[:start] + new + data[stop:]
    return data


class TooSlow(BaseException):
    pass


def stop_run(*_: object) -> None:
    raise TooSlow


def outcome(name: str, data: bytes, seconds: int) -> int | str:
    """The exit status, or the traceback."""
    Path(name).write_bytes(data)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        with redirect_stdout(io.TextIOWrapper(io.BytesIO())), redirect_stderr(io.StringIO()):
            return run([word.replace("{}", name) for word in SAMPLES[name][1].split()])
    except (Exception, TooSlow):
        return traceback.format_exc(-3)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def write_companions() -> None:
    Path("A.txt").write_text(each("$T"))
    Path("B.txt").write_text("".join(f"{text}\n" for text in OTHERS))
    Path("list.nbest").write_text(str(SAMPLES["moses.nbest"][0]))
    Path("ids.jsonl").write_text(str(SAMPLES["wmt25.jsonl"][0]))
    shutil.copytree(FIXTURES / "model", "m")
    shutil.copytree(FIXTURES / "model", "qe", ignore=shutil.ignore_patterns("*.nbest", "*.txt", "*.json*"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=SAMPLES, default=list(SAMPLES))
    parser.add_argument("--keep", type=lambda path: Path(path).resolve(), help="a folder for the files that fail")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, stop_run)
    warnings.simplefilter("error", RuntimeWarning)  # numpy's would reach the user
    sound = {
        name: sample.read_bytes() if isinstance(sample, Path) else sample.encode()
        for name, (sample, _) in SAMPLES.items()
    }
    counts: Counter[int | str] = Counter()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_companions()
        if refused := {name: result for name in arguments.only if (result := outcome(name, sound[name], 0))}:
            sys.exit(f"these samples are not read as they are: {refused}")
        for number in range(arguments.runs):
            name = arguments.only[number % len(arguments.only)]
            data = mutated(sound[name], random.Random(f"{arguments.seed} {number}"))
            # A second try has no kernel left to compile.
            result = outcome(name, data, CPU_SECONDS)
            result = outcome(name, data, CPU_SECONDS) if "TooSlow" in str(result) else result
            if result not in (0, 2):
                print(f"run {number}, {name}: {result}", flush=True)
                if arguments.keep:
                    (arguments.keep / f"{number}.{name}").write_bytes(data)
            counts[result if result in (0, 2) else "failed"] += 1
    print(json.dumps({"results": counts[0], "refused": counts[2], "failed": counts["failed"]}))
    sys.exit(bool(counts["failed"]))


if __name__ == "__main__":
    main()
