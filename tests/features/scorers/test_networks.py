import json

import numpy as np
import pytest

from features.metrics.base import MetricSettings
from features.scorers import ScorerOptions
from features.scorers.base import ScorerInput
from features.scorers.kinds import metricx
from features.scorers.kinds.likelihood import CausalLikelihood
from features.scorers.mbr import add_scores_and_mbr
from nbest.errors import InputError
from nbest.loading import Inputs, load_corpus

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

WORDS = ["<pad>", "</s>", "?", "source:", "candidate:", "reference:", "a", "b", "c"]


def save_tokenizer(folder):
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    words = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    words.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>").save_pretrained(folder)


def opened(spec):
    return ScorerOptions.of(scorer={"s": spec}).open("cpu", 1)


def save_metricx(folder):
    """Untied, as the published checkpoints are, and with scores that the clamp leaves alone."""
    torch.manual_seed(0)
    config = transformers.MT5Config(vocab_size=250112, d_model=4, d_kv=2, d_ff=4, num_layers=1, num_heads=2)
    network = transformers.MT5ForConditionalGeneration(config).eval()
    network.lm_head.weight = torch.nn.Parameter(torch.zeros(250112, 4))
    step = network(torch.tensor([[4, 6]]), decoder_input_ids=torch.tensor([[0]]), output_hidden_states=True)
    network.lm_head.weight.data[250089] = 3 * step.decoder_hidden_states[-1][0, 0].detach()
    save_tokenizer(folder)
    torch.save(network.state_dict(), folder / "pytorch_model.bin")
    (folder / "config.json").write_text(json.dumps(config.to_dict() | {"tie_word_embeddings": False}))
    return network


@pytest.mark.parametrize(
    ("name", "reference", "prompt"),
    [
        ("metricx-24-hybrid", "c", "source: b candidate: {} reference: c"),
        ("metricx-24-hybrid", None, "source: b candidate: {}"),
        ("metricx-23-large", "c", "candidate: {} reference: c"),
        ("metricx-23-qe-large", "c", "candidate: {} source: b"),
    ],
)
def test_metricx_batches_equal_the_plain_network(tmp_path, name, reference, prompt):
    network, texts = save_metricx(tmp_path / name), ["a b c a a", "", "c"]
    inputs = [torch.tensor([list(map(WORDS.index, prompt.format(text).split()))]) for text in texts]
    expected = [network(ids, decoder_input_ids=torch.tensor([[0]])).logits[0, 0, 250089].item() for ids in inputs]
    assert 0 < min(expected) < max(expected) - 0.01 < 24
    scorer = opened(f"metricx:{tmp_path / name}").by_name["s"]
    assert scorer.score([ScorerInput("b", text, reference) for text in texts]) == pytest.approx(expected, abs=1e-4)


def test_metricx_as_a_feature_is_negated_and_needs_no_reference(tmp_path):
    save_metricx(tmp_path / "metricx-24")
    corpus = load_corpus(Inputs.of({"A": ["a b"]}, sources={"": ["c"]}))
    assert opened(f"metricx:{tmp_path / 'metricx-24'}").add_scores(corpus).pool.scores["s"][0] < 0
    with pytest.raises(InputError, match="cannot be a feature"):
        opened("metricx:google/metricx-23-large-v2p0").add_scores(corpus)
    with pytest.raises(InputError, match="cannot compare candidates"):
        add_scores_and_mbr(corpus, opened("metricx:google/metricx-23-qe-large-v2p0"), "s", MetricSettings())


def save_encoder(folder):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    network = transformers.BertModel(transformers.BertConfig(vocab_size=len(WORDS), **sizes)).eval()
    network.save_pretrained(folder)
    save_tokenizer(folder)
    return network


def test_embedding_columns_are_cosines_of_mean_states(tmp_path):
    pytest.importorskip("sentence_transformers")
    network = save_encoder(tmp_path / "encoder")
    states = [network(torch.tensor([ids]))[0][0].mean(0) for ids in ([6, 7, 7, 1], [8, 1], [7, 1])]
    vectors = torch.nn.functional.normalize(torch.stack(states)).detach().numpy()
    cosines = vectors @ vectors.T
    scorers, systems = opened(f"embedding:{tmp_path / 'encoder'}"), {"A": ["a b b"], "B": ["c"]}
    scores = scorers.add_scores(load_corpus(Inputs.of(systems, sources={"": ["b"]}))).pool.scores
    assert scores["s"] == pytest.approx(cosines[2, :2], abs=1e-5)
    assert scores["s.agreement"] == pytest.approx(cosines[:2, :2].mean(axis=1), abs=1e-5)
    assert scores["s.agreement"][0] == scores["s.agreement"][1]
    without_source = load_corpus(Inputs.of(systems))
    assert list(scorers.add_scores(without_source).pool.scores) == ["s.agreement"]
    assert add_scores_and_mbr(without_source, scorers, "s", MetricSettings()).pool.scores["mbr"] == pytest.approx(
        scores["s.agreement"], abs=1e-5
    )


def test_values_from_a_gpu_are_not_given_to_the_cpu(write, monkeypatch):
    folder = str(write("lm/config.json", "{}").parent)
    monkeypatch.setattr("nbest.nmt.devices.pick_device", torch.device)
    monkeypatch.setattr(CausalLikelihood, "compute", lambda self, items: np.array([len(self.device)] * len(items)))
    found = [CausalLikelihood(folder, device).values([("a",)]).item() for device in ("cuda", "cpu", "cuda:1")]
    assert found == [len("cuda"), len("cpu"), len("cuda")]


def test_metricx_counts_the_texts_that_it_cut_even_when_cached(tmp_path, caplog, monkeypatch):
    save_metricx(tmp_path / "metricx-24")
    monkeypatch.setitem(metricx._MOST_TOKENS, "24", 8)
    for _ in range(2):
        scorer = opened(f"metricx:{tmp_path / 'metricx-24'}").by_name["s"]
        fits, cut = scorer.score([ScorerInput("b", "a b c a"), ScorerInput("b", "a b c a b")])
        assert fits == pytest.approx(cut)
    assert caplog.text.count("cut 1 of 2 distinct texts") == 2


def test_an_encoder_reads_all_of_a_long_text_and_its_prompt_is_in_the_key(tmp_path):
    library = pytest.importorskip("sentence_transformers")
    save_encoder(tmp_path / "plain")
    encoder, folder = library.SentenceTransformer(str(tmp_path / "plain"), device="cpu"), str(tmp_path / "encoder")
    encoder.max_seq_length = 4
    found = []
    for encoder.default_prompt_name in (None, "query"):
        encoder.prompts = {"query": "c "}
        encoder.save(folder, create_model_card=False)
        found.append(opened(f"embedding:{folder}").by_name["s"].score([ScorerInput("b", f"a a a a {w}") for w in "bc"]))
    assert len(np.unique(np.round(found, 5))) == 4
