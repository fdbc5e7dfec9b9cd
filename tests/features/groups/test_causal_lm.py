import numpy as np
import pytest

from features.groups import GROUPS
from features.groups.base import FeatureInputs
from features.models.resources import Resources
from nbest.errors import InputError
from nbest.pool.pool import Corpus, Pool, SystemList

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from features.models.causal import CausalModel, _windows  # noqa: E402

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COMBINER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def save_tiny_model(folder, seed):
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({"<end>": 0, "?": 1, "a": 2, "b": 3}, "?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>").save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"vocab_size": 4, "n_positions": 8, "n_embd": 8, "n_layer": 1, "n_head": 1}
    config = transformers.GPT2Config(**sizes, bos_token_id=0, eos_token_id=0, initializer_range=0.5)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def tiny(tmp_path):
    return save_tiny_model(tmp_path / "tiny", seed=1)


def columns_of(model, texts):
    corpus = Corpus(Pool.merge({"A": SystemList.of([texts])}))
    return GROUPS["causal-lm"].compute(FeatureInputs(corpus, Resources(causal_lms={"m": model}), device="cpu"))


def test_batched_scores_equal_the_model_loss(tiny):
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny)
    sequences = [torch.tensor([ids]) for ids in ([0, 2, 3, 3, 1, 0], [0, 0], [0, 3, 0])]
    losses = [network(ids, labels=ids).loss.item() for ids in sequences]
    columns = columns_of(tiny, ["a b b c", "", "b"])
    assert columns["causal-lm.m.log-ppl"] == pytest.approx(losses, abs=1e-5)
    assert columns["causal-lm.m.logprob"] == pytest.approx(-np.array(losses) * [5, 1, 2], abs=1e-4)


@pytest.mark.parametrize("length", [2, 8, 9, 12, 13, 50])
def test_windows_predict_each_token_once(length):
    windows = list(_windows(list(range(length)), 8))
    assert [token for ids, skip in windows for token in ids[1 + skip :]] == list(range(1, length))
    assert max(len(ids) for ids, _ in windows) <= 8


def test_each_text_is_scored_once_until_the_model_changes(tiny, monkeypatch):
    scored, score = [], CausalModel.score
    monkeypatch.setattr(
        CausalModel, "score", lambda self, texts, jobs: scored.extend(texts) or score(self, texts, jobs)
    )
    long = "a b " * 20
    first = columns_of(tiny, ["a", long, "a"])["causal-lm.m.logprob"]
    assert columns_of(tiny, ["b", long])["causal-lm.m.logprob"][1] == first[1] < first[0]
    assert scored == ["a", long, "b"]
    assert columns_of(save_tiny_model(tiny, seed=2), ["a"])["causal-lm.m.logprob"][0] != first[0]


def test_damaged_cache_costs_only_a_warning(tiny, cache, caplog):
    before = columns_of(tiny, ["a"])
    next(cache.iterdir()).write_text("not a database" * 100)
    assert columns_of(tiny, ["a"]) == before
    assert caplog.text.count("cannot use the cache") == 1


def test_other_kinds_of_model_are_refused(tmp_path):
    transformers.BertConfig(architectures=["BertForMaskedLM"]).save_pretrained(tmp_path / "bert")
    with pytest.raises(InputError, match="masked"):
        columns_of(tmp_path / "bert", ["a"])


@pytest.mark.hub
def test_distilgpt2_prefers_english_word_order():
    texts = ["The cat sat on the mat.", "mat the on sat cat The.", "", "<|endoftext|>"]
    logprob = columns_of("distilbert/distilgpt2", texts)["causal-lm.m.logprob"]
    assert logprob[0] > logprob[1] + 10
    assert np.isfinite(logprob).all()


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_cuda_equals_cpu(tiny):
    cpu, cuda = (CausalModel(str(tiny), device).score(["a b " * 20, "", "b"]) for device in ("cpu", "cuda"))
    assert np.array(cuda) == pytest.approx(np.array(cpu), abs=1e-3)
