"""Tiny random networks, with tokenizers of the real classes over a synthetic vocabulary."""

import io
import json
from functools import cache

import pytest
import torch
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

WORDS = ["▁", *(f"▁{letter}" for letter in "abcdef"), *"abcdef"]
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
SIZES = {"d_model": 8, "max_position_embeddings": 20, "init_std": 0.5}
SIZES |= {
    f"{side}_{key}": size
    for side in ("encoder", "decoder")
    for key, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 8}.items()
}


def numbered(pieces):
    return {piece: number for number, piece in enumerate(pieces)}


def stored(folder, name, pieces):
    (folder / name).write_text(json.dumps(numbered(pieces)))
    return str(folder / name)


def sentencepiece_file(folder):
    model = io.BytesIO()
    options = {"model_type": "bpe", "vocab_size": 16, "minloglevel": 2}
    SentencePieceTrainer.train(sentence_iterator=iter(["a b c d e f"]), model_writer=model, **options)
    assert set(SentencePieceProcessor(model_proto=model.getvalue()).encode("a f", out_type=str)) < set(WORDS)
    (folder / "pieces.model").write_bytes(model.getvalue())
    return str(folder / "pieces.model")


def build(hf, kind, folder):
    scored = [(piece, -1.0) for piece in SPECIAL + WORDS]
    if kind == "nllb":
        merges = [("▁", letter) for letter in "abcdef"]
        tokenizer = hf.NllbTokenizer(numbered(SPECIAL + WORDS), merges)
        return tokenizer, hf.M2M100Config(vocab_size=len(tokenizer) + 3, **SIZES)
    if kind == "m2m100":
        tokenizer = hf.M2M100Tokenizer(stored(folder, "words", SPECIAL + WORDS), sentencepiece_file(folder))
        return tokenizer, hf.M2M100Config(vocab_size=len(scored) + 108, **SIZES)
    if kind in ("mbart", "mbart50"):
        tokenizer = hf.MBartTokenizer(scored) if kind == "mbart" else hf.MBart50Tokenizer(scored[1:])
        return tokenizer, hf.MBartConfig(vocab_size=len(tokenizer), **SIZES)
    if kind == "t5gemma":
        tokenizer = hf.T5Tokenizer([(piece, -1.0) for piece in ["<pad>", "</s>", "<unk>", *WORDS]], extra_ids=0)
        sizes = {"hidden_size": 8, "intermediate_size": 8, "head_dim": 4, "vocab_size": len(tokenizer)}
        half = sizes | {"num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 2}
        half |= {"initializer_range": 0.5}
        return tokenizer, hf.T5GemmaConfig(encoder=half, decoder=half, vocab_size=len(tokenizer))
    # The target side is the larger, and one of its words has the id of the source's <pad>.
    separate, spm = kind == "marian-separate", sentencepiece_file(folder)
    source = ["</s>", "<unk>", *WORDS, "<pad>"]
    target = ["</s>", "<unk>", *WORDS[7:], "x", "y", "z", *WORDS[:7], "<pad>"] if separate else source
    files = stored(folder, "source", source), stored(folder, "target", target) if separate else None
    return hf.MarianTokenizer(spm, spm, *files, separate_vocabs=separate), hf.MarianConfig(
        vocab_size=len(source),
        decoder_vocab_size=len(target),
        share_encoder_decoder_embeddings=not separate,
        pad_token_id=len(source) - 1,
        decoder_start_token_id=len(target) - 1,
        **SIZES,
    )


@pytest.fixture(scope="session")
def pretrained(tmp_path_factory):
    """The folder of a model of the given kind."""
    hf = pytest.importorskip("transformers")

    @cache
    def make(kind):
        folder = tmp_path_factory.mktemp(kind)
        tokenizer, config = build(hf, kind, tmp_path_factory.mktemp("parts"))
        torch.manual_seed(0)
        hf.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return make
