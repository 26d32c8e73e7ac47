"""Faults of the whole machine, and faults of the server's own access, which are none of the machine's."""

import json
from pathlib import Path

import pytest

from exporter import HEALTHY, node_labels, once, serving
from harness import driver_calls, execute, gpuscope, in_sysroot, save, shipped
from stage import eventually

POD = "mkdir -p etc && echo '# Kubernetes-managed hosts file.' > etc/hosts"
# A device cgroup makes access(2) fail with EPERM, even for root.
CGROUP = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
int access(const char* path, int mode) {
  if (strstr(path, "/dev/nvidia") && faccessat(AT_FDCWD, DENIED, F_OK, 0) == 0) return errno = EPERM, -1;
  return faccessat(AT_FDCWD, path, mode, 0);
}
"""


def finding_ids(page):
    return [row["id"] for row in page.labels("gpuscope_finding")]


def health_label(path):
    return path.exists() and node_labels(path.read_text())["nvidia.com/gpuscope.health"]


@pytest.mark.parametrize(
    ("fault", "finding"),
    [("uvm-stale", "uvm-missing"), ("stub-library",) * 2, ("compat-library",) * 2, ("crash=cuInit", "driver-crashed")],
)
def test_a_fault_that_only_cuda_shows_is_found_by_default(fault, finding):
    for selection in [], ["--gpu=1"]:
        page = once(*selection, sim="h100x8", faults=[fault])
        assert (finding_ids(page), set(page.values("gpuscope_gpu_free"))) == ([finding], {0})
    with serving(sim="h100x8", faults=[fault]) as server:
        server.wait_for(HEALTHY, [0] * 8)
        assert "libcuda" not in Path(f"/proc/{server.pid}/maps").read_text()


def test_the_probe_can_be_turned_off():
    assert once("--probe-cuda=0", sim="h100", faults=["uvm-stale"]).values(HEALTHY) == [1]


@pytest.mark.parametrize(
    "setup",
    [f"rm dev/nvidia-uvm usr/bin/nvidia-modprobe && {POD}", "rm dev/nvidia-uvm"],
    ids=["a pod that was given NVML alone", "a service that cannot make the node"],
)
def test_cuda_that_fails_only_for_the_server_is_no_fault(setup):
    page = once(before=in_sysroot(setup), sim="h100", faults=["uvm-stale"])
    assert (finding_ids(page), page.values(HEALTHY)) == ([], [1])


def test_cuda_that_is_shown_no_gpu_is_no_fault():
    assert once(sim="h100", env={"CUDA_VISIBLE_DEVICES": ""}).values(HEALTHY) == [1]


def test_cuda_is_not_started_on_a_host_of_vgpus_or_a_sleeping_gpu(tmp_path):
    machine = shipped("h100")
    machine["gpus"][0]["virtualization_mode"] = "host_vgpu"
    log, command = tmp_path / "calls", ["serve", "--once", "--no-wake"]
    assert "cuInit" in driver_calls(log, *command, sim="h100")
    assert "cuInit" not in driver_calls(log, *command, sim=save(machine, tmp_path / "host.json"))
    assert "cuInit" not in driver_calls(log, *command, sim="h100", faults=["asleep"])


@pytest.mark.parametrize(
    ("arguments", "faults", "gpus"), [(["--expect-gpus=9"], [], 8), ([], ["gpu-missing:3"], 7)], ids=["expected", "bus"]
)
def test_a_missing_gpu_shows_everywhere_and_fails_no_other(arguments, faults, gpus, tmp_path):
    with serving(*arguments, "--node-labels", tmp_path / "labels", sim="h100x8", faults=faults) as server:
        page = server.metrics()
        assert page.labels("gpuscope_finding") == [{"id": "gpu-missing", "severity": "error"}]
        assert page.values(HEALTHY) == page.values("gpuscope_gpu_free") == [1] * gpus
        assert server.get("/healthz")[1].startswith(("error gpu-missing: expected 9", "error gpu-missing: the card"))
        assert json.loads(server.get("/page.json")[1])["hosts"][0]["findings"][0]["id"] == "gpu-missing"
        assert eventually(lambda: health_label(tmp_path / "labels")) == "failed"


@pytest.mark.parametrize(("given", "label"), [("all", "failed"), ("0,2", "ok")])
def test_a_pod_that_was_given_every_gpu_misses_a_card_with_no_node(given, label, tmp_path):
    options = {"sim": "desktop", "faults": ["withheld:1"], "env": {"NVIDIA_VISIBLE_DEVICES": given}}
    with serving("--node-labels", tmp_path / "labels", **options):
        assert eventually(lambda: health_label(tmp_path / "labels")) == label


def test_the_expected_number_of_gpus_is_no_finding_and_is_of_the_whole_machine():
    assert finding_ids(once("--expect-gpus=8", sim="h100x8")) == []
    assert "--gpu" in gpuscope("serve", "--once", "--expect-gpus=8", "--gpu=0", sim="h100x8", status=2).stderr


def test_a_driver_that_hangs_is_one_finding_and_comes_back():
    with serving(sim="h100x8") as server:
        server.set_faults("hang")
        page = server.wait_for("gpuscope_driver_up", [0])
        assert page.labels("gpuscope_finding") == [{"id": "driver-hung", "severity": "error"}]
        server.set_faults("")
        server.wait_for(HEALTHY, [1] * 8)


def test_a_driver_that_is_still_starting_condemns_nothing(tmp_path):
    labels = tmp_path / "labels"
    with serving("--node-labels", labels, sim="h100", faults=["hang=nvmlInit_v2"], driver_up=0) as server:
        assert (finding_ids(server.metrics()), health_label(labels), server.get("/livez")[0]) == ([], False, 200)
        server.set_faults("")
        assert eventually(lambda: health_label(labels)) == "ok"


@pytest.mark.unsanitized
@pytest.mark.parametrize("fault", ["gpu-unknown-error", "fail"])
def test_a_pod_that_loses_its_devices_is_unknown_and_asks_for_a_restart(fault, tmp_path):
    denied, labels, shim = tmp_path / "denied", tmp_path / "labels", tmp_path / "cgroup.so"
    execute("cc", "-shared", "-fPIC", f'-DDENIED="{denied}"', "-o", shim, "-xc", "-", input=CGROUP)
    with serving("--node-labels", labels, sim="h100x8", env={"LD_PRELOAD": shim}) as server:
        assert server.get("/livez")[0] == 200
        denied.touch()
        server.set_faults(fault)
        eventually(lambda: server.get("/livez")[0] == 503 and "no-permission" in finding_ids(server.metrics()))
        eventually(lambda: health_label(labels) == "unknown")
        assert server.metrics().values(HEALTHY) == []


def test_a_restart_is_no_fix_for_lost_gpus():
    with serving(sim="h100x8", faults=["gpu-lost"]) as server:
        assert server.get("/livez")[0] == 200
