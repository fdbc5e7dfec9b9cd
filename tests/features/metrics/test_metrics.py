import random

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

from features.metrics import METRICS, MetricOptions, make_metric
from nbest.errors import InputError
from nbest.files.reading import read_lines
from nbest.pool.pool import Corpus, Pool, SystemList
from nbest.pool.texts import Texts

PEERS = {
    "bleu": lambda lowercase=False, **settings: BLEU(lowercase=lowercase, **settings),
    "chrf": lambda lowercase=False, **_: CHRF(lowercase=lowercase),
    "chrf++": lambda lowercase=False, **_: CHRF(word_order=2, lowercase=lowercase),
    "ter": lambda **_: TER(),
}
WORDS = ["a", "A", "b", "cd", "e.", "the", "ß", "中", "(a)", "(b", ".", "?!"]


def sentence(rng, longest=9):
    return " ".join(rng.choices(WORDS, k=rng.randrange(longest + 1)))


def statistics_of(metric, texts, references):
    return metric.statistics(Texts.of(texts), np.arange(len(texts) + 1), references)


def corpus_score(name, texts, references):
    metric = make_metric(name)
    return metric.score(statistics_of(metric, texts, references).sum(axis=0, dtype=np.float64))


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize(("n_references", "lowercase"), [(1, False), (3, False), (2, True)])
def test_statistics_scores_and_signature_equal_sacrebleus(name, n_references, lowercase, monkeypatch):
    rng = random.Random(n_references)
    system = SystemList.of([[sentence(rng) for _ in range(rng.randint(1, 4))] for _ in range(80)])
    references = [[sentence(rng) for _ in range(80)] for _ in range(n_references)]
    monkeypatch.setattr(METRICS[name], "chunk_rows", 17)
    metric = make_metric(name, lowercase=lowercase)
    statistics = metric.statistics(system.texts, system.offsets, references, jobs=2)

    texts = list(system.texts)
    rows = [
        [text or (None if any(own) else "") for text in own]
        for own, size in zip(zip(*references, strict=True), np.diff(system.offsets), strict=True)
        for _ in range(size)
    ]
    columns = list(zip(*rows, strict=True))
    peer, sentence_peer = PEERS[name](lowercase=lowercase), PEERS[name](lowercase=lowercase, effective_order=True)
    expected = peer._extract_corpus_statistics(texts, columns)
    assert statistics.tolist() == expected
    assert metric.score(statistics.sum(axis=0)) == pytest.approx(peer.corpus_score(texts, columns).score)
    assert metric.signature(references) == str(peer.get_signature())
    assert metric.score(statistics) == pytest.approx([peer._compute_score_from_stats(row).score for row in expected])
    assert metric.sentence_scores(statistics) == pytest.approx(
        [sentence_peer._compute_score_from_stats(row).score for row in expected]
    )


@pytest.mark.parametrize(("length", "reference_length"), [(25, 25), (70, 60), (90, 20), (20, 90), (2, 130), (1, 60)])
def test_ter_equals_sacrebleus_where_its_limits_bite(length, reference_length):
    rng = random.Random(length)
    texts, references = (
        [" ".join(str(rng.randrange(vocabulary)) for _ in range(size)) for vocabulary in (3, 12, 80)]
        for size in (length, reference_length)
    )
    expected = TER()._extract_corpus_statistics(texts, [references])
    assert statistics_of(make_metric("ter"), texts, [references]).tolist() == expected


@pytest.mark.parametrize(
    ("name", "task", "settings", "size"),
    [
        ("bleu", "wmt22-de-en", {}, 500),
        ("bleu", "wmt22-en-de", {"tokenize": "intl"}, 300),
        ("bleu", "wmt22-en-zh", {"tokenize": "zh"}, 300),
        ("chrf", "wmt22-en-de", {}, 200),
        ("ter", "wmt22-de-en", {}, 100),
    ],
)
def test_real_output_equals_sacrebleus(data, name, task, settings, size):
    folder = data / "systems" / task / "dev"
    texts = read_lines(min((folder / "systems").iterdir()))[:size]
    references = [read_lines(path)[:size] for path in sorted(folder.glob("ref.*"))]
    expected = PEERS[name](**settings)._extract_corpus_statistics(texts, references)
    assert statistics_of(make_metric(name, **settings), texts, references).tolist() == expected


