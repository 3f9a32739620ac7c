"""Time platewise and its peers in one run: speed.py [IMAGE...]. The default is every third OpenALPR photo."""

import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import testsets
from measuring import milliseconds, warn_if_busy

import platewise
from platewise.media.images import load
from platewise.vision.cascade import Cascade
from platewise.vision.corners import CornerFinder
from platewise.vision.reader import Reader

PEERS = {"agentclpr": ("agentclpr==1.1.0", "onnxruntime"), "fast-alpr": ("fast-alpr[onnx]==0.4.0",)}
AGENTCLPR_TO_FAST_ALPR = 3.7
"""Measured once, on the default images, where both could run."""
ROUNDS = 3


class Peer:
    """A peer in a process and an environment of its own."""

    def __init__(self, name: str) -> None:
        home = testsets.WORK / name
        python, self.log = home / "bin" / "python", home / "log.txt"
        subprocess.run(["uv", "venv", "-q", "--allow-existing", "--python", sys.executable, home], check=True)
        subprocess.run(["uv", "pip", "install", "-q", "--python", python, *PEERS[name]], check=True)
        with self.log.open("w") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self.process = subprocess.Popen([python, testsets.HERE / "peer.py", name], text=True, bufsize=1, **pipes)
        self.ready = self.process.stdout.readline() == "ready\n"

    def __call__(self, image: Path) -> float:
        print(image, file=self.process.stdin)
        return float(self.process.stdout.readline())


def beside_peers(images: list[Path]) -> None:
    recognizer = platewise.Recognizer()
    systems: dict[str, Callable[[Path], float]] = {"platewise": lambda image: recognizer.read(image).elapsed_ms}
    for name in PEERS:
        if (peer := Peer(name)).ready:
            systems[name] = peer
        else:
            print(f"{name} could not start: {peer.log.read_text().strip().splitlines()[-1]}")
    # Rounds take turns, so that a slow spell of the machine falls on every system.
    rounds = [{name: [system(image) for image in images] for name, system in systems.items()} for _ in range(ROUNDS)]
    times = {name: np.median([each[name] for each in rounds], 0) for name in systems}
    ours = np.median(times["platewise"])
    print(f"\n{len(images)} images, one thread, decoding excluded")
    for name, each in times.items():
        median = np.nanmedian(each)
        print(f"  {name:10} median {median:6.1f} ms, mean {np.nanmean(each):6.1f} ms, {median / ours:4.1f} times ours")
    if "fast-alpr" not in times and "agentclpr" in times:
        derived = np.nanmedian(times["agentclpr"]) / AGENTCLPR_TO_FAST_ALPR / ours
        print(f"  fast-alpr  {derived:.1f} times ours, derived from agentclpr and not measured")


def by_stage(images: list[Path]) -> None:
    spent: Counter[str] = Counter()

    def timed(stage: str, owner: type, method: str) -> Any:
        original = getattr(owner, method)

        def wrapper(*arguments: Any) -> Any:
            began = time.perf_counter()
            result = original(*arguments)
            spent[stage] += milliseconds(began)
            return result

        return patch.object(owner, method, wrapper)

    recognizer = platewise.Recognizer()
    with (
        timed("survey", Cascade, "_survey"),
        timed("locate", Cascade, "locate"),
        timed("corners", CornerFinder, "find"),
        timed("reader", Reader, "read"),
    ):
        for image in images:
            began = time.perf_counter()
            frame = load(image)
            spent["decode"] += milliseconds(began)
            spent["all"] += recognizer.read(frame).elapsed_ms
    spent["looks"] = spent["locate"] - spent["survey"] - spent["corners"]
    spent["other"] = spent["all"] - spent["locate"] - spent["reader"]
    stages = ("decode", "survey", "looks", "corners", "reader", "other")
    print("\nMean ms by stage:", ", ".join(f"{stage} {spent[stage] / len(images):.2f}" for stage in stages))


if __name__ == "__main__":
    warn_if_busy()
    chosen = [Path(name) for name in sys.argv[1:]] or [
        photo.image for part in testsets.OPENALPR for photo in testsets.photos(part)[::3]
    ]
    beside_peers(chosen)
    by_stage(chosen)
