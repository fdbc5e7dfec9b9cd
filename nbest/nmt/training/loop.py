"""The training loop. Batches and dropout depend only on the seed and the update's number, so resuming is exact."""

import copy
import math
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch
from pydantic import Field
from safetensors import SafetensorError, safe_open
from torch import Tensor

from nbest.compute.arrays import Ints
from nbest.compute.progress import progress
from nbest.errors import InputError, log
from nbest.files.schema import Schema
from nbest.files.writing import replacing
from nbest.nmt.batches import cut_batches, lengths_of, padded, shuffled_batches, smaller_batch, to_device
from nbest.nmt.devices import has_fast_bfloat16
from nbest.nmt.model import Checkpoint, Recipe, RecurrentModel, tensor_bytes
from nbest.nmt.network import Noise
from nbest.nmt.training.optimizer import Optimizer
from nbest.nmt.translator import Pieces
from nbest.nmt.vocabulary import PAD, START


class RunRecord(Schema):
    format_version: int = Field(default=1, ge=1, le=1)
    recipe: Recipe
    history: list[Checkpoint]


def read_run_record(path: Path) -> RunRecord:
    """What a checkpoint file says of the run that wrote it."""
    try:
        with safe_open(path, "pt") as file:
            return RunRecord.model_validate_json(file.metadata()["run"])
    except (SafetensorError, ValueError, KeyError, TypeError):
        hint = "Delete it to train from the start."
        raise InputError("is damaged, or has a newer format_version", path=path, hint=hint) from None


