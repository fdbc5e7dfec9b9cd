import json
import shutil

import numpy as np
import pytest
import torch

from nbest.errors import InputError
from nbest.nmt.decoding import translate
from nbest.nmt.loading import load_model
from nbest.nmt.scoring import cut_sources, force_pieces, score_pairs
from nbest.nmt.search import beam_search
from nbest.nmt.settings import SearchSettings

pytestmark = pytest.mark.slow

hf = pytest.importorskip("transformers")

LANGUAGES = {
    "nllb": ("arb_Arab", "fra_Latn"),
    "m2m100": ("ar", "fr"),
    "mbart": ("ar_AR", "fr_XX"),
    "mbart50": ("ar_AR", "fr_XX"),
    "marian": (),
    "marian-separate": (),
    "t5gemma": (),
}
SOURCES, TARGETS = ["a b c d", "f", "c a"], ["e f", "d c b a f", "b"]


@pytest.mark.parametrize("kind", LANGUAGES)
def test_forced_scores_are_transformers_own_loss(pretrained, kind):
    folder, languages = pretrained(kind), LANGUAGES[kind]
    scores, lengths = score_pairs(load_model(folder, "cpu", "", *languages), SOURCES, TARGETS)
    tokenizer = hf.AutoTokenizer.from_pretrained(folder, **dict(zip(("src_lang", "tgt_lang"), languages, strict=False)))
    network = hf.AutoModelForSeq2SeqLM.from_pretrained(folder, attn_implementation="eager")
    for source, target, score, length in zip(SOURCES, TARGETS, scores, lengths, strict=True):
        batch = tokenizer(source, text_target=target, return_tensors="pt")
        result, labels = network(**batch), batch.labels[0]
        loss = result.loss.item() * len(labels)
        if languages:  # their loss also counts the language code, which the user gives
            place = -1 if kind == "mbart" else 0
            loss += result.logits[0, place].log_softmax(0)[labels[place]].item()
        assert tokenizer.unk_token_id not in labels
        assert (score, length) == (pytest.approx(-loss, abs=1e-3), len(labels) - bool(languages))


@pytest.mark.parametrize("kind", LANGUAGES)
def test_search_scores_equal_forced_scores_and_every_word_is_allowed(pretrained, kind):
    model = load_model(pretrained(kind), "cpu", "", *LANGUAGES[kind])
    sources, options = model.encode_sources(SOURCES), SearchSettings(beam=3, nbest=3, length_penalty=0)
    with torch.inference_mode():
        found = beam_search(model.begin(sources), torch.tensor([6, 3, 5]), model.end, model.banned, options)
    owners = np.array([line for line, hypotheses in enumerate(found) for _ in hypotheses])
    targets, scores = zip(*(hypothesis for hypotheses in found for hypothesis in hypotheses), strict=True)
    assert force_pieces(model, sources, owners, targets).log_probability == pytest.approx(scores, abs=1e-3)
    assert set("".join(model.decode_targets(targets))) <= set("abcdefxyz ")
    [every] = model.encode_targets(["a b c d e f"])
    assert not set(every) & set(model.banned)
    assert model.decode_targets([every]) == ["a b c d e f"]


def test_the_command_takes_the_languages_and_a_mix_is_for_that_pair(cli, pretrained, write, tmp_path):
    folder, source, mix = pretrained("nllb"), write("source", SOURCES), tmp_path / "mix.json"
    pair = [folder, "--source-language", "arb_Arab", "--target-language"]
    french, german = (
        cli("translate", *pair, code, "--input", source, "--nbest", 2) for code in ("fra_Latn", "deu_Latn")
    )
    assert french.status == 0
    assert french.out != german.out
    assert cli("tune-joint", *pair, "fra_Latn", "--source", source, "--ref", source, "-o", mix).status == 0
    assert cli("translate", *pair, "fra_Latn", "--weights", mix, "--input", source).status == 0
    assert "were tuned for" in cli("translate", *pair, "deu_Latn", "--weights", mix, "--input", source).err


def test_a_multilingual_model_is_a_forced_scorer(cli, pretrained, write):
    folder, (source, target) = pretrained("m2m100"), LANGUAGES["m2m100"]
    table = ["[forced.m]", f"model = '{folder}'", f"source_language = '{source}'", f"target_language = '{target}'"]
    inputs = [write("A.txt", TARGETS), "--source", write("source", SOURCES), "--config", write("config.toml", table)]
    outcome = cli("features", *inputs, "--features", "forced", "--device", "cpu", "-o", "-")
    assert outcome.status == 0, outcome.err
    expected, _ = score_pairs(load_model(folder, "cpu", "", source, target), SOURCES, TARGETS)
    written = [float(line.split("logprob= ")[1].split()[0]) for line in outcome.out.splitlines()]
    assert written == pytest.approx(expected, abs=1e-3)


