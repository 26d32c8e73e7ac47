"""doctor, snapshots, sim and diff on a real card."""

import json
import os
import re

import pytest

from harness import column, document, execute, gpuscope, needs_gpu

pytestmark = needs_gpu


def alarms(report):
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def test_doctor_raises_no_alarm_on_an_idle_card():
    print(gpuscope("doctor", status=None).stdout)
    report = document("doctor", "--launch")
    assert alarms(report) == []
    assert {"driver", "CUDA and its environment", "ECC errors", "slowdowns", "test kernel"} <= set(report["checked"])


def memory_in_use(report):
    return [(gpu["memory.used"], gpu["bar1.used"]) for gpu in report["gpus"]]


@pytest.mark.parametrize("command", ["snapshot", "info", "query memory.used,bar1.used,cache.l2"])
def test_our_own_start_of_cuda_is_in_no_reading(command):
    idle = memory_in_use(document("query", "memory.used,bar1.used"))
    assert [memory_in_use(document(*command.split())) for _ in range(10)] == [idle] * 10


@pytest.mark.parametrize("command", ["doctor", "doctor --launch", "check", "snapshot"])
def test_nothing_of_ours_stays_on_the_card(command):
    idle = memory_in_use(document("query", "memory.used,bar1.used"))
    gpuscope(*command.split())
    assert memory_in_use(document("query", "memory.used,bar1.used")) == idle


def test_doctor_names_a_bad_variable():
    report = document("doctor", env={"CUDA_VISIBLE_DEVICES": "0,0"}, status=1)
    assert [finding["id"] for finding in alarms(report)] == ["visible-devices"]


def test_the_repair_flags_are_nvidia_smis():
    xml = execute("nvidia-smi", "-q", "-x").stdout
    for name in ("unrepairable_memory", "channel_repair_pending", "tpc_repair_pending"):
        theirs = re.findall(rf"<{name}>(.*?)<", xml)
        assert column(f"ecc.{name}") == [{"Yes": True, "No": False}.get(word) for word in theirs]


@pytest.mark.skipif(not os.access("/dev/kmsg", os.W_OK), reason="only root may write to the kernel log")
def test_a_clearance_reaches_the_kernel_log():
    # No card has this address, so no real Xid is cleared.
    gpuscope("clear-xids", "-i", "0000FFFF:FF:1F.0")
    assert "gpuscope: Xids cleared on 0000FFFF:FF:1F.0" in execute("dmesg").stdout


def without_label_and_times(snapshot):
    for gpu in snapshot["gpus"]:
        del gpu["timestamp"]
    return {key: value for key, value in snapshot.items() if key not in ("origin", "taken_at", "installation")}


def test_a_snapshot_comes_back_through_sim(tmp_path):
    path = tmp_path / "real.json"
    gpuscope("snapshot", "-o", path)
    real, played = json.loads(path.read_text()), document("snapshot", sim=path)
    assert (real["origin"], played["origin"]) == ("measured", "simulated")
    assert without_label_and_times(played) == without_label_and_times(real)
    # An installation names the libraries that were loaded, so it is compared by what doctor makes of it.
    assert document("doctor", sim=path)["findings"] == document("doctor", "--from", path)["findings"]


def test_diff_against_nvidia_smi_finds_nothing(tmp_path):
    (tmp_path / "now.xml").write_text(execute("nvidia-smi", "-q", "-x").stdout)
    gpuscope("diff", tmp_path / "now.xml", "live")
    gpuscope("snapshot", "-o", tmp_path / "now.json")
    gpuscope("diff", tmp_path / "now.xml", tmp_path / "now.json")


def test_a_gpu_at_work_is_not_idle(job):
    assert document("idle", "--for=30s", status=1)["idle"] == []


def test_doctor_raises_no_alarm_at_full_power(job):
    assert job.poll() is None
    for _ in range(3):
        assert alarms(document("doctor")) == []
