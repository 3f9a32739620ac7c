"""One training loop for every recipe: resumable, and saved on a deadline."""

import io
import math
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Event
from typing import Any

import cv2
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from platewise.errors import UsageError
from platewise.media.files import write_whole
from platewise.training import checkpoints
from platewise.training.colours import ColoursRecipe
from platewise.training.corners import CornersRecipe
from platewise.training.data import Data
from platewise.training.detector import DetectorRecipe
from platewise.training.reader import ReaderRecipe
from platewise.training.recipe import Batch, Recipe
from platewise.training.windows import CarsRecipe, DigitsRecipe, PlatesRecipe, PublishedPlatesRecipe
from platewise.training.words import WordsRecipe
from platewise.vision import models, networks

RECIPES: dict[str, type[Recipe]] = {
    recipe.name: recipe
    for recipe in (
        DetectorRecipe, CornersRecipe, ReaderRecipe, ColoursRecipe,
        WordsRecipe, CarsRecipe, PlatesRecipe, PublishedPlatesRecipe, DigitsRecipe,
    )
}  # fmt: skip
SAVE_EVERY_S = 240
VALIDATION_BATCHES = 12


@dataclass(frozen=True)
class Plan:
    """What decides the weights. A resumed run must have the same plan."""

    steps: int
    start: str = "shipped"
    """`shipped`, `scratch`, or the path of a checkpoint."""
    rate: float = 3e-4
    seed: int = 0
    only: str = ""
    """Train only the layers whose names start with this, such as `verdict` or `kind`."""
    teacher: str = ""
    """A checkpoint whose outputs are learnt beside the labels."""
    seconds: float = math.inf
    """The schedule is fitted into this much training time, over any number of calls, if the steps would not fit."""
    batches: int = 1
    """How many of the recipe's batches make one step."""


