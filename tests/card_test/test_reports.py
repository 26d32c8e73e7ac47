"""There is always a report, it says what it covered, and --replay reads every one."""

import json
import os
import signal

import pytest

from card_results import RECORDED, run, under_load, verdicts, verdicts_of_gpus
from exporter import children
from harness import document, gpuscope, save, shipped
from stage import eventually, strike

QUICK = "--only=host-copy"
PASSED = (RECORDED / "h100.json").read_text().strip()
FAILED = (RECORDED / "h100-with-planted-faults.json").read_text().strip()
BUS_IDS = [gpu["pci.bus_id"] for gpu in shipped("h100x8")["gpus"]]

NARROWINGS = pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ([], {"env": {"CUDA_VISIBLE_DEVICES": "0"}}, "CUDA_VISIBLE_DEVICES"),
        (["-i0"], {}, "not selected"),
        (["--where=index<1"], {}, "wanted < 1"),
        ([], {"faults": [f"no-permission:{gpu}" for gpu in range(1, 8)]}, "withheld"),
        ([], {"faults": [f"withheld:{gpu}" for gpu in range(1, 8)]}, "does not show it"),
    ],
    ids=["hidden", "-i", "--where", "denied", "withheld"],
)


def problems(report):
    return [problem["id"] for problem in report["problems"]]


@NARROWINGS
def test_what_is_required_is_what_is_tested(arguments, options, words):
    report = run("--require=count=8", *arguments, sim="h100x8", verdict="fail", **options)
    assert (problems(report), report["gpus"], len(report["left_out"])) == (["not-as-required"], [], 8)
    assert "count is 1" in report["reason"]

    report = run(QUICK, "--expect-gpus=1", *arguments, sim="h100x8", verdict="pass", **options)
    assert [gpu["pci.bus_id"] for gpu in report["left_out"]] == BUS_IDS[1:]
    assert all(words in gpu["reason"] for gpu in report["left_out"])
    text = " ".join(gpuscope("test", "--replay=-", input=json.dumps(report)).stdout.split())
    assert words in text and "1 GPU passed, 7 left out" in text


def test_a_busy_gpu_is_left_out_and_the_machine_does_not_pass():
    report = run(QUICK, "--expect-gpus=3", sim="desktop", verdict="incomplete")
    assert "used by" in next(gpu for gpu in report["left_out"] if gpu["index"] == 1)["reason"]


def test_mig_instances_count_as_their_gpu_and_are_left_out_one_by_one():
    report = run("--only=arithmetic", "--force", "-i0:1", "--expect-gpus=1", sim="a100-mig", verdict="pass")
    assert [gpu["mig.index"] for gpu in report["left_out"]] == [0, 2, 3]


def test_a_lost_gpu_does_not_slip_out_through_a_condition():
    report = run(QUICK, "-i0,1", "--where=name~H100", sim="h100x8", faults=["gpu-lost:1"], verdict="fail")
    assert verdicts_of_gpus(report) == ["pass", "fail"]


def test_a_missing_gpu_fails_the_machine_and_not_the_others():
    report = run(QUICK, sim="h100x8", faults=["gpu-missing:3"], verdict="fail")
    assert (problems(report), verdicts_of_gpus(report)) == (["gpu-missing"], ["pass"] * 7)
    assert [gpu["pci.bus_id"] for gpu in report["left_out"]] == [BUS_IDS[3]]


def test_a_board_that_starts_with_seven_gpus_fails(tmp_path):
    machine = shipped("h100x8")
    del machine["gpus"][7]
    report = run(QUICK, "-i0", sim=save(machine, tmp_path / "machine.json"), verdict="fail")
    assert (problems(report), verdicts_of_gpus(report)) == (["gpu-missing"], ["pass"])


@pytest.mark.parametrize(
    ("faults", "arguments", "status", "verdict", "problem"),
    [
        (["no-driver"], [], 3, "fail", "no-driver"),
        (["version-mismatch"], [], 3, "fail", "version-mismatch"),
        (["crash:3"], [], 3, "fail", "driver-crashed"),
        (["hang"], ["--timeout=0.3s"], 3, "fail", "driver-hung"),
        ([], ["--expect-gpus=9"], 1, "fail", "not-as-required"),
        ([], ["--where=cc>=10.0"], 1, "incomplete", "not-run"),
        ([], ["-i8"], 2, "incomplete", "not-run"),
    ],
)
def test_a_run_that_tests_nothing_replaces_an_earlier_pass(tmp_path, faults, arguments, status, verdict, problem):
    file = tmp_path / "h100x8.json"
    file.write_text(PASSED)
    report = run("-o", tmp_path / "%h.json", *arguments, sim="h100x8", faults=faults, status=status, verdict=verdict)
    assert problems(report) == [problem]
    assert json.loads(file.read_text()) == report
    again = document("test", "--replay", file, status=1 if verdict == "fail" else 4)
    assert (again["verdict"], again["reason"]) == (verdict, report["reason"])


