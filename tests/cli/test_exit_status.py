"""The exit status when the driver crashes, and when nobody reads the output."""

import contextlib
import os
import signal
import subprocess

import pytest

from harness import DATA, TOOL, execute, gpuscope
from stage import staged, strike

IMAGE = DATA / "h100/images/cuda13.0-sass90.fatbin"


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["list"], 3),
        (["query", "power.draw"], 3),
        (["info"], 3),
        (["ps"], 3),
        (["topo"], 3),
        (["idle"], 3),
        (["pick"], 3),
        (["arch"], 3),
        (["check", IMAGE], 3),
        (["export", "slurm-gres"], 3),
        (["watch"], 3),
        (["watch", "--", "true"], 125),
        (["run", "--", "true"], 125),
        (["compat", "nvidia-smi"], 255),
        (["compat", "cudaComputeCapabilities"], 1),
    ],
    ids=str,
)
def test_a_crash_of_the_driver_is_reported(words, status):
    assert "the NVIDIA driver crashed" in gpuscope(*words, sim="h100", faults=["crash"], status=status).stderr


def test_a_crash_on_every_gpu_at_once_is_reported_once():
    told = gpuscope("list", sim="h100x8", faults=["crash=nvmlDeviceGetName"], status=3).stderr
    assert told.count("crashed") == 1


@contextlib.contextmanager
def watching():
    words = [TOOL, "watch", "--interval=10ms"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with staged("h100") as variables, subprocess.Popen(words, env=variables, **streams) as watch:
        try:
            watch.stdout.readline()
            yield watch, variables
        finally:
            watch.kill()


def test_a_crash_in_the_middle_of_a_stream_is_reported():
    with watching() as (watch, variables):
        strike(variables, "crash")
        assert "the NVIDIA driver crashed" in watch.communicate()[1]
    assert watch.returncode == 3


@pytest.mark.unsanitized
def test_a_signal_from_outside_is_not_blamed_on_the_driver():
    with watching() as (watch, _):
        watch.send_signal(signal.SIGABRT)
        assert "crashed" not in watch.communicate()[1]
    assert watch.returncode == -signal.SIGABRT


def without_a_reader(*words, stream="stdout", **options):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        streams = {"capture_output": False, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: pipe}
        return execute(*words, **streams, **options)


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["doctor"], 1),
        (["doctor", "--json"], 1),
        (["check", IMAGE, "--target=sm_80"], 1),
        (["diff", "h100", "desktop"], 1),
        (["idle"], 1),
        (["list"], 0),
        (["watch"], 0),
        (["compat", "nvidia-smi", "-l", "1"], 0),
    ],
    ids=str,
)
def test_a_verdict_outlives_the_reader(words, status):
    ignoring_sigpipe = ["sh", "-c", 'trap "" PIPE; exec "$@"', "sh"]
    without_a_reader(*ignoring_sigpipe, TOOL, *words, sim="h100", faults=["ecc"], status=status)


@pytest.mark.parametrize(("options", "stream"), [(["-o", "-"], "stdout"), (["--json"], "stderr")])
def test_watch_waits_for_its_command_when_the_reader_has_gone(options, stream):
    without_a_reader(
        TOOL, "watch", *options, "--", "sh", "-c", "sleep 0.1; exit 7", stream=stream, sim="h100", status=7
    )
