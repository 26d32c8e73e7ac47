"""Every driver call that a command makes fails in turn. None may crash, hang or change a value into another."""

import json

import pytest

from harness import DATA, driver_calls, gpuscope, save, shipped
from stage import staged, strike

pytestmark = pytest.mark.unsanitized  # It starts some 700 processes.
IMAGE = DATA / "h100/images/cuda13.0-sass90.fatbin"
READERS = ["list --json", "info --json", "ps --json", "topo --json", "snapshot", "query name,sm.count,pcie.tx --json"]
OTHERS = [
    "list",
    "info",
    "topo",
    "doctor",
    "diff live h100",
    f"check {IMAGE} --require cc>=8.0 --launch",
    "arch",
    "plan occupancy --threads 256 --registers 32 --shared 0",
    "plan fft --width 640 --height 480 --tile 32 --max-shift 4",
    "pick",
    "run -- true",
    "watch power.draw,energy --count 1",
    "watch power.draw -- true",
    "serve --once",
    "export slurm-gres",
    "export k8s-labels",
    "compat nvidia-smi -L",
    "compat nvidia-smi --query-compute-apps=pid,used_memory",
    "compat cudaComputeCapabilities -v",
]
# These may correctly differ from one run to the next, or once a call has failed. tests/health checks health.
MAY_DIFFER = {"state", "health", "health.findings", "timestamp", "taken_at", "unavailable", "installation"}


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """One of everything: NVLinks, fans, processes, MIG, and cards that differ."""
    gpus = [shipped("h100x8")["gpus"][0], shipped("desktop")["gpus"][1], shipped("a100-mig")["gpus"][0]]
    gpus.sort(key=lambda gpu: gpu["pci.bus_id"])
    for index, gpu in enumerate(gpus):
        gpu |= {"index": index, "minor_number": index, "driver_version": "580.95.05", "activity.sm": None}
        gpu["peers"] = [
            {"pci.bus_id": other["pci.bus_id"], "path": "sys", "access": False} for other in gpus if other is not gpu
        ]
    return save({"schema": 1, "gpus": gpus}, tmp_path_factory.mktemp("machine") / "everything.json")


def changed_values(failing, healthy, path=""):
    """Where a run with a failing call has a value that the healthy run does not."""
    if failing == healthy:
        return []
    if isinstance(failing, dict) and isinstance(healthy, dict):
        keys = set(failing) - MAY_DIFFER
        return [found for key in keys for found in changed_values(failing[key], healthy.get(key), f"{path}/{key}")]
    if isinstance(failing, list) and isinstance(healthy, list):  # Items may drop out, but not change.
        nearest = (
            min((changed_values(item, other, path) for other in healthy or [None]), key=len)
            for item in failing
            if item not in healthy
        )
        return [found for changes in nearest for found in changes]
    return [] if failing is None else [f"{path}: {failing!r}, not {healthy!r}"]


def runs_with_each_call_failing(command, machine, tmp_path):
    calls = set(driver_calls(tmp_path / "calls", *command.split(), sim=machine, status=None))
    assert calls
    with staged(machine) as variables:
        for call in sorted(calls):
            strike(variables, f"fail={call}")
            result = gpuscope(*command.split(), env=variables, status=None, timeout=30)
            assert result.returncode in (0, 1, 2, 3, 4, 15, 125, 255), f"{call}: {result}"
            assert result.returncode == 0 or result.stdout + result.stderr, f"{call}: it failed in silence"
            yield call, result


@pytest.mark.parametrize("command", READERS)
def test_no_value_is_made_up(command, machine, tmp_path):
    healthy = json.loads(gpuscope(*command.split(), sim=machine).stdout)
    changes = {
        call: changed_values(json.loads(result.stdout), healthy)
        for call, result in runs_with_each_call_failing(command, machine, tmp_path)
        if result.stdout
    }
    assert not (made_up := [f"{call}: {found[:4]}" for call, found in changes.items() if found]), "\n".join(made_up)


@pytest.mark.parametrize("command", OTHERS)
def test_no_command_crashes_or_hangs(command, machine, tmp_path):
    assert list(runs_with_each_call_failing(command, machine, tmp_path))


def test_a_made_up_value_would_be_noticed():
    assert changed_values({"gpus": [{"power.draw": 0}]}, {"gpus": [{"power.draw": 70}]})
    assert not changed_values({"gpus": [{"power.draw": None}]}, {"gpus": [{"power.draw": 70}]})
