"""Fused AdamW with a warm-up and a linear decay, and a moving average of the weights."""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from nbest.nmt.settings import TrainingSettings

_WARMUP, _DECAY = 0.05, 0.7
"""Shares of the run over which the rate rises from 0 and falls to 0."""
_AVERAGED_UPDATES = 50


class Optimizer:
    """Its whole state is `state`: named tensors, which a checkpoint stores without pickling."""

    def __init__(self, network: nn.Module, settings: TrainingSettings, updates: int) -> None:
        self.settings, self.updates = settings, updates
        named: dict[str, Tensor] = dict(network.named_parameters())
        self.weights = list(named.values())
        self.average = {name: value.detach().clone() for name, value in named.items()}
        self.means = [torch.zeros_like(value) for value in self.weights]
        self.squares = [torch.zeros_like(value) for value in self.weights]
        groups = {"average": list(self.average.values()), "mean": self.means, "square": self.squares}
        self.state = {
            f"{group}.{name}": value
            for group, values in groups.items()
            for name, value in zip(named, values, strict=True)
        }

    @torch.no_grad()
    def step(self, update: int) -> None:
        """Clip and apply the gradients. `update` counts from 0."""
        rising, falling = (update + 1) / (_WARMUP * self.updates), (self.updates - update) / (_DECAY * self.updates)
        nn.utils.clip_grad_norm_(self.weights, self.settings.clip_norm, foreach=True)
        adamw(
            self.weights,
            [value.grad for value in self.weights if value.grad is not None],
            self.means,
            self.squares,
            [],
            [value.new_full((), update) for value in self.weights],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.98,
            lr=self.settings.learning_rate * min(rising, falling, 1),
            weight_decay=self.settings.weight_decay,
            eps=1e-8,
            maximize=False,
        )
        # The average has a short memory at first, or it would hold on to the random start.
        share = max(1 / _AVERAGED_UPDATES, 10 / (update + 10))
        for average, value in zip(self.average.values(), self.weights, strict=True):
            average.lerp_(value, share)