@dataclass(frozen=True)
class Machine:
    """What decides only the speed."""

    device: str = "cpu"
    threads: int = 1
    workers: int = 0
    """Processes that prepare batches. With none, the training process does it."""

    @classmethod
    def whole(cls, cores: int, device: str | None = None) -> "Machine":
        """Keeps every core busy, and a GPU if there is one. On a CPU, preparing batches is a third of the work."""
        if (device or ("cuda" if torch.cuda.is_available() else "cpu")) == "cuda":
            return cls("cuda", 1, cores - 1)
        return cls("cpu", cores - cores // 3, cores // 3)


@dataclass(frozen=True)
class Progress:
    step: int
    validation: dict[str, float]


class _Batches(Dataset[Batch]):
    def __init__(self, recipe: Recipe, plan: Plan) -> None:
        self.recipe, self.plan = recipe, plan

    def __getitem__(self, step: int) -> Batch:
        first = (self.plan.seed << 32) + step * self.plan.batches
        parts = [self.recipe.batch(first + index) for index in range(self.plan.batches)]
        return {key: torch.cat([part[key] for part in parts]) for key in parts[0]}


class Run:
    """The training of one network, whose state lives in the folder `out`."""

    def __init__(self, name: str, data: Data, validation: Data, out: Path, plan: Plan, machine: Machine) -> None:
        if machine.device.startswith("cuda") and not torch.cuda.is_available():
            raise UsageError("torch finds no CUDA device: use --device cpu")
        torch.set_num_threads(machine.threads)
        cv2.setNumThreads(1)
        torch.manual_seed(plan.seed)
        self.plan, self.machine, self.step = plan, machine, 0
        self.seconds = 0.0
        """Spent on training so far."""
        self.recipe = RECIPES[name](data)
        held_out = RECIPES[name](validation)
        self.held_out = [held_out.batch(seed) for seed in range(VALIDATION_BATCHES)]
        self.checkpoint, self.state_file = models.checkpoint_in(out, name), out / f"{name}.state"

        self.teacher = self._teacher() if plan.teacher else None
        self.network = self.recipe.network()
        if not self.state_file.exists():
            self._start()
        elif self.checkpoint.exists():
            # For its widths, which pruning may have changed.
            networks.load_checkpoint(self.network, self.checkpoint)
        pretrained = plan.start != "scratch" or hasattr(self.network, "stride8")
        for layer in self.recipe.settled(self.network) if pretrained else []:
            layer.requires_grad_(False)
        for key, layer in self.network.named_children():
            layer.train(key.startswith(plan.only))
        for key, weight in self.network.named_parameters():
            weight.requires_grad_(weight.requires_grad and key.startswith(plan.only))
        if not any(weight.requires_grad for weight in self.network.parameters()):
            raise UsageError(f"the {name} has no layer to train whose name starts with {plan.only!r}")
        self.network.to(machine.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = AveragedModel(self.network, multi_avg_fn=self._averaging, use_buffers=True)
        weights = list(self.network.parameters())
        groups = [{"params": [w for w in weights if (w.ndim > 1) == big], "weight_decay": 0.02 * big} for big in (0, 1)]
        self.optimiser = torch.optim.AdamW(groups, fused=True)
        if self.state_file.exists():
            self._resume()

    @property
    def share_done(self) -> float:
        return min(1.0, max(self.step / self.plan.steps, self.seconds / self.plan.seconds))

    def _averaging(self, means: Sequence[torch.Tensor], weights: Sequence[torch.Tensor], count: Any) -> None:
        """The average spans about a tenth of the run so far, so that a short run is not mostly its start."""
        get_ema_multi_avg_fn(1 - 1 / min(max(self.step / 10, 1), 1000))(means, weights, count)

    def _teacher(self) -> nn.Module:
        teacher = self.recipe.network().eval().requires_grad_(False)
        networks.load_checkpoint(teacher, Path(self.plan.teacher))
        return teacher.to(self.machine.device, memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]

    def _start(self) -> None:
        if self.checkpoint.exists():
            raise UsageError(f"{self.checkpoint} exists and has no run to resume: choose another --out")
        if self.plan.start == "shipped":
            networks.load_checkpoint(self.network, models.ModelFolder(models.SHIPPED).checkpoint(self.recipe.name))
        elif self.plan.start != "scratch":
            networks.load_checkpoint(self.network, Path(self.plan.start))
        elif hasattr(self.network, "stride8"):
            checkpoints.load_backbone(self.network)

    def _parts(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        return {"network": self.network, "average": self.average, "optimiser": self.optimiser}

    def _resume(self) -> None:
        state = torch.load(self.state_file, self.machine.device, weights_only=True)
        if Plan(**state["plan"]) != self.plan:
            began = " ".join(f"--{key} {value}" for key, value in state["plan"].items() if value not in ("", math.inf))
            raise UsageError(f"{self.state_file} began with {began}: give the same, or another --out")
        self.step, self.seconds = state["step"], state.get("seconds", 0.0)
        shapes = [
            {key: value.shape for key, value in each.items()} for each in (state["network"], self.network.state_dict())
        ]
        if shapes[0] != shapes[1]:
            # The checkpoint can be fitted to a network that has changed, and the optimiser's state cannot.
            for network in (self.network, self.average.module):
                networks.load_checkpoint(network, self.checkpoint)
            return
        for key, part in self._parts().items():
            part.load_state_dict(state[key])

    def _save(self) -> None:
        state = {key: part.state_dict() for key, part in self._parts().items()}
        buffer = io.BytesIO()
        torch.save({"plan": asdict(self.plan), "step": self.step, "seconds": self.seconds, **state}, buffer)
        write_whole(self.state_file, buffer.getvalue())
        checkpoints.save_checkpoint(self.average.module, self.checkpoint)

    def _assess(self, network: nn.Module, batch: Batch) -> dict[str, torch.Tensor]:
        batch = {key: value.to(self.machine.device) for key, value in batch.items()}
        device = batch["picture"].device.type
        # Where bf16 is emulated it is slower than fp32.
        native = torch.cuda.is_bf16_supported() if device == "cuda" else torch.cpu._is_avx512_bf16_supported()
        with torch.autocast(device, torch.bfloat16, enabled=native):
            pictures = self.recipe.normalise(batch["picture"])
            outputs = tuple(output.float() for output in network(pictures))
            taught = self.teacher and tuple(output.float() for output in self.teacher(pictures))
        figures = self.recipe.assess(outputs, batch)
        if taught:
            figures["imitation"] = self.recipe.imitation(outputs, taught, batch)
            figures["loss"] = figures["loss"] + figures["imitation"]
        return figures

    def progress(self) -> Progress:
        """The averaged weights' figures on augmented validation samples."""
        with torch.no_grad():
            figures = [self._assess(self.average.module.eval(), batch) for batch in self.held_out]
        return Progress(self.step, {key: sum(f[key].item() for f in figures) / len(figures) for key in figures[0]})

    def train(self, deadline: float = math.inf) -> Iterator[Progress]:
        """Train to the plan's last step, the `time.monotonic` deadline or a signal, reporting at each save."""
        steps = range(self.step, self.plan.steps if self.share_done < 1 else 0)
        batches = DataLoader(_Batches(self.recipe, self.plan), None, sampler=steps, num_workers=self.machine.workers)
        yield self.progress()
        saved = stepped = time.monotonic()
        with _stop_on_signal() as stop:
            for batch in batches:
                warm_up = min(1, max((self.step + 1) / min(200, self.plan.steps / 10), 10 * self.share_done))
                for group in self.optimiser.param_groups:
                    group["lr"] = self.plan.rate * warm_up * (1 + math.cos(math.pi * self.share_done)) / 2
                self.optimiser.zero_grad()
                self._assess(self.network, batch)["loss"].backward()
                if nn.utils.clip_grad_norm_(self.network.parameters(), 5.0).isfinite():
                    self.optimiser.step()
                    self.average.update_parameters(self.network)
                self.step += 1
                self.seconds, stepped = self.seconds + time.monotonic() - stepped, time.monotonic()
                last = self.share_done == 1 or time.monotonic() > deadline or stop.is_set()
                if last or time.monotonic() - saved > SAVE_EVERY_S:
                    self._save()
                    yield self.progress()
                    saved = time.monotonic()
                if last:
                    return


@contextmanager
def _stop_on_signal() -> Iterator[Event]:
    """Turn Ctrl-C and `kill` into a request to finish the step and save."""
    stop = Event()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
