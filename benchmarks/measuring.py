"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

COMMAND = Path(sys.executable).with_name("platewise")
# A child's peak memory starts at its parent's size, so a bare interpreter stands between.
LAUNCHER = """
import os, sys, time
began = time.perf_counter()
usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(time.perf_counter() - began, usage[2].ru_utime + usage[2].ru_stime, usage[2].ru_maxrss, usage[1])
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    lines: list[str]


def run(*arguments: object, program: object = COMMAND, status: int = 0) -> Cost:
    """Run the command, on Linux, and say what it cost and printed. The memory is that of its largest process."""
    launch = [sys.executable, "-S", "-c", LAUNCHER, str(program), *map(str, arguments)]
    *lines, last = subprocess.run(launch, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    seconds, cpu_seconds, kibibytes, ended = map(float, last.split())
    if os.waitstatus_to_exitcode(int(ended)) != status:
        raise SystemExit(f"failed: {program} {' '.join(map(str, arguments))}")
    return Cost(seconds, cpu_seconds, kibibytes * 1024 / 1e6, lines)


def warn_if_busy() -> None:
    if os.getloadavg()[0] > 0.8:
        print(f"The machine is busy (load {os.getloadavg()[0]:.1f}): times will be too long.", file=sys.stderr)


def milliseconds(since: float) -> float:
    return (time.perf_counter() - since) * 1000