def test_a_source_that_is_cut_keeps_its_end_and_its_language(pretrained):
    model = load_model(pretrained("mbart"), "cpu", "", *LANGUAGES["mbart"])
    sources = model.encode_sources(["a " * 50, "a " * 18])
    assert cut_sources(model, sources) == [0]
    assert sources[0] == sources[1]
    assert len(translate([model], ["a " * 50]).texts) == 1


def test_nllb_needs_its_languages_even_if_it_opens_as_a_plain_tokenizer(pretrained, tmp_path):
    folder = shutil.copytree(pretrained("nllb"), tmp_path / "plain")
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    plain = {key: value for key, value in settings.items() if "lang" not in key}
    (folder / "tokenizer_config.json").write_text(json.dumps(plain | {"tokenizer_class": "PreTrainedTokenizerFast"}))
    with pytest.raises(InputError, match="--source-language"):
        load_model(folder, "cpu")
    models = [load_model(own, "cpu", "", *LANGUAGES["nllb"]) for own in (folder, pretrained("nllb"))]
    assert not hasattr(models[0].tokenizer, "src_lang")
    assert models[0].encode_sources(SOURCES) == models[1].encode_sources(SOURCES)


@pytest.mark.parametrize(
    ("kind", "languages", "message"),
    [
        ("m2m100", ("ar",), "must be told both languages"),
        ("m2m100", ("ar", "fra_Latn"), "no language code 'fra_Latn'. Its codes include: fr"),
        ("nllb", ("a", "fra_Latn"), "no language code 'a'"),
        ("mbart50", ("ar_AR", "fr"), "fr_XX"),
        ("marian", ("ar", "fr"), "has no language codes"),
    ],
)
def test_wrong_languages_are_refused(pretrained, kind, languages, message):
    with pytest.raises(InputError, match=message):
        load_model(pretrained(kind), "cpu", "", *languages)


@pytest.mark.parametrize(
    ("config", "reason"),
    [("LlamaConfig", "no encoder and decoder"), ("FSMTConfig", "FSMT"), ("T5Config", "its weights")],
)
def test_other_models_are_refused_for_their_true_reason(tmp_path, config, reason):
    getattr(hf, config)().save_pretrained(tmp_path)
    with pytest.raises(InputError, match=reason):
        load_model(tmp_path, "cpu")


def test_a_tokenizer_without_an_end_symbol_is_refused(pretrained, tmp_path):
    folder = shutil.copytree(pretrained("t5gemma"), tmp_path / "gemma")
    hf.GemmaTokenizer().save_pretrained(folder)
    with pytest.raises(InputError, match="no end symbol"):
        load_model(folder, "cpu")


@pytest.mark.parametrize("kind", ["nllb", "marian"])
def test_a_gpu_gives_the_lists_of_the_cpu(pretrained, cuda, kind):
    search = SearchSettings(nbest=2, max_length_ratio=0, max_length_extra=4)
    models = [load_model(pretrained(kind), device, "", *LANGUAGES[kind]) for device in ("cpu", cuda)]
    cpu, gpu = (translate([model], SOURCES, search) for model in models)
    assert list(gpu.texts) == list(cpu.texts)
    assert gpu.columns["logprob"] == pytest.approx(cpu.columns["logprob"], abs=1e-3)


def test_a_model_that_does_not_fit_names_the_cpu(pretrained, pretend_cuda):
    pretend_cuda.is_full = True
    with pytest.raises(InputError, match="--device cpu"):
        load_model(pretrained("marian"), "cuda")


def test_a_checkpoint_saved_as_madlad_is_keeps_its_own_embedding(pretrained, tmp_path):
    """It has no shared.weight, and transformers 5.15 takes the output layer for that."""
    from safetensors.torch import save_file
    from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

    from nbest.nmt.pretrained.model import PretrainedModel

    (tokenizer := AutoTokenizer.from_pretrained(pretrained("t5gemma"))).save_pretrained(tmp_path)
    config = T5Config(vocab_size=len(tokenizer), d_model=4, d_kv=2, d_ff=4, num_layers=1, decoder_start_token_id=0)
    weights = {key: torch.randn_like(value) for key, value in T5ForConditionalGeneration(config).state_dict().items()}
    del weights["shared.weight"], weights["encoder.embed_tokens.weight"]
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    (tmp_path / "config.json").write_text(json.dumps(config.to_dict() | {"tie_word_embeddings": False}))
    network = PretrainedModel(str(tmp_path), torch.device("cpu")).network
    for half in (network.encoder, network.decoder):
        assert torch.equal(half.embed_tokens.weight, weights["decoder.embed_tokens.weight"])
    assert torch.equal(network.lm_head.weight, weights["lm_head.weight"])
