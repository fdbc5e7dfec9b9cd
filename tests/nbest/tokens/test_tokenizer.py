import pickle
import random
import string
import sys
from itertools import product

import pytest
from sacrebleu.metrics import BLEU

from nbest.compute.threads import thread_map
from nbest.errors import InputError
from nbest.pool.texts import Texts
from nbest.tokens import tokenizer as tokens_module
from nbest.tokens.tokenizer import Tokenizer, characters
from nbest.tokens.utf8 import IS_SPACE

PIECES = [
    *"aAbx19٣.,,..--'\"($€—。，中文龥Σİß😀؟\0\u200b",
    *"     \t\r\x1c\x85\xa0\u2003\u2028\u3000",
    *["&amp;", "&quot;", "lt;", "<skipped>", "ΟΣ"],
]


def awkward_texts(pieces, count=1500):
    rng = random.Random(0)
    return ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(count)]


def decoded(tokenizer, tokens):
    vocabulary = tokenizer.vocabulary
    return [[vocabulary[token] for token in tokens[row]] for row in range(len(tokens))]


@pytest.mark.parametrize("name", ["none", "13a", "intl", "zh", "char"])
@pytest.mark.parametrize(("lowercase", "more"), [(False, []), (True, []), (False, ["\n", "-\n"])])
def test_tokens_equal_sacrebleus(name, lowercase, more):
    texts = awkward_texts(PIECES + more)
    tokenizer, peer = Tokenizer(name, lowercase), BLEU(tokenize=name, lowercase=lowercase)
    assert decoded(tokenizer, tokenizer.encode(Texts.of(texts))) == [
        peer._preprocess_segment(text).split() for text in texts
    ]


@pytest.mark.parametrize("lowercase", [False, True])
def test_characters_are_code_points_without_whitespace(lowercase):
    texts = awkward_texts([*PIECES, "\n"])
    tokens = characters(Texts.of(texts), lowercase)
    assert ["".join(map(chr, tokens[row])) for row in range(len(texts))] == [
        "".join((text.lower() if lowercase else text).split()) for text in texts
    ]


def test_13a_treats_every_run_of_marks_as_sacrebleu_does():
    texts = [*awkward_texts([*string.punctuation, *"a1"]), *map("".join, product("a1.,- ", repeat=5))]
    tokenizer, peer = Tokenizer("13a"), BLEU().tokenizer
    assert decoded(tokenizer, tokenizer.encode(Texts.of(texts))) == [peer(text).split() for text in texts]


def test_the_whitespace_table_is_long_enough():
    assert not any(chr(point).isspace() for point in range(len(IS_SPACE), sys.maxunicode + 1))


def test_ids_hold_across_chunks_threads_and_copies(monkeypatch):
    monkeypatch.setattr(tokens_module, "_CHUNK_BYTES", 200)
    texts = awkward_texts(PIECES, 400)
    tokenizer = Tokenizer("none")
    parts = thread_map(lambda at: tokenizer.encode(Texts.of(texts[at::4])), range(4), jobs=4)
    assert [decoded(tokenizer, part) for part in parts] == [[text.split() for text in texts[at::4]] for at in range(4)]
    copy = pickle.loads(pickle.dumps(tokenizer))
    assert copy.encode(Texts.of(texts[3::4])).ids.tolist() == parts[3].ids.tolist()


def test_no_texts_and_empty_texts():
    assert len(Tokenizer().encode(Texts.of([]))) == 0
    assert Tokenizer().encode(Texts.of(["", " "])).offsets.tolist() == [0, 0, 0]


def test_unknown_tokenizer_lists_the_choices():
    with pytest.raises(InputError, match="13a"):
        Tokenizer("moses")


def test_missing_dependency_gives_the_install_command(monkeypatch):
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_ja_mecab.MeCab", None)
    with pytest.raises(InputError, match=r"pip install \"sacrebleu\[ja\]\""):
        Tokenizer("ja-mecab")


def test_failed_download_is_an_input_error(monkeypatch, tmp_path):
    pytest.importorskip("sentencepiece")
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_spm.SACREBLEU_DIR", str(tmp_path))
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_spm.download_file", lambda *_: sys.exit(1))
    with pytest.raises(InputError, match="could not download"):
        Tokenizer("flores200")
