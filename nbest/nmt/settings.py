"""Settings of training and search. The defaults suit about 15,000 short sentence pairs on a CPU."""

from typing import Any, Literal, Self

from pydantic import Field

from nbest.files.schema import Schema

RECORD_FILE, CHECKPOINT_FILE = "model.json", "checkpoint.safetensors"
LARGEST_REWARD = 100


class NetworkSettings(Schema):
    cell: Literal["lstm", "gru"] = "lstm"
    attention: Literal["dot", "additive", "none"] = "dot"
    width: int = Field(default=256, ge=2, le=8192, multiple_of=2, strict=True)
    """Of embeddings and states. Each direction of the encoder has half."""
    encoder_layers: int = Field(default=1, ge=1, le=16, strict=True)
    decoder_layers: int = Field(default=1, ge=1, le=16, strict=True)
    """The first directs the attention, and the others read what it found."""


class VocabularySettings(Schema):
    source_size: int = Field(default=2000, ge=8, le=1_000_000, strict=True)
    target_size: int = Field(default=2000, ge=8, le=1_000_000, strict=True)


class TrainingSettings(Schema):
    epochs: int = Field(default=14, ge=1, strict=True)
    min_updates: int = Field(default=300, ge=1, strict=True)
    """A corpus so small that `epochs` gives fewer updates is read more often."""
    max_updates: int | None = Field(default=None, ge=1, strict=True)
    batch_tokens: int = Field(default=1000, ge=1, strict=True)
    """Pieces on the longer side, with padding."""
    max_length: int = Field(default=200, ge=2, strict=True)
    """In pieces. Longer pairs are left out of training, and longer sources are cut when translating."""
    learning_rate: float = Field(default=0.005, gt=0, le=1)
    weight_decay: float = Field(default=0.1, ge=0, le=1)
    dropout: float = Field(default=0.2, ge=0, le=0.9)
    word_dropout: float = Field(default=0.04, ge=0, le=0.9)
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    clip_norm: float = Field(default=1.0, gt=0)
    checkpoint_updates: int = Field(default=250, ge=1, strict=True)
    """Dev is scored and a checkpoint written this often."""
    patience: int = Field(default=5, ge=1, strict=True)
    """Stop after this many checkpoints in a row that are worse on dev than the best."""
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    """`auto` is bfloat16 where the hardware has it. Weights, search and scoring are always float32."""


class NmtSettings(Schema):
    """What `combiner train --config` reads."""

    format_version: int = Field(default=1, ge=1)
    network: NetworkSettings = NetworkSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    training: TrainingSettings = TrainingSettings()


class SearchSettings(Schema):
    beam: int = Field(default=5, ge=1)
    """Widened to `nbest` if that is larger."""
    nbest: int = Field(default=1, ge=1)
    length_penalty: float = Field(default=1.0, ge=0, le=5)
    word_reward: float = Field(default=0.0, ge=-LARGEST_REWARD, le=LARGEST_REWARD)
    """Hypotheses are ranked by (log-probability + word_reward * pieces) / ((5 + pieces) / 6) ** length_penalty."""
    max_length_ratio: float = Field(default=2.0, ge=0)
    max_length_extra: int = Field(default=10, ge=2)
    """A translation has at most ratio * source pieces + extra pieces."""

    def with_reward(self, word_reward: float) -> Self:
        return self.model_copy(update={"word_reward": word_reward})


def length_penalty(length: Any, alpha: float) -> Any:
    """The divisor of Wu et al. (2016) for `length` pieces, the end symbol among them."""
    return ((5 + length) / 6) ** alpha


def search_score(log_probability: Any, length: Any, alpha: float, reward: float) -> Any:
    """What hypotheses are ranked by, for numbers, arrays or tensors.

    The reward stands inside the penalty. Outside it, the cost of a run-on would level off and its reward would not.
    """
    return (log_probability + reward * length) / length_penalty(length, alpha)
