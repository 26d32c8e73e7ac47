"""Watching a live machine: a trace that the simulator replays, or real processes beside a simulated GPU."""

import contextlib
import json
import signal
import subprocess
import sys

import pytest

from exporter import serving
from harness import PYTHON_PACKAGE, TOOL, document, driver_calls, execute, gpuscope, save, shipped
from stage import eventually
from traces import RECORDED, Trace

BRIEFLY = ["bottleneck", "--duration=1.2s"]
HANG, MATMUL = RECORDED / "cupy_hang.trace", RECORDED / "torch_bf16_matmul.trace"


def test_the_simulator_plays_the_gpu_and_the_threads_of_a_trace(tmp_path):
    report = document(*BRIEFLY, "-o", tmp_path / "t", sim=RECORDED / "torch_two_workers.trace")
    [gpu] = report["gpus"]
    assert (report["origin"], gpu["cause"], gpu["evidence"]["workers"]) == ("simulated", "input-workers", 2)
    again = document("bottleneck", "--replay", tmp_path / "t")
    assert (again["origin"], again["live"], again["gpus"][0]["cause"]) == ("simulated", False, "input-workers")


@pytest.mark.parametrize(("job", "is_spared"), [("torch_bf16_matmul", True), ("cupy_few_blocks", False)])
def test_the_costly_counter_is_spared_only_while_most_sms_stay_busy(job, is_spared, tmp_path):
    calls = driver_calls(tmp_path / "calls", *BRIEFLY, sim=RECORDED / f"{job}.trace")
    windows = calls.count("nvmlGpmSampleGet") - 1
    # Each window takes one call for the cheap counters, and at most one more for activity.graphics.
    assert (calls.count("nvmlGpmMetricsGet") < 2 * windows) == is_spared


def test_the_costly_counter_follows_a_change_of_the_sms_at_once(tmp_path):
    trace = Trace("torch_bf16_matmul")
    columns = [trace.header["fields"].index(f"activity.{name}") for name in ("graphics", "sm")]
    for number, sample in enumerate(trace.samples):
        for column in columns:
            sample[3][0][0][column] = 80 + number % 3 * 8
    gpuscope(*BRIEFLY, "-o", tmp_path / "seen", sim=trace.save(tmp_path / "t"))
    header, *samples = map(json.loads, (tmp_path / "seen").read_text().splitlines())
    seen = [[sample[3][0][0][column] for column in columns] for sample in samples]
    assert header["fields"] == trace.header["fields"]
    assert len({sm for _, sm in seen}) > 1
    assert all(graphics == sm for graphics, sm in seen)


def test_a_job_that_saturates_the_memory_is_sampled_half_as_often(tmp_path):
    [gpu] = document(*BRIEFLY, "-o", tmp_path / "t", sim=RECORDED / "torch_stream.trace")["gpus"]
    header = json.loads((tmp_path / "t").read_text().splitlines()[0])
    assert gpu["cause"] == "memory-bandwidth"
    assert header["samples"] <= 4  # At 0.1, 0.5 and 0.9 s, and at the end; five to a second would be six.


def test_a_cgroups_quota_is_found(tmp_path):
    trace = Trace("torch_two_workers")
    trace.header["processes"][0]["quota"] = 2.5
    for sample in trace.samples:
        sample[4][0][3] = 1
    [gpu] = document(*BRIEFLY, sim=trace.save(tmp_path / "t"))["gpus"]
    assert (gpu["cause"], "quota of 2.5 CPUs" in gpu["reason"]) == ("too-few-cpus", True)


@contextlib.contextmanager
def real_job(code, folder):
    """A machine whose GPU is a fifth busy with a process that really runs."""
    with subprocess.Popen([sys.executable, "-c", code, "--token=secret"], stdout=subprocess.PIPE, cwd=folder) as job:
        try:
            job.stdout.readline()
            machine = shipped("h100")
            machine["gpus"][0] |= {"utilization.gpu": 20, "activity.graphics": 20.0, "processes": [{"pid": job.pid}]}
            yield save(machine, folder / "machine.json")
        finally:
            job.kill()


def watch_real_job(code, folder):
    with real_job(code, folder) as machine:
        watch = ["env", "-u", "GPUSCOPE_SYSROOT", TOOL, *BRIEFLY, "--json", "-o", folder / "t"]
        [gpu] = json.loads(execute(*watch, sim=machine, status=None).stdout)["gpus"]
    assert "secret" not in (folder / "t").read_text()
    return gpu


