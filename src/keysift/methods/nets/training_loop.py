"""The one training loop.

It runs in rounds of up to an epoch. After each it scores the validation rows, keeps the best weights so far,
and saves a checkpoint. A round's batches and dropout depend only on the seed and its number, so a resumed
training ends where an unbroken one would.
"""

import copy
import math
import time
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from keysift.core.arrays import Array
from keysift.core.phrasing import counted
from keysift.core.progress import Notice
from keysift.data.row_roles import OLD_LABEL
from keysift.errors import KeysiftError
from keysift.methods.contract import HeldOut, TrainingSet
from keysift.methods.losses import fit_temperature
from keysift.methods.nets.checkpoint import Checkpoint, State
from keysift.methods.nets.inference import device_of, room_of, run_net, seed_torch, without_denormals
from keysift.methods.nets.net import Net
from keysift.methods.nets.sequences import Sequences, in_groups

SHORTEST_ROUND, LONGEST_ROUND = 30, 300  # steps
POOLED_BATCHES = 50  # are sorted by length together: like lengths in a batch, yet other batches each epoch
WARM_UP = 0.06  # of the steps, with the linear schedule
LARGEST_GRADIENT = 1.0
CLEAR_GAIN = 0.002  # of the loss: a smaller gain is kept, but does not renew the patience
TIMED_STEPS, LONG_RUN = 6, 60  # the estimate comes after so many steps, if so many seconds are left
LEARNT = 0.005  # with no validation rows, a training loss under this ends the training
# Shares of the loss of guessing. Above both, a network has yet to start learning, and is not stopped.
STILL_GUESSING, STILL_UNFITTED = 0.98, 0.5


@dataclass
class Counters:
    step: int = 0
    best_step: int = 0
    best_loss: float = 1e30
    rounds_without_gain: int = 0


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    return counted(minutes, "minute") if minutes < 100 else f"{minutes / 60:,.1f} hours"


def _losses(logits: Tensor, truth: Tensor, multilabel: bool) -> Tensor:
    if multilabel:
        return F.binary_cross_entropy_with_logits(logits, truth, reduction="none").sum(1)
    return F.cross_entropy(logits, truth, reduction="none")


def _copy_of(net: Net) -> Net:
    """A deep copy scatters a recurrent layer's weights, and cuDNN would gather them at every call."""
    copied = copy.deepcopy(net)
    for module in copied.modules():
        if isinstance(module, torch.nn.RNNBase):
            module.flatten_parameters()
    return copied


