"""Whatever is wrong, doctor, list, pick, run, the metrics and a replayed snapshot give the same verdict."""

import json

import pytest

from exporter import Metrics
from harness import driver_calls, gpuscope, save, shipped
from stage import fault_names, staged

pytestmark = pytest.mark.unsanitized  # It starts some 1,200 processes.
TIMEOUT = "--timeout=20s"
# Only a start of CUDA shows these, which no command but doctor and snapshot pays for.
SEEN_BY_CUDA = {"stub-library", "compat-library", "uvm-stale"}
# Each is a fault of the whole machine, so it takes no GPU's number.
OF_THE_MACHINE = {"no-gpu", "no-driver", "nouveau", "vfio", "version-mismatch", "uvm-missing", "visible-devices"}
OF_THE_MACHINE |= SEEN_BY_CUDA | {"fabric-manager", "old-driver", "container", "process-gone", "no-libcuda"}
OF_THE_MACHINE |= {"new-kernel", "no-video-libraries"}
# The health of the two GPUs when the fault strikes the first, or the machine, by the rules of docs/diagnosis.md.
FAULTS_BY_HEALTH = [
    # The driver does not start or crashes, so there is no GPU to judge.
    ([], "no-gpu no-driver new-kernel nouveau vfio version-mismatch crash"),
    # An error of the driver or fabric that both GPUs need.
    (["failed", "failed"], "stub-library compat-library fabric-manager uvm-missing uvm-stale"),
    # One GPU does not answer. With no call named, the last three strike every call on it.
    (["failed", "ok"], "gpu-lost power-cables gpu-unknown-error hang fail deprecated"),
    # One GPU has an error, or a warning.
    (["failed", "ok"], "ecc row-remap remap-failed reset-needed throttled nvlink-down xid"),
    (["warning", "ok"], "link-degraded"),
    # A GPU that a cgroup denies has no health, and one that NVML does not count is not listed.
    ([None, "ok"], "no-permission"),
    (["ok"], "gpu-missing withheld"),
    # Faults of a process, and not of a GPU.
    (["ok", "ok"], "visible-devices device-order container process-gone"),
    # The network and the bus keep no job from a GPU.
    (["ok", "ok"], "infiniband nic-down nic-slow nic-errors pcie-errors acs no-video-libraries"),
    # A call or sensor that is lacking, and bad readings that no check needs.
    (["ok", "ok"], "old-driver no-libcuda long-records growing-list"),
    (["ok", "ok"], "garbage-name impossible-numbers all-ones"),
    # Unusual, and healthy. Without --no-wake, a sleeping GPU is woken and checked.
    (["ok", "ok"], "asleep unopened future-gpu unified-memory slow slow-start"),
    # Only work on the GPU shows these, and none of the commands here makes a context.
    (["ok", "ok"], "bad-memory bad-shared-memory bad-multiprocessor bad-arithmetic bad-copy iommu cuda-error"),
    (["ok", "ok"], "slow-memory slow-nvlink rival"),
]
EXPECTED = {fault: health for health, faults in FAULTS_BY_HEALTH for fault in faults.split()}


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """Two GPUs of the NVSwitch board."""
    board = shipped("h100x8")
    board["gpus"] = [gpu | {"count": 2} for gpu in board["gpus"][:2]]
    for gpu in board["gpus"]:
        gpu["peers"] = gpu["peers"][:1]
    return save(board, tmp_path_factory.mktemp("machine") / "pair.json")


def health_in(output):
    """By index; nothing if the driver gave no GPU at all."""
    return [gpu["health"] for gpu in json.loads(output)["gpus"]] if output else []


def assert_agreement(machine, fault, sees_cuda=False):
    with staged(machine, [fault]) as variables:
        return agreed_health(variables, "--timeout=1s" if fault.startswith("hang") else TIMEOUT, sees_cuda)


def agreed_health(variables, timeout, sees_cuda):
    def ask(*arguments):
        return gpuscope(*arguments[:1], timeout, *arguments[1:], env=variables, status=None)

    doctor = ask("doctor", "--json")
    health = health_in(doctor.stdout)
    severities = {finding["severity"] for finding in json.loads(doctor.stdout)["findings"]}
    assert doctor.returncode == (1 if "error" in severities else 4 if "unknown" in health else 0)
    assert "failed" not in health or doctor.returncode == 1

    snapshot = ask("snapshot").stdout
    if snapshot:
        replayed = gpuscope("doctor", "--from=-", "--json", input=snapshot, status=doctor.returncode)
        assert health_in(replayed.stdout) == health
        assert health_in(gpuscope("list", "--from=-", "--json", input=snapshot, status=None).stdout) == health
    if sees_cuda:
        assert set(health) == {"failed"}
        return health

    assert health_in(ask("list", "--json").stdout) == health
    page = Metrics(ask("serve", "--once").stdout)
    for index, word in enumerate(health):
        samples = page.values("gpuscope_gpu_healthy", gpu=str(index))
        assert samples in {"ok": [[1]], "warning": [[1]], "unknown": [[]], "failed": [[0]], None: [[], [0]]}[word]
    assert health or 1 not in page.values("gpuscope_gpu_healthy")

    picked = ask("pick", "--json")
    started = ask("run", "--ids=uuid", "--", "printenv", "CUDA_VISIBLE_DEVICES")
    chosen = json.loads(picked.stdout)["gpus"] if picked.stdout else []
    assert started.stdout.split() == [gpu["uuid"] for gpu in chosen]
    for gpu in chosen:
        assert health[gpu["index"]] == ("ok" if "ok" in health else "warning")
    return health


@pytest.mark.parametrize("fault", fault_names())
def test_on_every_fault(fault, machine):
    spelled = "slow-start=0.1" if fault == "slow-start" else fault
    health = assert_agreement(machine, spelled if fault in OF_THE_MACHINE else f"{spelled}:0", fault in SEEN_BY_CUDA)
    assert health == EXPECTED[fault]


def test_every_fault_has_an_expected_health():
    assert sorted(EXPECTED) == sorted(fault_names())


@pytest.mark.parametrize("half", [0, 1])
def test_with_every_call_failing_in_turn(half, machine, tmp_path):
    calls = {
        call
        for command in ("doctor", "list", "pick")
        for call in driver_calls(tmp_path / "calls", command, sim=machine)
    }
    verdicts = {}
    for call in sorted(calls)[half::2]:
        of_a_gpu = call.startswith("nvmlDevice") and not call.startswith("nvmlDeviceGetCount")
        verdicts[call] = assert_agreement(machine, f"fail={call}:0" if of_a_gpu else f"fail={call}", call == "cuInit")
    assert ["unknown", "ok"] in verdicts.values()
