import json
import math
from xml.sax.saxutils import escape

import pytest

# Two segments of (text, log-probability), in the decoder's order.
POOL = [
    [("the cat is on the mat", -0.5), ("a cat sits on a mat & naps", -0.75)],
    [("good morning <to> you all", -0.25), ("schönen guten Morgen", -1.5)],
]


def _each(template):
    return [template(id_, text, score) for id_, segment in enumerate(POOL) for text, score in segment]


def _sockeye(id_, segment):
    texts, costs = [text for text, _ in segment], [[-score] for _, score in segment]
    return json.dumps({"sentence_id": id_ + 1, "translations": texts, "scores": costs})


_SEGMENTS = [f'<seg id="{id_ + 1}">{escape(segment[0][0])}</seg>' for id_, segment in enumerate(POOL)]
_FAIRSEQ = _each(lambda i, t, s: f"H-{i}\t{s / math.log(2)}\t{t}\nD-{i}\t{s / math.log(2)}\t{t}\nP-{i}\t-1.0 -2.0")

FILES = {
    "moses": _each(lambda i, t, s: f"{i} ||| {t}  ||| LM0= {s} w_{i}= 1 ||| {s} ||| 0-0"),
    "old moses": _each(lambda i, t, s: f"{i}||| {t}  ||| lm: {s} ||| {s}"),
    "unlabelled": _each(lambda i, t, s: f"{i} ||| {t} ||| {s} ||| {s}"),
    "marian": _each(lambda i, t, s: f"{i} ||| {t} ||| 0-0 ||| WordScores= -1 ||| F0= {s} ||| {s}"),
    "joshua": _each(lambda i, t, s: f"{i} ||| {t} ||| lm_0={s:.3f} ||| {s:.3f}"),
    "cdec": _each(lambda i, t, s: f"{i} ||| {t} ||| LanguageModel={s} ||| {s} ||| 0.3"),
    "fairseq": _FAIRSEQ[2:] + _FAIRSEQ[:2],
    "sockeye": [_sockeye(*pair) for pair in enumerate(POOL)],
    "jsonl": _each(lambda i, t, s: json.dumps({"id": i, "text": t, "total": s})),
    "opennmt": _each(lambda i, t, s: f"{t}\t{s}"),
    "ctranslate2": _each(lambda i, t, s: f"{s} ||| {t}"),
    "blocks": _each(lambda i, t, s: t),
    "wmt-xml": ['<dataset><doc id="d"><hyp system="A"><p>', *_SEGMENTS, "</p></hyp></doc></dataset>"],
    "sgml": ['<tstset><doc docid="d" sysid="A">', *_SEGMENTS, "</doc></tstset>"],
}


@pytest.fixture
def one_pool():
    return POOL


@pytest.fixture(params=FILES)
def one_pool_file(request):
    """The format's name and the file's content. Those without ids need an n-best size of 2."""
    return request.param, "".join(f"{line}\n" for line in FILES[request.param])
