"""The whole command against the simulator, which plays healthy and faulty cards."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest

from card_results import described, figure, result, run, under_load, verdicts, verdicts_of_gpus
from exporter import children
from harness import TOOL, document, environment, gpuscope, shipped, sim_prefix
from stage import eventually, strike


def test_a_healthy_card_passes_and_says_that_it_is_simulated():
    report = run(verdict="pass")
    assert report["origin"] == "simulated"
    assert list(verdicts(report).items()) == [
        ("memory", "pass"),
        ("memory-speed", "pass"),
        ("host-copy", "pass"),
        ("peer-copy", "skipped"),
        ("arithmetic", "pass"),
        ("arithmetic-speed", "pass"),
        ("sustained", "skipped"),
    ]
    assert {"id", "verdict", "measured", "expected", "unit", "reason"} <= set(result(report, "memory"))
    tested = figure(report, "memory", "tested")
    assert tested["measured"] >= 0.98 * tested["peak"] > 75

    text = gpuscope("test", "--only=memory", sim="h100")
    assert text.stdout.startswith("Simulated")
    assert "does not exclude every fault" in text.stdout
    assert text.stderr == ""


def test_a_stuck_bit_is_found_with_its_address():
    (fault,) = result(run("--only=memory", faults=["bad-memory"], verdict="fail"), "memory")["faults"]
    assert (fault["place"], fault["count"], int(fault["bits"], 16)) == ("memory", 1, 1 << 17)
    assert [word["address"] for word in fault["words"]] == [0x12345678]


@pytest.mark.parametrize(
    ("fault", "test", "words"),
    [
        ("bad-shared-memory", "memory", "shared memory, in bit 17, at 0x0 of SM 7"),
        ("bad-copy", "host-copy", "1 wrong word in a copy to the host and back"),
        ("bad-multiprocessor=E5M2", "arithmetic", "SM 7 computed E5M2 incorrectly"),
        ("bad-arithmetic=TF32", "arithmetic", "SMs 0-131 computed TF32 incorrectly"),
        ("bad-multiprocessor=BF16", "arithmetic-speed", "SM 7 computed BF16 incorrectly"),
        ("bad-multiprocessor=INT32", "sustained", "SM 7 computed INT32 incorrectly"),
        ("bad-memory", "sustained", "at 0x12345678"),
    ],
)
def test_wrong_data_fails_and_is_named(fault, test, words):
    duration = ["--duration=20s"] * (test == "sustained")
    assert words in result(run("--only", test, *duration, faults=[fault], verdict="fail"), test)["reason"]


@pytest.mark.parametrize(
    ("fault", "test", "words"),
    [
        ("slow-memory", "memory-speed", "The sensors show no cause"),
        ("rival", "arithmetic-speed", "FP32 reached"),
        ("link-degraded", "host-copy", "the PCIe link has 4 of its 16 lanes"),
        ("throttled", "arithmetic-speed", "slowed for heat, at 91 °C"),
    ],
)
def test_a_shortfall_is_slow_and_explained(fault, test, words):
    found = result(document("test", "--only", test, sim="h100", faults=[fault], status=1), test)
    assert found["verdict"] == "slow"
    assert found["measured"] < 0.8 * found["expected"]
    assert words in found["reason"]


def test_a_link_that_is_narrow_by_design_is_judged_by_its_own_width():
    report = run("--only=host-copy", "--ignore=link-degraded", faults=["link-degraded"], verdict="pass")
    assert figure(report, "host-copy", "to the GPU")["peak"] == pytest.approx(63 / 4, rel=0.01)


def test_a_far_numa_node_is_named(tmp_path):
    machine = described(tmp_path, "h100", {"cpu_affinity": "1000-1003"})
    report = run("--only=host-copy", sim=machine, faults=["link-degraded"], verdict="slow")
    assert "far NUMA node" in result(report, "host-copy")["reason"]


def test_every_pair_is_copied_and_a_slow_link_counts_against_its_own_gpu():
    report = run("--only=peer-copy", "-i0,1,2,3", sim="h100x8", faults=["slow-nvlink:2"], verdict="slow")
    assert verdicts_of_gpus(report) == ["pass", "pass", "slow", "pass"]
    copies = result(report, "peer-copy")["figures"]
    assert [(copy["peer"], copy["nvlinks"], copy["peak"]) for copy in copies] == [(peer, 18, 450) for peer in (1, 2, 3)]


def test_a_corrupt_peer_copy_fails_both_ends_and_no_other():
    report = run("--only=peer-copy", "-i0,1,2,3", sim="h100x8", faults=["bad-copy:1"], verdict="fail")
    assert verdicts_of_gpus(report) == ["fail", "fail", "pass", "pass"]


@pytest.mark.parametrize("fault", ["hang=cuEventSynchronize", "crash=cuLaunchKernel", "fail=cuLaunchKernel"])
def test_a_hang_or_crash_is_that_gpus_alone(fault):
    arguments = ("--only=host-copy,memory-speed,peer-copy", "-i0,1,2", "--timeout=3s")
    report = run(*arguments, sim="h100x8", faults=[f"{fault}:1"], verdict="fail")
    assert verdicts_of_gpus(report) == ["pass", "fail", "pass"]
    assert verdicts(report, 1) == {"host-copy": "fail", "memory-speed": "incomplete", "peer-copy": "incomplete"}


@pytest.mark.parametrize(
    ("faults", "arguments", "words"),
    [
        (["fail=cuInit"], ["--only=memory"], "CUDA does not start"),
        ([], ["--only=peer-copy"], "none of the chosen tests applies"),
    ],
)
def test_what_did_not_run_never_passes(faults, arguments, words):
    assert words in run(*arguments, faults=faults, verdict="incomplete")["gpus"][0]["reason"]


def test_a_lost_gpu_fails_and_the_others_are_tested():
    report = run("--only=host-copy", "-i0,1", sim="h100x8", faults=["gpu-lost:1"], verdict="fail")
    assert verdicts_of_gpus(report) == ["pass", "fail"]


@pytest.mark.parametrize("fault", ["withheld", "no-permission"])
def test_gpus_that_a_container_was_not_given_do_not_count(fault):
    report = run("--only=host-copy", sim="h100x8", faults=[f"{fault}:{gpu}" for gpu in range(1, 8)], verdict="pass")
    assert len(report["gpus"]) == 1


def test_a_sick_gpu_is_tested_and_does_not_pass():
    report = run("--only=host-copy", faults=["ecc"], verdict="fail")
    assert verdicts(report) == {"host-copy": "pass"}
    assert report["gpus"][0]["health"]["reason"].startswith("failed (")


def test_a_gpu_in_use_is_left_alone_unless_forced(tmp_path):
    log = tmp_path / "calls"
    report = run("-i1", sim="desktop", env={"GPUSCOPE_SIM_LOG": log}, verdict="incomplete")
    assert "used by" in report["gpus"][0]["reason"]
    assert "cuDevicePrimaryCtxRetain" not in log.read_text()
    report = run("-i1", "--force", "--only=memory-speed", sim="desktop", faults=["rival"], verdict="slow")
    assert "the GPU was shared: used by" in result(report, "memory-speed")["reason"]


def test_gpus_that_cuda_visible_devices_hides_are_left_alone():
    report = run("--only=host-copy", "--force", sim="h100x8", env={"CUDA_VISIBLE_DEVICES": "5"}, verdict="pass")
    assert [gpu["index"] for gpu in report["gpus"]] == [5]


def test_each_mig_instance_is_tested_within_itself():
    report = run("--force", "--only=memory-speed,peer-copy", sim="a100-mig", verdict="pass")
    assert [gpu["mig.index"] for gpu in report["gpus"]] == [0, 1, 2, 3]
    assert result(report, "memory-speed")["expected"] is None
    assert verdicts(report)["peer-copy"] == "skipped"


def test_unified_memory_leaves_the_host_half():
    report = run("--force", "--only=memory,host-copy,arithmetic", sim="gb10", verdict="pass")
    tested = figure(report, "memory", "tested")
    assert 0.49 < tested["measured"] / tested["peak"] <= 0.5
    assert verdicts(report)["host-copy"] == "skipped"
    assert "E2M1" in result(report, "arithmetic")["reason"]


def test_a_format_that_the_driver_cannot_compile_is_said_to_be_untested(tmp_path):
    machine = described(tmp_path, "desktop", {"cuda_version": "12.2"})
    reason = result(run("-i1", "--force", "--only=arithmetic", sim=machine, verdict="pass"), "arithmetic")["reason"]
    assert reason.endswith("not tested, as the driver is too old: E4M3, E5M2")


def test_an_unknown_generation_is_measured_and_never_slow():
    report = run("--only=memory-speed,arithmetic-speed", faults=["future-gpu", "rival"], verdict="pass")
    assert [(row["measured"] > 0, row["expected"]) for row in report["gpus"][0]["tests"]] == [(True, None)] * 2


def test_errors_that_come_during_the_run_fail_it(tmp_path):
    with under_load(tmp_path / "calls", "2s") as (process, variables):
        strike(variables, "ecc xid=48")
        gpu = json.load(process.stdout)["gpus"][0]
    assert (gpu["verdict"], gpu["tests"][0]["verdict"], gpu["xids"]) == ("fail", "pass", [48])
    assert "ok before, and failed" in gpu["reason"]
    assert "2 new uncorrectable ECC errors" in gpu["reason"]


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def test_it_holds_a_reservation_and_ctrl_c_frees_the_gpu(tmp_path):
    with under_load(tmp_path / "calls", "1m") as (process, variables):
        second = gpuscope("test", env=variables, status=4)
        assert "reserved" in second.stdout
        workers = children(process.pid)
        assert workers
        process.send_signal(signal.SIGINT)
        report = json.load(process.stdout)
        assert (report["verdict"], "stopped" in report["reason"]) == ("incomplete", True)
        assert process.wait() == -signal.SIGINT
        eventually(lambda: not any(map(is_running, workers)))
        gpuscope("pick", env=variables)


def test_a_pause_of_the_whole_command_is_no_hang(tmp_path):
    words = [*sim_prefix("h100"), TOOL, "test", "--only=sustained", "--duration=1s", "--timeout=2s"]
    log = tmp_path / "calls"
    with subprocess.Popen(words, env=environment(GPUSCOPE_SIM_LOG=log), start_new_session=True) as process:
        eventually(lambda: log.exists() and "cuLaunchKernel" in log.read_text())
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(2.5)
        os.killpg(process.pid, signal.SIGCONT)
        assert process.wait() == 0


def test_a_terminal_gets_a_progress_bar_that_is_wiped():
    ours, theirs = pty.openpty()
    options = {"capture_output": False, "stdout": subprocess.PIPE, "stderr": theirs}
    text = gpuscope("test", "--only=sustained", "--duration=1s", sim="h100", **options).stdout
    os.close(theirs)
    parts = []
    with contextlib.suppress(OSError):  # One read gives 4 KiB at most, and the end is an error.
        while part := os.read(ours, 1 << 16):
            parts.append(part)
    os.close(ours)
    drawn = b"".join(parts).decode()
    assert "% sustained" in drawn
    assert drawn.endswith("\r\x1b[K")
    assert "█" in text.partition("under load")[2]


@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        (["--only=memroy"], {}, "did you mean 'memory'"),
        (["--only=everything"], {}, "the tests are memory, "),
        (["--only=sustained"], {}, "needs a duration"),
        (["--duration=0"], {}, "at least 1"),
        (["--duration=10ms"], {}, "at least 1"),
        (["--replay=x", "--force"], {}, "does not go with --replay"),
        ([], {"GPUSCOPE_TEST_PLANT": "bit"}, "is none of"),
        ([], {"GPUSCOPE_TEST_PLANT": "hang"}, "needs a real GPU"),
        ([], {"GPUSCOPE_TEST_KERNELS": "5.2"}, "6.0 or more"),
    ],
)
def test_bad_usage(arguments, variables, words):
    assert words in gpuscope("test", *arguments, sim="h100", env=variables, status=2).stderr


def test_with_no_driver_it_cannot_ask():
    gpuscope("test", sim="h100", faults=["no-driver"], status=3)


@pytest.mark.parametrize("order", ["--expect-gpus=8", "--require=count=8, name~H100 80GB HBM3"])
def test_a_machine_that_is_not_as_ordered_is_refused_untested(order):
    gpuscope("test", order, "--only=memory-speed", sim="h100x8")
    report = run(order, "--duration=1h", sim="h100x8", faults=["withheld:7"], verdict="fail")
    assert (report["gpus"], "count is 7" in report["reason"]) == ([], True)


def test_a_failed_card_is_named_for_its_vendor():
    text = gpuscope(
        "test", "--only=arithmetic", sim="h100x8", faults=["bad-multiprocessor:2", "nvlink-down:4"], status=1
    ).stdout
    uuids = [gpu["uuid"] for gpu in shipped("h100x8")["gpus"]]
    assert [index for index, uuid in enumerate(uuids) if uuid in text] == [2, 4]
    assert "HEALTH" in text
    assert "RMA it" in text