class Trainer:
    def __init__(self, model: RecurrentModel, sources: Sequence[Pieces], targets: Sequence[Pieces]) -> None:
        self.model, self.sources, self.targets = model, sources, targets
        self.source_lengths, self.target_lengths = lengths_of(sources), lengths_of(targets)
        self.settings = settings = model.recipe.settings.training
        self.epoch_updates = len(self._epoch(0))
        planned = max(settings.epochs * self.epoch_updates, settings.min_updates)
        self.updates = min(planned, settings.max_updates or planned)
        precision = settings.precision
        self.bfloat16 = has_fast_bfloat16(model.device) if precision == "auto" else precision == "bfloat16"
        # The learner takes the steps. The model's own network gets their moving average, to be judged on dev.
        self.learner = copy.deepcopy(model.network).to(model.device)  # `to` lays cuDNN's weights out afresh
        self.optimizer = Optimizer(self.learner, settings, self.updates)
        self.generator = torch.Generator(model.device)
        self.noise = Noise(settings.dropout, settings.word_dropout, self.generator)
        self.best = {name: value.clone() for name, value in model.network.state_dict().items()}
        self.fitting_tokens = settings.batch_tokens

    def run(self, checkpoint: Path, dev_score: Callable[[], float]) -> None:
        """Train from the checkpoint, if there is one, and leave the model with the weights that were best on dev."""
        history = self.model.history
        if checkpoint.exists():
            self._restore(checkpoint)
            log.info(f"resuming from update {history[-1].update} of {self.updates}")
        done = history[-1].update if history else 0
        batches = self._batches_from(done)
        with progress("training", self.updates) as advance:
            advance(done)
            while done < self.updates and since_best(history) < self.settings.patience:
                started, pieces, total = time.perf_counter(), 0, torch.zeros((), device=self.model.device)
                for batch in islice(batches, min(self.settings.checkpoint_updates, self.updates - done)):
                    total += self.update(batch, done)
                    done, pieces = done + 1, pieces + int(self.target_lengths[batch].sum())
                    speed = f"{pieces / (time.perf_counter() - started):,.0f} tokens/s"
                    advance(1, speed)
                self._record(done, float(total) / pieces, dev_score, speed)
                self._save(checkpoint)
        if done < self.updates:
            log.info(f"stopped early: dev has not improved for {self.settings.patience} checkpoints")
        self.model.network.load_state_dict(self.best)

    def update(self, batch: Ints, number: int) -> Tensor:
        """One step, in parts if memory is short. Returns the batch's summed cross-entropy."""
        lengths = np.maximum(self.source_lengths[batch], self.target_lengths[batch])
        while True:
            self.learner.zero_grad()
            self.generator.manual_seed(self.model.recipe.seed * 1_000_003 + number)
            losses = []
            try:
                for part in cut_batches(np.arange(len(batch)), lengths, self.fitting_tokens):
                    losses.append(self._add_gradients(batch[part]))
            except torch.cuda.OutOfMemoryError:
                self.fitting_tokens = smaller_batch(len(part), int(lengths[part].max()))
            else:
                self.optimizer.step(number)
                return torch.stack(losses).sum()

    def _add_gradients(self, batch: Ints) -> Tensor:
        network, device = self.learner, self.model.device
        source = to_device(padded([self.sources[row] for row in batch]).T.copy(), device)
        target = padded([[START, *self.targets[row]] for row in batch]).T.copy()
        real = np.flatnonzero(target[1:] != PAD)
        with torch.autocast(device.type, torch.bfloat16, enabled=self.bfloat16):
            memory = network.encode(source, self.noise)
            outputs = network.decode(to_device(target[:-1], device), memory, network.first_state(memory), self.noise)[0]
            logits = network.logits(outputs.flatten(0, 1).index_select(0, to_device(real, device)))
        gold = to_device(target[1:].ravel()[real], device)
        loss, gradient = smoothed_cross_entropy(logits.detach(), gold, self.settings.label_smoothing)
        logits.backward(gradient.div_(self.settings.batch_tokens))
        return loss

    def _epoch(self, number: int) -> list[Ints]:
        rng = np.random.default_rng([self.model.recipe.seed, number])
        return shuffled_batches(self.source_lengths, self.target_lengths, self.settings.batch_tokens, rng)

    def _batches_from(self, update: int) -> Iterator[Ints]:
        first, skipped = divmod(update, self.epoch_updates)
        return islice((batch for number in count(first) for batch in self._epoch(number)), skipped, None)

    def _record(self, update: int, loss: float, dev_score: Callable[[], float], speed: str) -> None:
        if not math.isfinite(loss):
            raise InputError(f"training diverged by update {update}", hint="Lower training.learning_rate.")
        history = self.model.history
        self.model.network.load_state_dict(self.optimizer.average)
        history.append(Checkpoint(update=update, loss=loss, dev_score=dev_score()))
        if not since_best(history):
            self.best = {name: value.clone() for name, value in self.model.network.state_dict().items()}
        log.info(
            f"update {update}/{self.updates}, epoch {update / self.epoch_updates:.1f}: loss {loss:.3f}, "
            f"dev {history[-1].dev_score:.2f}{'' if since_best(history) else ' (best)'}, {speed}"
        )

    def _tensors(self) -> dict[str, Tensor]:
        groups = {"now": self.learner.state_dict(), "best": self.best, "optimizer": self.optimizer.state}
        return {f"{group}.{name}": value for group, tensors in groups.items() for name, value in tensors.items()}

    def _save(self, path: Path) -> None:
        record = RunRecord(recipe=self.model.recipe, history=self.model.history)
        with replacing(path) as partial:
            partial.write_bytes(tensor_bytes(self._tensors(), {"run": record.model_dump_json()}))

    def _restore(self, path: Path) -> None:
        self.model.history[:] = read_run_record(path).history
        with safe_open(path, "pt") as file:
            for name, value in self._tensors().items():
                value.copy_(file.get_tensor(name))


def smoothed_cross_entropy(logits: Tensor, gold: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
    """The summed plain loss, to report, and the gradient (tokens, vocabulary) of the label-smoothed one.

    Written out, this is two passes over the logits in their own precision; autograd takes 2.4 times the CPU time.
    """
    probabilities = logits.softmax(1)
    right = probabilities.gather(1, gold[:, None]).float()
    uniform = smoothing / logits.shape[1]
    gradient = probabilities.sub_(uniform)
    gradient.scatter_(1, gold[:, None], (right - uniform - (1 - smoothing)).to(logits.dtype))
    return -right.clamp_min(1e-30).log().sum(), gradient


def since_best(history: Sequence[Checkpoint]) -> int:
    """The last of equals is the best, so a score stuck at 0 early on does not stop the run."""
    return int(np.argmax([entry.dev_score for entry in reversed(history)])) if history else 0
