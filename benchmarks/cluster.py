"""A real Ray cluster of two nodes, on loopback."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

NODES = ("127.0.0.2", "127.0.0.3")
"""Ray would replace 127.0.0.1 with the address that faces the network."""
ISOLATED = ("sh", "-c", "exec unshare --net sh -c 'ip link set lo up && echo ready && read _'")
RAY = Path(sys.executable).with_name("ray")


@dataclass(frozen=True)
class Cluster:
    address: str
    environment: dict[str, str]
    enter: list[str]
    """Goes before a client's command."""


@contextmanager
def two_nodes() -> Iterator[Cluster]:
    """Each node has one core. Ray listens on every interface, so they get a network of their own: Linux only."""
    port = 6379
    with ExitStack() as stack:
        network = subprocess.Popen(ISOLATED, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not stack.enter_context(network).stdout.readline():
            raise PermissionError("needs root, unshare and ip, to make a network namespace")
        enter = ["nsenter", f"--target={network.pid}", "--net"]
        # Short, because Ray keeps sockets in it.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True)))
        # Without this file the head asks cloud metadata addresses where it runs, even with usage statistics off.
        (home / "ray_bootstrap_config.yaml").write_text("{}\n")
        environment = os.environ | {
            "PYTHONUNBUFFERED": "1",
            "HOME": str(home),
            "RAY_TMPDIR": str(home),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": os.urandom(32).hex(),
        }
        head = ("--head", f"--port={port}", "--include-dashboard=false", "--disable-usage-stats")
        for number, role in enumerate((head, (f"--address={NODES[0]}:{port}",))):
            command = [*enter, RAY, "start", "--block", *role, "--num-cpus=1", "--object-store-memory=200000000"]
            command += [f"--node-ip-address={NODES[number]}", "--dashboard-agent-listen-port=0"]
            command += [f"--min-worker-port={21000 + 500 * number}", f"--max-worker-port={21499 + 500 * number}"]
            log = home / f"node{number}.log"
            with log.open("w") as output:
                node = subprocess.Popen(command, env=environment, stdout=output, stderr=output, process_group=0)
            stack.callback(_end, node)
            while "runtime started" not in log.read_text():
                if node.poll() is not None:
                    raise RuntimeError(log.read_text())
                time.sleep(0.1)
        yield Cluster(f"{NODES[0]}:{port}", environment, enter)


def _end(node: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(node.pid, signal.SIGKILL)
    node.wait()
