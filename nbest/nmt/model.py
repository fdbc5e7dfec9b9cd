"""A trained model of our own, and its folder: model.json, weights.safetensors and two SentencePiece files."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import safetensors.torch
import torch
from pydantic import Field
from safetensors import SafetensorError
from torch import Tensor

from nbest.errors import InputError
from nbest.files.schema import Schema, read_json, write_json
from nbest.files.writing import replacing
from nbest.nmt.batches import padded, to_device
from nbest.nmt.devices import fitting_on
from nbest.nmt.network import Memory, Network
from nbest.nmt.search import parent_rows
from nbest.nmt.settings import RECORD_FILE, NmtSettings
from nbest.nmt.translator import NextTokenScorer, Pieces, Translator
from nbest.nmt.vocabulary import END, PAD, START, TARGET_FILE, UNKNOWN, Vocabulary

WEIGHTS_FILE, SOURCE_FILE = "weights.safetensors", "source.spm"
DATA_FILES = (WEIGHTS_FILE, SOURCE_FILE, TARGET_FILE)


class Recipe(Schema):
    """Everything that decides what training gives."""

    scheme: str | None
    lowercase: bool
    seed: int
    settings: NmtSettings
    data: str
    """A checksum of the training and dev text, and of the target vocabulary if one was given."""


class Checkpoint(Schema):
    update: int
    loss: float
    """Cross-entropy per target piece since the checkpoint before, in natural logs, with dropout on."""
    dev_score: float


class ModelRecord(Schema):
    format_version: int = Field(default=1, ge=1)
    recipe: Recipe
    history: list[Checkpoint]
    files: dict[str, str]
    """SHA-256 by file name."""


class RecurrentModel(Translator):
    end, banned = END, (PAD, UNKNOWN, START)

    def __init__(self, name: str, recipe: Recipe, source: Vocabulary, target: Vocabulary, device: torch.device) -> None:
        """With fresh weights, which depend on the recipe's seed alone."""
        self.name, self.recipe, self.source, self.target, self.device = name, recipe, source, target, device
        self.scheme, self.lowercase = recipe.scheme, recipe.lowercase
        self.max_source_length = recipe.settings.training.max_length
        self.target_key = (target.serialized, recipe.lowercase)
        self.history: list[Checkpoint] = []
        with torch.random.fork_rng(devices=[]), fitting_on(device, name):
            torch.default_generator.manual_seed(recipe.seed)
            self.network = Network(recipe.settings.network, len(source), len(target)).to(device)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "RecurrentModel":
        record = read_json(folder / RECORD_FILE, ModelRecord, "translation model")
        hint = "Copy the whole model folder again, or retrain."
        for name in DATA_FILES:
            if not (folder / name).is_file() or _sha256((folder / name).read_bytes()) != record.files.get(name):
                raise InputError(f"is missing, or not the file that {RECORD_FILE} lists", path=folder / name, hint=hint)
        source, target = Vocabulary.load(folder / SOURCE_FILE), Vocabulary.load(folder / TARGET_FILE)
        model = cls(folder.resolve().name, record.recipe, source, target, device)
        model.history = record.history
        try:
            model.network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS_FILE))
        except (RuntimeError, SafetensorError):
            raise InputError(f"does not describe {WEIGHTS_FILE}", path=folder / RECORD_FILE, hint=hint) from None
        return model

    def save(self, folder: Path) -> None:
        """The record goes last: a folder that has one is whole."""
        weights = tensor_bytes(self.network.state_dict())
        contents = {WEIGHTS_FILE: weights, SOURCE_FILE: self.source.serialized, TARGET_FILE: self.target.serialized}
        for name, content in contents.items():
            with replacing(folder / name) as partial:
                partial.write_bytes(content)
        files = {name: _sha256(content) for name, content in contents.items()}
        write_json(folder / RECORD_FILE, ModelRecord(recipe=self.recipe, history=self.history, files=files))

    @cached_property
    def checksum(self) -> str:
        return weights_checksum(self.network)

    def encode_sources(self, lines: Sequence[str]) -> list[Pieces]:
        return self.source.encode(lines)

    def encode_targets(self, lines: Sequence[str]) -> list[Pieces]:
        return self.target.encode([line.lower() for line in lines] if self.lowercase else lines)

    def decode_targets(self, targets: Sequence[Pieces]) -> list[str]:
        return self.target.decode(targets)

    def begin(self, sources: Sequence[Pieces]) -> NextTokenScorer:
        return _RecurrentScorer(self.network, self._encode(sources))

    def force(self, sources: Sequence[Pieces], owners: Tensor, targets: Tensor) -> tuple[Tensor, Tensor | None]:
        memory = self._encode(sources).take(owners)
        previous = torch.nn.functional.pad(targets[:, :-1], (1, 0), value=START).T
        outputs, attention, _ = self.network.decode(previous, memory, self.network.first_state(memory))
        real = targets != PAD
        scores = self.network.logits(outputs.transpose(0, 1)[real]).log_softmax(1).gather(1, targets[real][:, None])
        return scores.new_zeros(targets.shape).masked_scatter_(real, scores), attention

    def _encode(self, sources: Sequence[Pieces]) -> Memory:
        return self.network.encode(to_device(padded(sources), self.device).T)


class _RecurrentScorer:
    """The memory has one row a segment, whatever the beam."""

    def __init__(self, network: Network, memory: Memory) -> None:
        self.network, self.memory, self.state = network, memory, network.first_state(memory)
        self.tokens = torch.full((len(memory.keys), 1), START, device=memory.keys.device)

    def log_probabilities(self) -> Tensor:
        outputs, _, self.state = self.network.decode(self.tokens.reshape(1, -1), self.memory, self.state)
        return self.network.logits(outputs[0]).log_softmax(1).view(*self.tokens.shape, -1)

    def extend(self, segments: Tensor | None, parents: Tensor, tokens: Tensor) -> None:
        rows = parent_rows(segments, parents, self.tokens.shape[1])
        self.state = [layer and tuple(part[0].index_select(0, rows)[None] for part in layer) for layer in self.state]
        self.tokens = tokens
        if segments is not None:
            self.memory = self.memory.take(segments)


def tensor_bytes(tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    """As a safetensors file. Copies, because cuDNN keeps a layer's weights in one buffer, which the format refuses."""
    copies = {key: value.detach().to("cpu", copy=True) for key, value in tensors.items()}
    return safetensors.torch.save(copies, metadata)


def weights_checksum(network: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for _, values in sorted(network.state_dict().items()):
        digest.update(values.cpu().numpy().tobytes())
    return digest.hexdigest()


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
