"""An Xid that calls for a reset stands until something shows that the GPU has had one."""

import json
import re

import pytest

from harness import TOOL, document, execute, gpuscope, in_sysroot, save
from health.machines import edited, with_log, write_log
from pastes import QUERY

HOUR, DAY = 3600, 86400
GSP = "NVRM: Xid (PCI:0000:1b:00): 119, pid=1, name=job, Timeout after 6s of waiting for RPC response from GPU0 GSP!"
LOADED = "NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  580.178.04  Release Build"
SWITCH = "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 30 LTSSM Fault Up"


def action(before, after, bus="1b"):
    return f"NVRM: Xid (PCI:0000:{bus}:00): 154, GPU recovery action changed from 0x0 ({before}) to 0x1 ({after})"


RAISED = action("None", "GPU Reset Required")


@pytest.mark.parametrize(
    ("lines", "health"),
    [
        ([(2 * HOUR, GSP)], "failed"),
        ([(9 * DAY, GSP)], "failed"),
        ([(9 * DAY, SWITCH)], "failed"),
        ([(HOUR, GSP), (60, LOADED)], "ok"),
        ([(HOUR, SWITCH), (60, LOADED)], "ok"),
        ([(HOUR, GSP), (60, LOADED), (30, GSP)], "failed"),
        ([(HOUR, GSP), (HOUR, RAISED), (60, action("GPU Reset Required", "None"))], "ok"),
        ([(HOUR, GSP), (60, action("GPU Reset Required", "None", bus="43"))], "failed"),
        # The simulated driver's own reading of the action is none.
        ([(HOUR, GSP), (HOUR, RAISED)], "ok"),
        ([(DAY, RAISED), (HOUR, GSP)], "failed"),
        ([(HOUR, GSP), (HOUR, action("None", "Node Reboot Required"))], "failed"),
        ([(HOUR, GSP), (60, "python\\x0agpuscope: Xids cleared on all GPUs")], "failed"),
    ],
)
def test_what_clears_an_xid(lines, health, tmp_path):
    log = write_log(tmp_path / "kmsg", *lines)
    assert with_log(log, "query", "health", sim="h100x8")["gpus"][0]["health"] == health
    snapshot = json.dumps(with_log(log, "snapshot", sim="h100x8"))
    assert document("doctor", "--from=-", input=snapshot, status=int(health == "failed"))["health"] == health


def test_an_action_that_is_still_raised_clears_nothing(tmp_path):
    machine = save(edited({"gpu_recovery_action": "reset"}, gpus=[0]), tmp_path / "machine.json")
    report = with_log(write_log(tmp_path / "kmsg", (HOUR, GSP), (HOUR, RAISED)), "doctor", sim=machine, status=1)
    assert [finding["severity"] for finding in report["findings"] if finding["id"] == "xid"] == ["error"] * 2


def test_the_finding_says_how_to_clear_it_and_that_works():
    options = {"sim": "h100x8", "faults": ["xid=119:2", "xid=119:5"]}
    fix = document("doctor", status=1, **options)["findings"][0]["fix"]
    command = re.search(r"'sudo gpuscope (clear-xids[^']*)'", fix)[1]

    def failed_after(clearing):
        script = f'"$0" {clearing} >&2 && "$0" query health --json'
        gpus = json.loads(execute("sh", "-c", script, TOOL, **options).stdout)["gpus"]
        return [index for index, gpu in enumerate(gpus) if gpu["health"] == "failed"]

    assert failed_after(command) == [5]
    assert failed_after("clear-xids -i 5") == [2]
    assert failed_after("clear-xids") == []


def test_clearing_needs_the_log():
    assert "as root" in gpuscope("clear-xids", sim="h100", status=2).stderr


def test_a_pasted_log_that_spans_a_reboot_is_no_pass():
    lines = [f"[ 1.0] {LOADED}", f"[ 9.0] {GSP}"]
    assert document("doctor", "--from=-", input="\n".join([QUERY, *reversed(lines)]))["health"] == "warning"
    # A bug report has the same boot from syslog and then from dmesg.
    twice = "\n".join([QUERY, *lines, "_" * 40, *lines])
    assert document("doctor", "--from=-", input=twice, status=1)["health"] == "failed"


def test_the_last_line_says_when_xids_were_not_looked_at(tmp_path):
    last_line = gpuscope("doctor", sim="h100").stdout.splitlines()[-1]
    assert "Xids were not looked at" in last_line
    assert "sudo gpuscope doctor" in last_line
    with_empty_log = execute(*in_sysroot("touch dev/kmsg"), TOOL, "doctor", sim="h100")
    assert with_empty_log.stdout.endswith("\nNo problem found.\n")
