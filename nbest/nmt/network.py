"""A recurrent encoder-decoder with attention. Sequences are (steps, batch, width).

Attention sits above the decoder's first layer and does not feed back into it (Wu et al., 2016), so training runs
each layer over a whole sentence in one fused call.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nbest.nmt.devices import linear
from nbest.nmt.settings import NetworkSettings
from nbest.nmt.vocabulary import PAD

State = list[tuple[Tensor, ...] | None]
"""For each decoder layer its (1, rows, width) tensors: two for an LSTM, one for a GRU. None is all zeros."""


class Memory(NamedTuple):
    """The encoded source, batch first."""

    keys: Tensor
    values: Tensor
    padding: Tensor
    """(batch, 1, positions), added to the attention scores."""
    summary: Tensor
    """(batch, width)"""

    def take(self, rows: Tensor) -> "Memory":
        return Memory(*(part.index_select(0, rows) for part in self))


class Noise:
    """Dropout from a generator of its own, at one random byte a unit: twice as fast as PyTorch's.

    Rates are rounded to 256ths.
    """

    def __init__(self, rate: float = 0, word_rate: float = 0, generator: torch.Generator | None = None) -> None:
        self.rate, self.word_rate, self.generator = rate, word_rate, generator

    def units(self, values: Tensor) -> Tensor:
        return self._drop(values, self.rate, values.shape)

    def words(self, values: Tensor) -> Tensor:
        return self._drop(values, self.word_rate, (*values.shape[:-1], 1))

    def _drop(self, values: Tensor, rate: float, shape: tuple[int, ...]) -> Tensor:
        level, count = round(rate * 256), math.prod(shape)
        if not level:
            return values
        bits = torch.empty((count + 7) // 8, dtype=torch.int64, device=values.device)
        draws = bits.random_(-(2**63), None, generator=self.generator).view(torch.uint8)[:count].view(shape)
        kept = draws.clamp_(level - 1, level).sub_(level - 1)  # draws >= level, but vectorized
        return values * kept.to(values.dtype).mul_(256 / (256 - level))


NO_NOISE = Noise()


class DotAttention(nn.Module):
    """Luong et al. (2015), the "general" form."""

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Scores (batch, queries, positions)."""
        return torch.bmm(queries, keys.transpose(1, 2)) * keys.shape[2] ** -0.5


class AdditiveAttention(nn.Module):
    """Bahdanau et al. (2015)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.energy = nn.Parameter(torch.randn(width) * width**-0.5)

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Scores (batch, queries, positions)."""
        return (self.query(queries)[:, :, None] + keys[:, None]).tanh() @ self.energy


