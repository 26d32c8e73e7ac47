"""A simulated machine that several processes share, and whose faults can change while they run."""

import contextlib
import json
import re
import subprocess
import sys
import time
from pathlib import Path

from harness import environment, gpuscope, sim_prefix

HOLD_THE_STAGE = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"


def fault_names():
    listing = gpuscope("sim", "--list").stdout
    return re.findall(r"^\S+", listing[listing.index("no-gpu") :], re.MULTILINE)


@contextlib.contextmanager
def staged(machine, faults=()):
    """The environment in which programs see the machine."""
    words = [*sim_prefix(machine, faults), sys.executable, "-c", HOLD_THE_STAGE]
    with subprocess.Popen(words, env=environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as stage:
        yield json.loads(stage.stdout.readline())


def strike(variables, fault):
    folder = Path(variables["GPUSCOPE_SIM"])
    (folder / "next").write_text(fault)
    (folder / "next").replace(folder / "faults")


def eventually(condition, seconds=30, pause=0.05, describe=lambda: ""):
    """Waits until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"it never happened\n{describe()}"
        time.sleep(pause)
    return outcome
