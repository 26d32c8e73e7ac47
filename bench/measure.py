"""What the benchmarks share: timing whole processes side by side, and one form of result."""

from __future__ import annotations

import os
import random
import shutil
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GPUSCOPE_BUILD", ROOT / "build")).resolve()
TOOL = str(BUILD / "gpuscope")
HAS_GPU = shutil.which("nvidia-smi") is not None


def milliseconds(command: Sequence[str], status: int = 0) -> float:
    """From start to exit, with the output thrown away."""
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    program = shutil.which(command[0]) or command[0]
    start = time.perf_counter()
    _, outcome = os.waitpid(os.posix_spawn(program, list(command), os.environ, file_actions=quiet), 0)
    elapsed = time.perf_counter() - start
    if os.waitstatus_to_exitcode(outcome) != status:
        raise RuntimeError(f"{' '.join(command)} exited with {os.waitstatus_to_exitcode(outcome)}")
    return elapsed * 1e3


def in_turns(
    measure: Callable[[Sequence[str]], T], commands: Mapping[str, Sequence[str]], runs: int
) -> dict[str, list[T]]:
    """So that drift falls on all alike. The driver's speed depends on what ran just before, so the order changes."""
    results: dict[str, list[T]] = {name: [] for name in commands}
    for turn in range(runs):
        for name in random.Random(turn).sample(list(commands), len(commands)):
            results[name].append(measure(commands[name]))
    return results


def medians(commands: Mapping[str, Sequence[str]], runs: int = 15) -> dict[str, float]:
    """Milliseconds, after one round to warm up."""
    return {name: statistics.median(times[1:]) for name, times in in_turns(milliseconds, commands, runs + 1).items()}


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def faster(what: str, ours: float, peer_name: str, peer: float, times: float, unit: str = "ms") -> None:
    """A row for a target of the form "N times faster than the peer"."""
    outcome = f"{peer / ours:.2f} times faster; target {times:g}: {verdict(peer / ours >= times)}"
    print(f"{what}: {ours:.4g} {unit}; {peer_name}: {peer:.4g} {unit}; {outcome}", flush=True)


def within(what: str, ours: float, floor_name: str, floor: float, times: float, unit: str = "ms") -> None:
    """A row for a target of the form "at most N times the floor"."""
    outcome = f"{ours / floor:.2f} times as much; target {times:g}: {verdict(ours / floor <= times)}"
    print(f"{what}: {ours:.4g} {unit}; {floor_name}: {floor:.4g} {unit}; {outcome}", flush=True)


def under(what: str, ours: float, limit: float, unit: str) -> None:
    print(f"{what}: {ours:.4g} {unit}; target under {limit:g}: {verdict(ours < limit)}", flush=True)


def figure(what: str, value: float, unit: str) -> None:
    print(f"{what}: {value:.4g} {unit}", flush=True)


def skip(what: str, why: str = "no GPU") -> None:
    print(f"{what}: skipped, {why}", flush=True)
