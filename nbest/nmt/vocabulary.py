"""Subword vocabularies: SentencePiece BPE, which never merges across a space."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from nbest.errors import InputError
from nbest.files.reading import FilePath
from nbest.files.writing import replacing

PAD, UNKNOWN, START, END = range(4)
TARGET_FILE = "target.spm"
_SPACE = "\u2581"
_CLITIC = re.compile(r"[^\W\d_]{1,5}\+|\+[^\W\d_][\w:]{0,7}")
_TAG = re.compile(r"(?<=.)_[A-Z$]{2,6}$")
_MOST_LINES = 1_000_000
_LONGEST_LINE = 2000


class Vocabulary:
    """Turns lines into piece ids and back. Runs of white space become one space; nothing else is changed."""

    def __init__(self, serialized: bytes) -> None:
        self.serialized = serialized
        self._pieces = SentencePieceProcessor()
        self._pieces.load_from_serialized_proto(serialized)

    @classmethod
    def learn(cls, lines: Sequence[str], size: int, keep_marks: bool = False) -> "Vocabulary":
        """About `size` pieces: fewer if the text is tiny, more if its alphabet needs them.

        With `keep_marks`, a scheme's clitics (`w+`, `+P:3MS`) and tags (`_NN`) are never split.
        """
        sample = [_tidy(line)[:_LONGEST_LINE] for line in lines[:: 1 + len(lines) // _MOST_LINES]]
        if not any(sample):
            raise InputError("there is no text to learn a vocabulary from", hint="Check the training files.")
        marks = _marks(sample) if keep_marks else []
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=iter(sample),
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, len(set().union(*sample)) + len(marks) + END + 2),
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            user_defined_symbols=marks,
            max_sentence_length=4 * _LONGEST_LINE,
            pad_id=PAD,
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            num_threads=1,
            minloglevel=2,
        )
        return cls(model.getvalue())

    @classmethod
    def load(cls, path: FilePath) -> "Vocabulary":
        """From a SentencePiece file, or the target vocabulary of a model folder."""
        path = Path(path) / TARGET_FILE if Path(path).is_dir() else Path(path)
        hint = f"Give a model folder from `combiner train`, or its {TARGET_FILE}."
        try:
            vocabulary = cls(path.read_bytes())
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror})", path=path, hint=hint) from None
        except (RuntimeError, ValueError):
            raise InputError("not a SentencePiece model", path=path, hint=hint) from None
        pieces = vocabulary._pieces
        if (pieces.pad_id(), pieces.unk_id(), pieces.bos_id(), pieces.eos_id()) != (PAD, UNKNOWN, START, END):
            raise InputError("does not begin with the pieces <pad>, <unk>, <s> and </s>", path=path, hint=hint)
        return vocabulary

    def save(self, path: FilePath) -> None:
        with replacing(path) as partial:
            partial.write_bytes(self.serialized)

    def __len__(self) -> int:
        return self._pieces.get_piece_size()

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        """Each line's ids, with END last."""
        return self._pieces.encode([_tidy(line) for line in lines], add_eos=True, num_threads=1)

    def decode(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        return [_tidy(self._pieces.decode(list(ids))) for ids in sequences]


def build_target_vocabulary(lines: Sequence[str], size: int, lowercase: bool = False) -> Vocabulary:
    """A vocabulary for several models to share. Give the `lowercase` that they will be trained with."""
    return Vocabulary.learn([line.lower() for line in lines] if lowercase else lines, size)


def _tidy(line: str) -> str:
    return " ".join(line.split())


def _marks(lines: Sequence[str]) -> list[str]:
    tokens = {token for line in lines for token in line.split()}
    clitics = {_SPACE + token for token in tokens if _CLITIC.fullmatch(token)}
    return sorted(clitics | {tag[0] for token in tokens if (tag := _TAG.search(token))})