def test_an_empty_output_keeps_its_reference():
    references = [["a b c d", "e f g h"]]
    assert corpus_score("bleu", ["a b c d", ""], references) == pytest.approx(36.79, abs=0.005)
    assert [corpus_score(name, ["", ""], references) for name in PEERS] == [0, 0, 0, 100]


def test_a_blank_reference_does_not_defeat_the_brevity_penalty():
    assert corpus_score("bleu", ["a b c d"], [["a b c d e f g h i j"], [" "]]) == pytest.approx(22.31, abs=0.005)
    assert statistics_of(make_metric("bleu"), ["a b"], [[""], [""]])[0, :2].tolist() == [2, 0]


def test_a_short_segment_has_sentence_bleu_but_no_corpus_bleu():
    metric = make_metric("bleu")
    statistics = statistics_of(metric, ["good morning"], [["good morning"]])
    assert metric.sentence_scores(statistics) == pytest.approx([100])
    assert metric.score(statistics[0]) == 0


def test_pairwise_bleu_smooths_the_brevity_penalty():
    metric = make_metric("bleu")
    gains = metric.pairwise_gains(statistics_of(metric, ["a b c d", ""], [["a b c d", "a"]]))
    assert gains[0] == pytest.approx([77.88, 0], abs=0.005)


@pytest.mark.parametrize("references", [[], [["a"]], ["ab"], [["a", "b", "c"]]])
def test_misaligned_references_are_refused(references):
    with pytest.raises(InputError, match="reference"):
        statistics_of(make_metric("bleu"), ["a", "b"], references)


@pytest.mark.parametrize("name", METRICS)
def test_smooth_score_is_close_to_the_score_and_has_this_gradient(name):
    rng = random.Random(0)
    references = [sentence(rng, 30) for _ in range(200)]
    pool = Pool.merge({"A": SystemList.of([text[4:] + " " + sentence(rng, 2) for text in references])})
    metric = make_metric(name)
    statistics = metric.corpus_statistics(
        Corpus(pool, references=[references], metric_scores={"scores": np.linspace(0, 1, 200)})
    )
    sums = statistics.sum(axis=0, dtype=np.float64)
    steps = 1e-3 * np.eye(len(sums))
    slopes = (metric.smooth(sums + steps)[0] - metric.smooth(sums - steps)[0]) / 2e-3
    assert metric.smooth(sums)[0] == pytest.approx(metric.sign * metric.score(sums), rel=0.005)
    assert metric.smooth(sums)[1] == pytest.approx(slopes, rel=1e-5, abs=1e-9)
    assert metric.smooth(np.stack([[sums]] * 3))[1][2, 0] == pytest.approx(metric.smooth(sums)[1])
    assert np.isfinite(metric.smooth(np.zeros_like(sums))[1]).all()


def test_imported_scores_are_averaged_and_must_be_there():
    pool = Pool.merge({"A": SystemList.of(["a", "b"])})
    metric = make_metric("scores")
    corpus = Corpus(pool, metric_scores={"scores": np.array([-1.0, 4]), "MQM": np.array([-2, np.nan])})
    assert metric.score(metric.corpus_statistics(corpus).sum(axis=0)) == 1.5
    with pytest.raises(InputError, match="--metric scores=PATH"):
        metric.corpus_statistics(Corpus(pool))
    errors = make_metric("MQM", lower_is_better=True)
    assert (errors.label, errors.sign, errors.corpus_statistics(corpus).tolist()) == ("MQM", -1, [[2, 1], [0, 0]])


def test_an_option_after_a_metrics_name_holds_for_that_metric_alone():
    bleu, chrf = MetricOptions(metric=["bleu:tokenize=char,lowercase=false", "chrf"], lowercase=True).make(True)
    assert (bleu.settings.tokenize, bleu.settings.lowercase, chrf.settings.lowercase) == ("char", False, True)
    with pytest.raises(InputError, match="given twice"):
        MetricOptions(metric=["bleu:tokenize=char", "bleu"]).make(True)