@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_a_driver_that_cannot_be_closed_costs_no_result(fault):
    assert verdicts(run(QUICK, faults=[f"{fault}=nvmlShutdown"], verdict="pass")) == {"host-copy": "pass"}


def test_a_crash_of_nvml_midway_keeps_what_was_measured(tmp_path):
    with under_load(tmp_path / "calls", "1m", QUICK) as (process, variables):
        # The sustained test's first launch comes after the host copies.
        eventually(lambda: "cuOccupancy" in (tmp_path / "calls").read_text())
        strike(variables, "crash=nvmlDeviceGetClockInfo")
        report = json.load(process.stdout)
    assert (report["verdict"], problems(report)) == ("fail", ["driver-crashed"])
    assert verdicts(report) == {"host-copy": "pass", "sustained": "incomplete"}


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_ended_from_outside_leaves_no_earlier_pass(tmp_path, end):
    file = tmp_path / "report.json"
    file.write_text(PASSED)
    with under_load(tmp_path / "calls", "1m", "-o", file) as (process, _):
        process.send_signal(end)
        process.communicate()
    assert process.returncode == -end
    assert document("test", "--replay", file, status=4)["verdict"] == "incomplete"


@pytest.mark.parametrize("victim", ["the run", "the GPU's worker"])
def test_the_out_of_memory_killer_fails_no_card(tmp_path, victim):
    with under_load(tmp_path / "calls", "1m") as (process, _):
        (pid,) = children(process.pid)
        os.kill(pid if victim == "the run" else children(pid)[0], signal.SIGKILL)
        report = json.load(process.stdout)
        assert process.wait() == 4
    assert (verdicts_of_gpus(report), "was killed" in report["reason"]) == (["incomplete"], True)


def test_a_mistyped_command_keeps_the_file_and_an_unwritable_one_costs_no_run(tmp_path):
    file = tmp_path / "report.json"
    file.write_text(PASSED)
    gpuscope("test", "-o", file, "--only=memroy", sim="h100", status=2)
    assert file.read_text() == PASSED
    gpuscope("test", "-o", tmp_path / "absent/report.json", "--duration=1h", sim="h100", status=2)


@pytest.mark.parametrize("between", ["", "\n", "\n$ ssh node2 gpuscope test --json\n", "\n\ufeff"], ids=repr)
def test_joined_reports_are_all_read(between):
    answer = document("test", "--replay=-", input=PASSED + between + FAILED, status=1)
    assert (answer["verdict"], [host["verdict"] for host in answer["hosts"]]) == ("fail", ["pass", "fail"])
    assert "wrong" in answer["hosts"][1]["reason"]


@pytest.mark.parametrize("second", [FAILED[:500], "node2: " + FAILED], ids=["cut short", "from pdsh"])
def test_a_report_that_cannot_be_read_is_not_skipped(second):
    assert document("test", "--replay=-", input=f"{PASSED}\n{second}", status=2)["verdict"] == "incomplete"


def test_replay_repeats_and_takes_folders(tmp_path):
    (tmp_path / "one.json").write_text(PASSED)
    assert [host["verdict"] for host in document("test", "--replay", tmp_path)["hosts"]] == ["pass"]
    text = gpuscope("test", "--replay", tmp_path, "--replay", RECORDED / "h100-with-a-rival.json", status=1).stdout
    assert "slow: 1 report slow, 1 report passed" in text
    (tmp_path / "two.json").write_text("")
    hosts = document("test", "--replay", tmp_path, status=2)["hosts"]
    assert (hosts[1]["host"], hosts[1]["verdict"]) == ("two", "incomplete")


def test_a_report_of_no_gpu_does_not_pass():
    document("test", "--replay=-", input=json.dumps(json.loads(PASSED) | {"gpus": []}), status=4)
