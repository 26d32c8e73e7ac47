"""What `serve` costs. To run one part alone: python3 bench/serving.py [played|real]"""

from __future__ import annotations

import contextlib
import ctypes
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import HAS_GPU, TOOL, figure, skip, under

SCRAPERS = 50
SCRAPES = 100_000
SECONDS_SAMPLED = 6
ACTIVITY = "activity.graphics,activity.sm,activity.occupancy,activity.tensor,activity.dram,pcie.tx,pcie.rx"


def children(pid: int) -> list[int]:
    """Not every kernel has /proc/PID/task/PID/children."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(path.parent.name))
    return found


@dataclass
class Server:
    url: str
    pid: int

    def scrape(self) -> str:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url) as response:
            return str(response.read().decode())

    def processes(self) -> list[int]:
        return [self.pid, *children(self.pid)]

    def resident_mib(self) -> float:
        """Pages that the server and its sampling process share count twice."""
        statuses = "".join(Path(f"/proc/{pid}/status").read_text() for pid in self.processes())
        return sum(map(int, re.findall(r"VmRSS:\s*(\d+)", statuses))) / 1024

    def descriptors(self) -> int:
        return sum(len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in self.processes())

    def cpu_seconds(self) -> float:
        """Of threads that have ended too, and finer than the ticks of /proc."""
        total = 0.0
        for pid in self.processes():
            clock = ctypes.c_int()
            if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
                raise RuntimeError(f"process {pid} has no CPU clock")
            total += time.clock_gettime(clock.value)
        return total


@contextlib.contextmanager
def serving(*arguments: str, played: str | None = None, tool: str = TOOL) -> Iterator[Server]:
    prefix = [TOOL, "sim", played, "--"] if played else []
    command = [*prefix, tool, "serve", "--listen", "127.0.0.1:0", "--interval", "1s", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            server = Server(process.stderr.readline().split()[-1], children(process.pid)[0] if played else process.pid)
            deadline = time.monotonic() + 10
            while "gpuscope_driver_up 1" not in server.scrape():
                if time.monotonic() > deadline:
                    raise RuntimeError("the server got no sample")
                time.sleep(0.05)
            time.sleep(1.5)  # Rates need two samples.
            yield server
        finally:
            process.terminate()


def percentiles(server: Server, scrapes: int) -> list[float]:
    """Milliseconds, as ApacheBench sees them over connections that are kept alive like Prometheus's."""
    with tempfile.NamedTemporaryFile("r") as table:
        command = ["ab", "-q", "-k", "-l", "-c", str(SCRAPERS), "-n", str(scrapes), "-e", table.name, server.url]
        report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        if "Non-2xx" in report or not re.search(r"Failed requests:\s+0\n", report):
            raise RuntimeError(report)
        return [float(line.split(",")[1]) for line in table.readlines()[1:]]


def report_size(what: str, page: str) -> None:
    gpus = page.count("\ngpuscope_gpu_healthy{")
    series = [line for line in page.splitlines() if 'gpu="' in line]
    figure(f"{what}, series a GPU", len(series) / gpus, "series")
    figure(f"{what}, size of a scrape", len(page) / gpus / 1000, "kB a GPU")


def played() -> None:
    for names in "gpuscope", "dcgm", "dcgm-4.9":
        with serving("--names", names, played="h100x8") as server:
            report_size(f"8 simulated GPUs, {names} names", server.scrape())
    with serving("--no-redact", played="h100x8-busy") as server:
        report_size("8 simulated GPUs with jobs and pods, gpuscope names", server.scrape())
        figure("sampling those once a second", percent_of_a_core(server), "% of a core")
    if not shutil.which("ab"):
        return skip("50 scrapers", "ApacheBench (ab) is not installed")
    with serving(played="h100x8") as server:
        percentiles(server, 5_000)
        time.sleep(0.2)
        memory, descriptors = server.resident_mib(), server.descriptors()
        times = percentiles(server, SCRAPES)
        time.sleep(0.2)
        what = f"8 simulated GPUs, {SCRAPERS} scrapers, {SCRAPES:,} scrapes"
        figure(f"{what}, median", times[50], "ms")
        under(f"{what}, 99th percentile", times[99], 10, "ms")
        under(f"{what}, resident memory of both processes", server.resident_mib(), 20, "MiB")
        under(f"{what}, growth of that memory", server.resident_mib() - memory, 0.5, "MiB")
        under(f"{what}, growth in descriptors", server.descriptors() - descriptors, 1, "descriptors")


def percent_of_a_core(server: Server) -> float:
    before = server.cpu_seconds()
    time.sleep(SECONDS_SAMPLED)
    return 100 * (server.cpu_seconds() - before) / SECONDS_SAMPLED


def real() -> None:
    if not HAS_GPU:
        return skip("sampling a real GPU once a second")
    with serving() as server:
        under("sampling a real GPU once a second", percent_of_a_core(server), 0.6, "% of a core")
        figure("resident memory of both processes, with the real NVML", server.resident_mib(), "MiB")
        report_size("a real GPU", server.scrape())
    for what, fields in {"energy": "energy", "energy, activity and PCIe traffic": f"energy,{ACTIVITY}"}.items():
        with serving("--without", fields) as server:
            figure(f"sampling once a second without {what}", percent_of_a_core(server), "% of a core")


def main() -> None:
    played()
    real()


if __name__ == "__main__":
    {"played": played, "real": real, "": main}["".join(sys.argv[1:])]()