class Network(nn.Module):
    def __init__(self, settings: NetworkSettings, source_size: int, target_size: int) -> None:
        super().__init__()
        width, cell = settings.width, {"lstm": nn.LSTM, "gru": nn.GRU}[settings.cell]
        self.width, self.cell = width, settings.cell
        self.source_embedding = nn.Parameter(torch.randn(source_size, width) * 0.5 * width**-0.5)
        self.target_embedding = nn.Parameter(torch.randn(target_size, width) * 0.5 * width**-0.5)
        self.forwards = nn.ModuleList(cell(width, width // 2) for _ in range(settings.encoder_layers))
        self.backwards = nn.ModuleList(cell(width, width // 2) for _ in range(settings.encoder_layers))
        self.decoder = nn.ModuleList(cell(width, width) for _ in range(settings.decoder_layers))
        self.encoder_norm, self.query_norm, self.output_norm = (nn.LayerNorm(width) for _ in range(3))
        self.bridge = nn.Linear(width, width)
        self.attention: nn.Module | None = None
        if settings.attention != "none":
            self.key = nn.Linear(width, width, bias=False)
            self.attention = DotAttention() if settings.attention == "dot" else AdditiveAttention(width)
        self.combine = nn.Linear(2 * width, width)
        self.output_bias = nn.Parameter(torch.zeros(target_size))

    def encode(self, source: Tensor, noise: Noise = NO_NOISE) -> Memory:
        """Of padded ids (positions, batch)."""
        real = source != PAD
        lengths, mirror = real.sum(0), _mirror_rows(real)

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view(values.shape)

        states = embedded = self._embed(self.source_embedding, source, noise)
        for depth, (forwards, backwards) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            read = noise.units(states) if depth else states
            both = torch.cat([_recur(forwards, read)[0], mirrored(_recur(backwards, mirrored(read))[0])], 2)
            states = states + both if depth else both
        states = self.encoder_norm(states)
        summary = self.bridge((states * real[:, :, None]).sum(0) / lengths[:, None])
        states = noise.units(states).transpose(0, 1).contiguous()
        keys = states if self.attention is None else self.key(states)
        padding = torch.where(real.T, 0.0, -math.inf)[:, None].to(keys.dtype)
        # The embeddings are a short cut from source word to target word, which matters on a small corpus.
        return Memory(keys, states + embedded.transpose(0, 1), padding, summary)

    def first_state(self, memory: Memory) -> State:
        summary = memory.summary[None]
        first = (summary.tanh(), summary) if self.cell == "lstm" else (summary.tanh(),)
        return [first, *[None] * (len(self.decoder) - 1)]

    def decode(
        self, previous: Tensor, memory: Memory, state: State, noise: Noise = NO_NOISE
    ) -> tuple[Tensor, Tensor | None, State]:
        """Read ids (steps, rows). With one step, each source may have several consecutive rows: its beam.

        Returns outputs (steps, rows, width), attention (sources, steps or beam, positions), and the next state.
        """
        queries, first = _recur(self.decoder[0], self._embed(self.target_embedding, previous, noise), state[0])
        queries = self.query_norm(queries)
        context, attention = self._attend(queries, memory)
        combined = linear(torch.cat([noise.units(queries), context], 2), self.combine.weight, self.combine.bias)
        outputs, following = combined.tanh() + 0.5 * context, [first]
        for layer, before in zip(self.decoder[1:], state[1:], strict=True):
            recurred, after = _recur(layer, combined, before)
            outputs, combined = outputs + 2 * recurred, combined + recurred
            following.append(after)
        return noise.units(self.output_norm(outputs)), attention, list(following)

    def logits(self, outputs: Tensor) -> Tensor:
        return linear(outputs, self.target_embedding, self.output_bias)

    def _embed(self, table: Tensor, ids: Tensor, noise: Noise) -> Tensor:
        vectors, kind = nn.functional.embedding(ids, table), ids.device.type
        if torch.is_autocast_enabled(kind):
            vectors = vectors.to(torch.get_autocast_dtype(kind))
        return noise.words(noise.units(vectors * self.width**0.5))

    def _attend(self, queries: Tensor, memory: Memory) -> tuple[Tensor, Tensor | None]:
        steps, rows, width = queries.shape
        by_source = queries.transpose(0, 1).reshape(len(memory.keys), -1, width)
        if self.attention is None:
            context, attention = memory.summary[:, None].expand_as(by_source), None
        else:
            attention = (self.attention(by_source, memory.keys) + memory.padding).softmax(2)
            context = torch.bmm(attention, memory.values)
        return context.reshape(rows, steps, width).transpose(0, 1), attention


def _mirror_rows(real: Tensor) -> Tensor:
    """The order of flattened rows that reverses each sentence and leaves its padding last.

    Packed sequences would do the same, but have no fused kernel on a CPU.
    """
    positions, batch = real.shape
    place = torch.arange(positions, device=real.device)[:, None]
    mirrored = torch.where(real, real.sum(0) - 1 - place, place)
    return (mirrored * batch + torch.arange(batch, device=real.device)).flatten()


def _recur(
    layer: nn.Module, inputs: Tensor, state: tuple[Tensor, ...] | None = None
) -> tuple[Tensor, tuple[Tensor, ...]]:
    """One calling convention for both cells."""
    if isinstance(layer, nn.LSTM) and state and len(inputs) == 1 and inputs.is_cpu and inputs.is_inference():
        # The fused layer repacks its weights in every call, which makes a search step of 40 rows four times as slow.
        hidden, cell = torch.lstm_cell(inputs[0], [part[0] for part in state], *layer.parameters())
        return hidden[None], (hidden[None], cell[None])
    if not inputs.is_cuda:
        return _call_cell(layer, inputs, state)
    # Autocast would run cuDNN's cells in float16, whose gradients underflow without loss scaling.
    with torch.autocast("cuda", enabled=False):
        return _call_cell(layer, inputs.float(), state and tuple(part.float() for part in state))


def _call_cell(layer: nn.Module, inputs: Tensor, state: tuple[Tensor, ...] | None) -> tuple[Tensor, tuple[Tensor, ...]]:
    if isinstance(layer, nn.LSTM):
        return layer(inputs, state)
    outputs, last = layer(inputs, state and state[0])
    return outputs, (last,)