def test_the_workers_of_a_real_process_are_measured(tmp_path):
    code = """
import os, time
parent = os.getpid()
if os.fork() == 0:
    while os.getppid() == parent: pass
    os._exit(0)
print(flush=True); time.sleep(30)"""
    evidence = watch_real_job(code, tmp_path)["evidence"]
    assert evidence["workers"] == 1
    assert evidence["worker_duty"] > 70  # Running or waiting to, however busy this machine is.
    assert evidence["thread_cpu"] < 0.05


def test_a_worker_that_starts_while_the_job_is_watched_is_measured(tmp_path):
    code = """
import os, time
parent = os.getpid()
print(flush=True); time.sleep(0.7)
if os.fork() == 0:
    while os.getppid() == parent: pass
    os._exit(0)
time.sleep(30)"""
    assert watch_real_job(code, tmp_path)["evidence"]["workers"] == 1


def test_the_writes_of_a_real_process_are_measured(tmp_path):
    code = """
import time
print(flush=True)
while True:
    with open("checkpoint", "wb") as file: file.write(bytes(10_000_000))
    time.sleep(0.02)"""
    assert watch_real_job(code, tmp_path)["cause"] == "file-writes"


def test_each_mig_instance_is_judged_by_its_own_counters(tmp_path):
    machine = shipped("a100-mig")
    instances = machine["gpus"][0]["instances"]
    quiet = dict.fromkeys([f"activity.{name}" for name in ("graphics", "sm", "tensor", "fp32", "dram")], 0.0)
    for instance in instances:
        instance |= quiet | {"processes": []}
    instances[1] |= {"activity.graphics": 100.0, "activity.sm": 95.0, "activity.dram": 88.0}
    causes = [gpu["cause"] for gpu in document(*BRIEFLY, "-i", 0, sim=save(machine, tmp_path / "m.json"))["gpus"]]
    assert causes == ["idle", "memory-bandwidth", *["idle"] * (len(instances) - 2)]


@pytest.mark.parametrize(("script", "status"), [("echo out; exit 7", 7), ("echo out; kill -USR1 $$", -signal.SIGUSR1)])
def test_a_command_keeps_its_output_and_its_status(script, status):
    result = gpuscope("bottleneck", "--", "sh", "-c", script, sim="h100", status=status)
    assert (result.stdout, "GPU 0" in result.stderr) == ("out\n", True)


def test_a_command_outlives_a_driver_that_crashes_and_a_trace_that_cannot_be_saved(tmp_path):
    (tmp_path / "gone").mkdir()
    script = f"echo crash > $GPUSCOPE_SIM/faults; rmdir {tmp_path}/gone; sleep 0.5; exit 3"
    result = gpuscope("bottleneck", "-o", tmp_path / "gone/t", "--", "sh", "-c", script, sim="h100", status=3)
    assert "gone/t" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["--duration=100ms"], 2, "at least 1s"),
        (["--replay=x", "--duration=2s"], 2, "judged whole"),
        (["-o", "/no/such/folder/t"], 2, "/no/such/folder"),
        (["--where", "name~A100"], 1, "no GPU matches"),
        (["--", "no-such-program"], 127, "cannot run"),
    ],
)
def test_bad_usage(arguments, status, complaint):
    assert complaint in gpuscope("bottleneck", *arguments, sim="h100", status=status).stderr


def test_idle_names_a_stalled_job_and_not_a_working_one():
    assert [row["stalled"] for row in document("idle", "--for=1s", sim=HANG)["idle"]] == [True]
    assert document("idle", "--for=1h", sim=MATMUL, status=1)["idle"] == []


def test_the_metrics_count_how_long_a_job_has_been_stalled():
    with serving(sim=HANG) as server:
        eventually(lambda: server.metrics().values("gpuscope_stalled_seconds")[0] >= 1)
        assert json.loads(server.get("/page.json")[1])["hosts"][0]["gpus"][0]["stalled_seconds"] >= 1
    with serving(sim=MATMUL) as server:
        assert server.metrics().values("gpuscope_stalled_seconds") == [0]


@pytest.mark.unsanitized
def test_python_profiles_a_block_that_forks_and_raises(tmp_path):
    code = """
import gpuscope, os, sys, time
try:
    with gpuscope.Profile(output=sys.argv[1]) as profile:
        if (child := os.fork()) == 0:
            sys.exit(0)
        assert os.waitpid(child, 0)[1] == 0
        time.sleep(1.3)
        raise KeyError
except KeyError:
    print(profile.report["gpus"][0]["cause"], gpuscope.bottleneck(replay=sys.argv[1])["gpus"][0]["cause"])
    print(profile)
"""
    printed = execute(sys.executable, "-c", code, tmp_path / "t", sim=MATMUL, env=PYTHON_PACKAGE).stdout
    assert printed.startswith("compute compute\nSimulated")
