"""`test --replay` over 1,250 reports of eight GPUs, beside `doctor` over as many snapshots; the growth of `serve`.

Times are processor time, which other work on the machine changes less than it does the clock's."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fleet import HOSTS, write_fleet
from measure import ROOT, TOOL, figure, in_turns, under, within


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    output_bytes: int


def cost_of(command: Sequence[str]) -> Cost:
    with tempfile.TemporaryFile() as output:
        to_file = [(os.POSIX_SPAWN_DUP2, output.fileno(), 1)]
        _, status, usage = os.wait4(os.posix_spawn(command[0], list(command), os.environ, file_actions=to_file), 0)
        if status != 0:
            raise RuntimeError(f"{' '.join(command)} exited with {os.waitstatus_to_exitcode(status)}")
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, os.fstat(output.fileno()).st_size)


def median_costs(commands: Mapping[str, Sequence[str]], runs: int) -> dict[str, Cost]:
    return {name: statistics.median_low(costs) for name, costs in in_turns(cost_of, commands, runs).items()}


def written_by(command: str, path: Path) -> str:
    subprocess.run([TOOL, "sim", "h100x8", "--", TOOL, command, "-o", path], check=True, stdout=subprocess.DEVNULL)
    return path.read_text()


def write_large_machine(path: Path, gpus: int) -> str:
    machine = json.loads((ROOT / "machines/h100.json").read_text())
    model = {key: value for key, value in machine["gpus"][0].items() if key not in ("peers", "links")}
    machine["gpus"] = [
        model
        | {"index": index, "count": gpus, "uuid": f"GPU-{index:08x}-0000-0000-0000-000000000000"}
        | {"pci.bus_id": f"{index // 128:08X}:{index % 128 + 1:02X}:00.0"}
        for index in range(gpus)
    ]
    path.write_text(json.dumps(machine))
    return str(path)


def measure_replay(scratch: Path, snapshot: str) -> None:
    report = written_by("test", scratch / "report.json")
    replay = [TOOL, "test", "--html", str(scratch / "fleet.html"), "--replay"]
    costs = median_costs(
        {
            "whole": [*replay, write_fleet(scratch / "reports", report, HOSTS)],
            "tenth": [*replay, write_fleet(scratch / "tenth", report, HOSTS // 10)],
            "doctor": [TOOL, "doctor", "--from", write_fleet(scratch / "snapshots", snapshot, HOSTS)],
        },
        runs=3,
    )
    figure("1,250 reports on disk", len(report) * HOSTS / 2**20, "MiB")
    under("peak memory of test --replay", costs["whole"].mebibytes, 256, "MiB")
    for name, words, times in ("doctor", "doctor of 1,250 snapshots", 2), ("tenth", "of 125", 12):
        within("test --replay of 1,250 reports", costs["whole"].seconds, words, costs[name].seconds, times, "s")


def measure_serve(what: str, small: str, large: str) -> None:
    costs = median_costs({source: [TOOL, "serve", "--once", "--from", source] for source in (small, large)}, runs=7)
    figure(f"serve --once of {what}", costs[large].seconds, "s")
    figure("  growth of its time from a tenth of that", costs[large].seconds / costs[small].seconds, "times")
    figure("  growth of its output", costs[large].output_bytes / costs[small].output_bytes, "times")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        snapshot = written_by("snapshot", scratch / "snapshot.json")
        measure_replay(scratch, snapshot)
        measure_serve("130 hosts", *(write_fleet(scratch / f"{hosts}", snapshot, hosts) for hosts in (13, 130)))
        machines = (write_large_machine(scratch / f"{gpus}.json", gpus) for gpus in (102, 1024))
        measure_serve("one machine of 1,024 GPUs", *machines)