class Loop:
    def __init__(self, net: Net, texts: Sequences, data: TrainingSet, settings: dict[str, Any]) -> None:
        self.net, self.texts, self.data, self.settings = net, texts, data, settings
        self.rows = np.setdiff1d(np.flatnonzero(data.roles != OLD_LABEL), data.validation)
        self.batches = math.ceil(len(self.rows) / settings["batch_size"])  # in an epoch
        # An epoch of tiny data is too few steps to learn from, so it is drawn out to a round.
        self.epoch_steps = max(self.batches, SHORTEST_ROUND)
        self.steps = math.ceil(settings["epochs"] * self.epoch_steps)
        self.stops_early = settings["patience"] > 0  # if not, a round ends only in a checkpoint
        longest = LONGEST_ROUND if self.stops_early else SHORTEST_ROUND
        self.round_steps = math.ceil(self.epoch_steps / math.ceil(self.epoch_steps / longest))
        self.tuned = [parameter for parameter in net.parameters() if parameter.requires_grad]
        self.optimiser = torch.optim.AdamW(
            self.tuned, settings["learning_rate"], weight_decay=settings["weight_decay"], fused=True
        )
        # What is scored and kept is a running mean of the weights, which is steadier than the last step's.
        self.mean = _copy_of(net).eval() if settings["average"] else net
        self.best: State = {}
        self.counters = Counters()
        self._timed: list[tuple[float, int]] = []  # the seconds and the words of the first steps
        self._epoch = lru_cache(1)(self._batches_of)

    def _batches_of(self, epoch: int) -> list[Array]:
        chance, size = np.random.default_rng([self.data.seed, epoch]), self.settings["batch_size"]
        shuffled = chance.permutation(self.rows)
        pool = np.arange(len(shuffled)) // (size * POOLED_BATCHES)
        rows = shuffled[np.lexsort((self.texts.lengths[shuffled], pool))]
        batches = np.split(rows, range(size, len(rows), size))
        return [batches[number] for number in chance.permutation(len(batches))]

    def _step(self, rows: Array) -> float:
        net, targets, device, mean_loss = self.net, self.data.targets, device_of(self.net), 0.0
        room = room_of(net)
        for group in in_groups(self.texts.lengths[rows], room, net.least_length):  # long texts go in parts
            truth = torch.tensor(targets.take(rows[group]).table(), dtype=torch.float32, device=device)
            weights = torch.tensor(self.data.row_weights[rows[group]], dtype=torch.float32, device=device)
            logits = net(self.texts.take(rows[group]).batch(device)).logits
            loss = (_losses(logits, truth, targets.multilabel) * weights).sum() / len(rows)
            torch.autograd.backward(loss)
            mean_loss += loss.item()
        if (of_labels := net.label_logits()) is not None:
            label_losses = _losses(of_labels, torch.eye(targets.count, device=device), targets.multilabel)
            torch.autograd.backward(self.settings["label_loss"] * label_losses.mean())
        if not math.isfinite(mean_loss):
            raise KeysiftError("Training went astray: the loss is no number. Set a lower learning_rate.")
        self._update()
        return mean_loss

    @torch.no_grad()
    def _update(self) -> None:
        self.counters.step += 1
        step, done = self.counters.step, self.counters.step / (self.steps + 1)
        if self.settings["schedule"] == "linear":
            share = min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            self.optimiser.param_groups[0]["lr"] = self.settings["learning_rate"] * share
        torch.nn.utils.clip_grad_norm_(self.tuned, LARGEST_GRADIENT, foreach=True)
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.net.constrain()
        if self.mean is not self.net:
            span = min(1 + step / 8, self.settings["average"] * self.epoch_steps + 1)
            for mean, parameter in zip(self.mean.parameters(), self.net.parameters(), strict=True):
                if parameter.requires_grad:
                    mean.lerp_(parameter, 1 / span)

    def _timed_step(self, rows: Array) -> float:
        """A step. After the first few, says how long the others will take."""
        start = time.perf_counter()
        with without_denormals():
            loss = self._step(rows)
        if len(self._timed) < TIMED_STEPS:
            self._timed.append((time.perf_counter() - start, self._work(rows)))
            if len(self._timed) == TIMED_STEPS and (seconds := self._seconds_left()) > LONG_RUN:
                where = "the GPU" if device_of(self.net).type == "cuda" else "these cores"
                unless = ", unless it stops early" if self.stops_early else ""
                estimate = f"Training will take about {_duration(seconds)} on {where}{unless}."
                self.data.progress(Notice(estimate), 0, 1)
        return loss

    def _work(self, rows: Array) -> int:
        return int(self.texts.lengths[rows].clip(self.net.least_length).sum())

    def _seconds_left(self) -> float:
        seconds, words = np.sum(self._timed[1:], 0)  # the first step sets things up
        # Scoring a text takes about a third of the time of learning from it.
        steps = self.steps - self.counters.step
        scorings = 1 + steps / self.round_steps if self.stops_early else 1
        work = steps * self._work(self.rows) / self.batches + scorings * self._work(self.data.validation) / 3
        return float(work * seconds / words)

    def _round(self) -> float:
        """Gives the mean training loss."""
        counters, losses = self.counters, []
        seed = int(np.random.default_rng([self.data.seed, counters.step, 1]).integers(1 << 62))
        seed_torch(seed, device_of(self.net))
        self.net.train()
        for step in range(counters.step, min(counters.step + self.round_steps, self.steps)):
            epoch, done = divmod(step, self.epoch_steps)
            stage = f"Epoch {epoch + 1} of at most {math.ceil(self.settings['epochs'])}"
            self.data.progress(stage, done, self.epoch_steps)
            losses.append(self._timed_step(self._epoch(step // self.batches)[step % self.batches]))
        self.net.eval()
        return float(np.mean(losses))

    def _held_out(self, net: Net) -> HeldOut:
        rows = self.data.validation
        return HeldOut(rows, run_net(net, self.texts.take(rows), self.data.targets.count).logits)

    def _validation_loss(self) -> float:
        """At the best temperature, since calibration follows: overconfidence alone is no reason to stop."""
        (rows, logits), targets = self._held_out(self.mean), self.data.targets
        truth, weights = targets.take(rows).table(), self.data.held_out_weights[rows]
        return fit_temperature(logits, truth, weights, targets.multilabel)[1]

    def _guessing_loss(self, rows: Array, weights: Array) -> float:
        """The mean loss of giving every text the labels' shares."""
        targets, weights = self.data.targets.take(rows), weights[rows]
        shares = targets.sizes(weights) / max(weights.sum(), 1e-9)
        if targets.multilabel:
            shares = np.concatenate([shares, 1 - shares])
        shares = shares[shares > 0]
        return float(-(shares * np.log(shares)).sum() * weights.mean())

    def _is_yet_to_learn(self, training_loss: float) -> bool:
        """A loss can stay flat for some rounds before it falls. One that has learnt by heart will not."""
        data = self.data
        guessed = self._guessing_loss(data.validation, data.held_out_weights)
        unfitted = self._guessing_loss(self.rows, data.row_weights)
        return (
            self.counters.best_loss > STILL_GUESSING * guessed and training_loss > STILL_UNFITTED * unfitted
        )

    def _states(self) -> dict[str, State]:
        moments = self.optimiser.state_dict()["state"]
        flat = {
            f"{number}.{name}": tensor for number, state in moments.items() for name, tensor in state.items()
        }
        mean = {} if self.mean is self.net else self.mean.state_dict()
        return {"net": self.net.state_dict(), "mean": mean, "best": self.best, "moments": flat}

    def _resume(self, counters: dict[str, Any], states: dict[str, State]) -> None:
        self.counters, self.best = Counters(**counters), states["best"]
        self.net.load_state_dict(states["net"])
        self.mean.load_state_dict(states["mean"] or states["net"])
        moments: dict[int, State] = {}
        for full_name, tensor in states["moments"].items():
            number, name = full_name.split(".")
            moments.setdefault(int(number), {})[name] = tensor.reshape(()) if name == "step" else tensor
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})

    def _keep_if_best(self, training_loss: float) -> None:
        counters, is_validated = self.counters, bool(len(self.data.validation))
        loss = self._validation_loss() if is_validated else max(training_loss, LEARNT)
        is_gain = loss < counters.best_loss * (1 - CLEAR_GAIN) or (not is_validated and loss > LEARNT)
        is_early = is_validated and self._is_yet_to_learn(training_loss)
        counters.rounds_without_gain = 0 if is_gain or is_early else counters.rounds_without_gain + 1
        if loss < counters.best_loss or not is_validated:
            counters.best_loss, counters.best_step = loss, counters.step
            self.best = {name: tensor.clone() for name, tensor in self.mean.state_dict().items()}

    def run(self, checkpoint: Checkpoint) -> HeldOut:
        """Leaves the best weights in the network, or with a patience of 0 the last."""
        if saved := checkpoint.load():
            self._resume(*saved)
        counters, patience = self.counters, self.settings["patience"] or math.inf
        while counters.step < self.steps and counters.rounds_without_gain < patience:
            training_loss = self._round()
            if self.stops_early:
                self._keep_if_best(training_loss)
            else:
                counters.best_step = counters.step
            checkpoint.save(asdict(counters), self._states())
        self.net.load_state_dict(self.best or self.mean.state_dict())
        self.data.progress("Scoring the held-out rows", 0, 1)
        return self._held_out(self.net.eval())
