"""What owners add to list and run to a command, pick beside nvisel, and top's CPU time beside nvitop's.

Both peers come with the package nvitop.
With $OUT set, it leaves there top.ansi: top under load, which scripts/screenshot turns into a picture.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import importlib.util
import os
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from measure import BUILD, HAS_GPU, TOOL, faster, medians, skip, under

NVISEL = [sys.executable, "-c", "import sys; from nvitop.select import main; sys.exit(main())"]
NVITOP = [sys.executable, "-m", "nvitop", "--monitor", "--interval", "1"]
SECONDS_TO_START = 3
SECONDS_MEASURED = 10


class OnTerminal:
    """A program on a pseudo-terminal of 120 by 36."""

    def __init__(self, command: Sequence[str]) -> None:
        self.terminal, inner = os.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 36, 120, 0, 0))
        variables = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "LINES", "COLUMNS")}
        variables |= {"TERM": "screen-256color", "LC_ALL": "C.UTF-8"}
        self.process = subprocess.Popen(command, stdin=inner, stdout=inner, stderr=inner, env=variables)
        self.output = b""
        os.close(inner)

    def fileno(self) -> int:
        return self.terminal

    def read(self) -> None:
        try:
            self.output += os.read(self.terminal, 1 << 16)
        except OSError as error:
            raise RuntimeError(f"{self.process.args!r} ended: {self.output[-600:]!r}") from error

    def cpu_seconds(self) -> float:
        """Of all its threads, past and present, and of the child in which top samples."""
        children = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True, check=False).stdout
        seconds = 0.0
        for pid in (self.process.pid, *map(int, children.split())):
            clock = ctypes.c_int()
            if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0:
                seconds += time.clock_gettime(clock.value)
        return seconds

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


def let_run(programs: Sequence[OnTerminal], seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        for program in select.select(programs, [], [], left)[0]:
            program.read()


@contextlib.contextmanager
def under_load() -> Iterator[None]:
    if not importlib.util.find_spec("torch"):
        print("PyTorch is not installed, so the GPU stays idle")
        yield
        return
    command = [TOOL, "run", "--wait=5s", "--", Path(sys.executable).name, "matmuls.py"]
    # By its bare name, which is what the picture then shows.
    env = os.environ | {"PATH": str(Path(sys.executable).parent)}
    with subprocess.Popen(command, cwd=Path(__file__).parent, env=env, stdout=subprocess.PIPE) as load:
        try:
            if not (load.stdout and load.stdout.readline()):
                raise RuntimeError("the load did not start")
            yield
        finally:
            load.kill()


def measure_top(with_peer: bool) -> None:
    folder = os.environ.get("OUT")
    commands = {"top": [TOOL, "top"]}
    commands |= {"nvitop": NVITOP} if with_peer else {}
    commands |= {"picture": [TOOL, "top", "--interval", "110ms"]} if folder else {}
    with under_load(), contextlib.ExitStack() as stack:
        shown = {name: stack.enter_context(contextlib.closing(OnTerminal(words))) for name, words in commands.items()}
        let_run(list(shown.values()), SECONDS_TO_START)
        before = {name: program.cpu_seconds() for name, program in shown.items()}
        let_run(list(shown.values()), SECONDS_MEASURED)
        whole = {name: program.cpu_seconds() * 1e3 for name, program in shown.items()}
    cost = {name: (whole[name] - start * 1e3) / SECONDS_MEASURED for name, start in before.items()}
    if folder:
        Path(folder, "top.ansi").write_bytes(shown["picture"].output)
    if with_peer:
        lifetime = SECONDS_TO_START + SECONDS_MEASURED
        faster(f"top, CPU time in its first {lifetime} s", whole["top"], "nvitop", whole["nvitop"], 5)
        faster("top, CPU time a second once started", cost["top"], "nvitop", cost["nvitop"], 4)


def measure_owners(what: str, prefix: Sequence[str]) -> None:
    """The median of 31 fresh processes."""
    script = 'for run in $(seq 31); do "$0" || exit; done'
    times = subprocess.check_output([*prefix, "sh", "-c", script, str(BUILD / "bench/owners")]).split()
    under(f"owners, added to list, {what}", statistics.median(map(float, times)) / 1e3, 1, "ms")


def main() -> None:
    measure_owners("7 processes in jobs and pods on 8 simulated GPUs", [TOOL, "sim", "h100x8-busy", "--"])
    if not HAS_GPU:
        return skip("run, pick and top")
    subprocess.run([TOOL, "pick", "--wait=5s"], check=True, stdout=subprocess.DEVNULL)  # Until earlier load has faded.
    measure_owners("this machine", [])
    times = medians({"run": [TOOL, "run", "--", "true"], "true": ["true"]})
    under("run, added to a command", times["run"] - times["true"], 27, "ms")
    with_peer = importlib.util.find_spec("nvitop") is not None
    if with_peer:
        times = medians({"pick": [TOOL, "pick"], "nvisel": [*NVISEL, "-n", "1"]}, runs=5)
        faster("pick", times["pick"], "nvisel", times["nvisel"], 5)
    else:
        skip("pick and top beside their peers", "nvitop is not installed")
    measure_top(with_peer)
