"""Every recipe of the default engine in order, within a time budget, and the model folder that comes of them."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from platewise.media.files import write_whole
from platewise.training import pruning
from platewise.training.checkpoints import average, save_checkpoint
from platewise.training.data import Data
from platewise.training.loop import RECIPES, Machine, Plan, Progress, Run
from platewise.vision.models import SHIPPED, ModelFolder, checkpoint_in
from platewise.vision.networks import load_checkpoint

RATE_FROM_SCRATCH = 1.5e-3
BUDGETS = {"detector": 3600}
"""The most that a network may cost, in multiplications for a pixel. The whole MobileNet takes 6,000."""
BATCHES = {"cpu": 1, "cuda": 4}
"""A GPU takes longer to start a small step than to make it."""


@dataclass(frozen=True)
class Stage:
    network: str
    name: str
    share: float
    """Of the time budget."""
    rate: float
    kept: float = 1.0
    """The weights are then averaged with those that the programme started from, with this share of the new ones.

    A run at a high rate forgets some of what a longer one taught its start, and the average wins that back.
    It also weakens what was new, which a short run at a low rate restores.
    """
    only: str = ""
    """Train only the layers whose names start with this."""
    prunes: bool = False
    """The network is first pruned to its budget. From then on it also learns from its wider self."""


STAGES = (
    Stage("reader", "learn", 0.39, 4e-4, kept=0.6),
    Stage("reader", "settle", 0.34, 2e-4),
    Stage("reader", "printing", 0.01, 3e-3, only="printing"),
    Stage("detector", "learn", 0.165, 3e-4, kept=0.7),
    Stage("detector", "settle", 0.065, 1e-4),
    Stage("corners", "learn", 0.03, 2e-4, kept=0.5),
)
PRUNING = (
    Stage("detector", "prune", 0.5, 8e-4, prunes=True),
    Stage("detector", "recover", 0.4, 5e-4),
    Stage("detector", "kinds", 0.1, 1e-3, only="kind"),
)
"""For a detector over its budget. The shares are of its own time."""


def train_all(
    networks: Sequence[str], training: Data, validation: Data, run: Path, start: Path | None, minutes: float,
    machine: Machine, report: Callable[[Stage, Progress], None],
) -> bool:  # fmt: skip
    """Train `networks` from the model folder `start`, or from public weights alone, and say whether all finished.

    Each stage keeps its state in a folder of `run`, so the same call goes on where an earlier one stopped.
    The finished checkpoints lie in `run` itself.
    """
    stages = [stage for stage in STAGES if stage.network in networks]
    for network in dict.fromkeys(stage.network for stage in stages):
        origin = latest = ModelFolder(start).checkpoint(network) if start else None
        teacher = ""
        for seed, stage in enumerate(_stages_of(network, origin)):
            folder, seconds = run / f"{network}-{stage.name}", minutes * 60 * stage.share / sum(s.share for s in stages)
            if latest and stage.prunes:
                teacher, latest = _pruned(network, latest, training, folder)
            named = "shipped" if latest == origin and start == SHIPPED else str(latest or "scratch")
            taught = "" if stage.only else teacher
            plan = Plan(sys.maxsize, named, stage.rate, seed, stage.only, taught, seconds, BATCHES[machine.device])
            training_run = Run(network, training, validation, folder, plan, machine)
            for progress in training_run.train():
                report(stage, progress)
            if training_run.share_done < 1:
                return False
            latest = training_run.checkpoint
            if origin and stage.kept < 1:
                if not (averaged := folder / "averaged.safetensors").exists():
                    average(RECIPES[network].network(), latest, origin, stage.kept, averaged)
                latest = averaged
        assert latest
        write_whole(checkpoint_in(run, network), latest.read_bytes())
    return True


def _stages_of(network: str, origin: Path | None) -> list[Stage]:
    own = [stage for stage in STAGES if stage.network == network]
    share = sum(stage.share for stage in own)
    # With nothing to forget, one run at a high rate does best.
    learn = Stage(network, "learn", share, RATE_FROM_SCRATCH)
    if network not in BUDGETS:
        return own if origin else [learn]
    if not origin:
        return [replace(learn, share=share * 2 / 3), *(replace(s, share=s.share * share / 3) for s in PRUNING)]
    load_checkpoint(start := RECIPES[network].network(), origin)
    return own if pruning.cost_of(start) <= BUDGETS[network] else [replace(s, share=s.share * share) for s in PRUNING]


def _pruned(network: str, wide: Path, data: Data, folder: Path) -> tuple[str, Path]:
    """The teacher and the start of a stage that prunes, both kept in its folder."""
    teacher, narrow = folder / "wide.safetensors", folder / "narrow.safetensors"
    if not narrow.exists():
        write_whole(teacher, wide.read_bytes())
        load_checkpoint(module := RECIPES[network].network(), wide)
        pruning.prune(module, RECIPES[network](data), BUDGETS[network])
        save_checkpoint(module, narrow)
    return str(teacher), narrow
