import pytest
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

from combiner.significance import compare
from nbest.files.reading import read_lines

PEERS = {"bleu": BLEU, "chrf": CHRF, "ter": TER}


def assert_equals_sacrebleu(systems, references, metrics, test, resamples, **seed):
    peers = {name: PEERS[name](references=references) for name in metrics}
    kind = {"ar": "ar", "bootstrap": "bs"}[test]
    _, theirs = PairedTest(list(systems.items()), peers, None, kind, resamples or 0, n_ar_confidence=0)()
    ours = compare(
        systems, references, metric=metrics, test=test, resamples=resamples, sacrebleu_compatible=True, **seed
    )
    for metric, results in zip(metrics, list(theirs.values())[1:], strict=True):
        for name, expected in zip(systems, results, strict=True):
            found = ours.result(name, metric)
            assert found.score == pytest.approx(expected.score, abs=1e-9)
            assert found.p_value == expected.p_value
            assert found.ci == pytest.approx((expected.mean - expected.ci, expected.mean + expected.ci), abs=1e-4)


@pytest.mark.parametrize("test", ["ar", "bootstrap"])
def test_equals_sacrebleu_for_its_seed_even_where_systems_tie(sample, monkeypatch, test):
    monkeypatch.setenv("SACREBLEU_SEED", "99")
    base = sample.output(0.25)
    systems = {"z": base, "other": sample.output(0.22), "same": base, "one": ["w1 w2", *base[1:]]}
    assert_equals_sacrebleu(systems, [sample.reference], list(PEERS), test, 600, seed=99)


@pytest.mark.parametrize("test", ["ar", "bootstrap"])
def test_equals_sacrebleu_on_wmt22_zh_en_with_its_defaults(data, monkeypatch, test):
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    folder = data / "systems/wmt22-zh-en/test"
    systems = {name: read_lines(folder / f"systems/{name}.txt") for name in ("Online-G", "AISP-SJTU", "Online-B")}
    assert_equals_sacrebleu(systems, [read_lines(path) for path in sorted(folder.glob("ref.*"))], ["bleu"], test, None)


def test_identical_systems_are_not_starred_even_with_sacrebleus_p_value(sample):
    same = sample.output(0.2)
    found = compare({"A": same, "B": same}, [sample.reference], sacrebleu_compatible=True, resamples=999)
    assert (found.result("B").p_value, found.result("B").significant) == (0.001, False)
    assert "ties" in found.warnings[0]
