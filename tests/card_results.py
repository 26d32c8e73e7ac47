"""Running `gpuscope test`, and finding things in its JSON."""

import contextlib
import json
import subprocess
from pathlib import Path

from harness import TOOL, document, save, shipped
from healthy.machines import MACHINES
from stage import eventually, staged

RECORDED = Path(__file__).parent / "card_test/recorded"
STATUS = {"pass": 0, "slow": 1, "fail": 1, "incomplete": 4}


def run(*arguments, verdict, sim="h100", **options):
    report = document("test", *arguments, sim=sim, **{"status": STATUS[verdict]} | options)
    assert report["verdict"] == verdict
    return report


def replayed(report):
    return document("test", "--replay=-", input=json.dumps(report), status=None)


def described(folder, name, readings=None):
    """The file of a shipped or a healthy machine, with these readings on every GPU."""
    machine = MACHINES[name] if name in MACHINES else shipped(name)
    return save(machine | {"gpus": [gpu | (readings or {}) for gpu in machine["gpus"]]}, folder / "machine.json")


@contextlib.contextmanager
def under_load(log, duration, *arguments):
    """A sustained test that has begun to launch kernels, and the environment of its machine."""
    with staged("h100") as variables:
        words = [TOOL, "test", "--only=sustained", "--duration", duration, "--json", *arguments]
        with subprocess.Popen(words, env=variables | {"GPUSCOPE_SIM_LOG": str(log)}, stdout=subprocess.PIPE) as process:
            try:
                eventually(lambda: log.exists() and "cuLaunchKernel" in log.read_text())
                yield process, variables
            finally:
                process.kill()


def result(report, test, gpu=0):
    return next(row for row in report["gpus"][gpu]["tests"] if row["id"] == test)


def figure(report, test, name, gpu=0):
    return next(row for row in result(report, test, gpu)["figures"] if row["name"] == name)


def verdicts(report, gpu=0):
    return {row["id"]: row["verdict"] for row in report["gpus"][gpu]["tests"]}


def verdicts_of_gpus(report):
    return [gpu["verdict"] for gpu in report["gpus"]]
