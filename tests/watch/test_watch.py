"""watch: a stream of rows, and the summary of a command."""

import csv
import json
import signal
import subprocess
from datetime import datetime
from subprocess import PIPE

import pytest

from harness import TOOL, driver_calls, gpuscope, shipped
from hosts import http_answer, http_host, name_of
from stage import eventually, staged, strike

pytestmark = pytest.mark.threaded
QUICKLY = ["--interval", "10ms"]


def test_csv_has_one_header_and_a_timestamped_row_for_each_gpu():
    output = gpuscope("watch", "power.draw", "--csv", "--count", 3, *QUICKLY, sim="desktop").stdout
    header, *rows = csv.reader(output.splitlines())
    assert header == ["timestamp", "index", "power.draw"]
    assert [row[1:] for row in rows] == [["0", "12.5"], ["1", "412"], ["2", "21"]] * 3
    times = [datetime.strptime(row[0], "%Y-%m-%dT%H:%M:%S.%fZ") for row in rows[::3]]
    assert times == sorted(times) and times[0] < times[2]


def test_the_table_stays_aligned():
    lines = gpuscope("watch", "memory.used", "--count", 2, *QUICKLY, "--from", "desktop").stdout.splitlines()
    assert len(lines) == 7 and len({len(line) for line in lines}) == 1
    assert lines[2].startswith("20") and lines[2].endswith("13.9 GiB")


def test_several_hosts_share_one_stream_and_a_dead_one_is_named_once():
    with http_host(http_answer(json.dumps(shipped("desktop")))) as good, http_host(b"") as dead:
        result = gpuscope("watch", "power.draw", "--csv", "-n", 2, *QUICKLY, "--from", dead, "--from", good)
    header, *rows = csv.reader(result.stdout.splitlines())
    assert header == ["timestamp", "host", "index", "power.draw"]
    answers = [[name_of(good), *row] for row in (["0", "12.5"], ["1", "412"], ["2", "21"])]
    assert [row[1:] for row in rows] == [[name_of(dead), "", ""], *answers] * 2
    assert result.stderr.count(f"{name_of(dead)}: ") == 1


def test_a_host_that_comes_back_is_watched_again():
    answers = iter([b"", http_answer(json.dumps(shipped("h100")))])
    with http_host(lambda connection, _: connection.sendall(next(answers))) as host:
        output = gpuscope("watch", "--json", "-n", 2, *QUICKLY, "--from", "desktop", "--from", host).stdout
    samples = [json.loads(line) for line in output.splitlines()]
    assert [(len(sample["gpus"]), len(sample.get("unreachable", []))) for sample in samples] == [(3, 1), (4, 0)]


def test_a_fleet_needs_readable_files_and_a_host_that_answers():
    assert "no-such.json" in gpuscope("watch", "--from", "h100", "--from", "no-such.json", status=2).stderr
    with http_host(b"") as first, http_host(b"") as second:
        assert "no GPU answers" in gpuscope("watch", "--from", first, "--from", second, status=3).stderr


def test_fixed_facts_are_read_once(tmp_path):
    calls = driver_calls(
        tmp_path / "log", "watch", "name,pstate,fan.speed", "--count", 5, *QUICKLY, "-i", 1, sim="desktop"
    )
    assert calls.count("nvmlDeviceGetName") == 1
    assert sum(call.startswith("nvmlDeviceGetFanSpeed") for call in calls) == 5


def test_a_gpu_that_hangs_does_not_stop_the_stream():
    words = [TOOL, "watch", "state", "--json", *QUICKLY]
    with staged("desktop") as variables, subprocess.Popen(words, env=variables, stdout=PIPE, stderr=PIPE) as watch:
        states = ([gpu["state"] for gpu in json.loads(line)["gpus"]] for line in watch.stdout)
        assert next(states) == ["ok"] * 3
        strike(variables, "hang:1")
        assert ["ok", "timeout", "ok"] in states
        assert [next(states)[1] for _ in range(5)] == ["timeout"] * 5
        watch.stdout.close()
        assert watch.stderr.read().count(b"GPU 1") == 1


def test_a_command_keeps_its_output_and_status_and_gets_a_summary():
    command = ["--", "sh", "-c", "echo mine; sleep 0.2; exit 7"]
    only_the_4090 = {"CUDA_VISIBLE_DEVICES": "0"}
    result = gpuscope(
        "watch", "memory.used,name", "--json", *QUICKLY, *command, sim="desktop", env=only_the_4090, status=7
    )
    assert result.stdout == "mine\n"
    *samples, last = map(json.loads, result.stderr.splitlines())
    summary = last["summary"]
    [gpu] = summary["gpus"]
    assert summary["samples"] == len(samples) and summary["time"] >= 0.2
    assert (gpu["index"], gpu["energy_from"]) == (1, "power.draw")
    assert gpu["peak"] == gpu["mean"] == {"memory.used": 14200 * 2**20}
    assert summary["energy"] == gpu["energy"] > 412 * 0.1


def test_peak_and_mean_follow_the_samples_that_have_a_reading(tmp_path):
    log = tmp_path / "log.json"
    lose_the_gpu = f"echo gpu-lost > $GPUSCOPE_SIM/faults; until grep -q lost {log}; do sleep 0.02; done"
    words = ["watch", "power.draw", "-i", 1, "--json", "-o", log, *QUICKLY, "--", "sh", "-c", lose_the_gpu]
    assert "PEAK" in gpuscope(*words, sim="desktop").stderr
    [gpu] = json.loads(log.read_text().splitlines()[-1])["summary"]["gpus"]
    assert gpu["peak"] == gpu["mean"] == {"power.draw": 412}


def test_the_summary_keeps_fields_that_are_no_numbers(tmp_path):
    log = tmp_path / "log.json"
    throttle = f"echo throttled > $GPUSCOPE_SIM/faults; until grep -q hw_thermal {log}; do sleep 0.02; done"
    words = ["watch", "throttle_reasons", "--json", "-o", log, *QUICKLY, "--", "sh", "-c", throttle]
    assert "hw_thermal_slowdown" in gpuscope(*words, sim="h100").stderr
    *samples, last = map(json.loads, log.read_text().splitlines())
    hot = sum("hw_thermal_slowdown" in sample["gpus"][0]["throttle_reasons"] for sample in samples)
    shares = last["summary"]["gpus"][0]["values"]["throttle_reasons"]
    assert 0 < hot < len(samples)
    assert shares["hw_thermal_slowdown"] == pytest.approx(100 * hot / len(samples))


def test_without_fields_it_watches_the_usual_ones():
    header = gpuscope("watch", "--csv", "-n", 1, sim="h100").stdout.splitlines()[0]
    assert header == "timestamp,index,utilization.gpu,memory.used,power.draw,temperature.gpu"


def watch_through(fault, log, until):
    """Watches a command that brings a fault about, and lasts until a shell condition holds."""
    script = f"sleep 0.1; echo {fault} > $GPUSCOPE_SIM/faults; until {until}; do sleep 0.02; done; exit 7"
    words = ["watch", "power.draw", "-i", 1, "--json", "-o", log, *QUICKLY, "--", "sh", "-c", script]
    told = gpuscope(*words, sim="desktop", status=7).stderr
    return json.loads(log.read_text().splitlines()[-1])["summary"], told


def test_energy_is_not_given_as_whole_when_power_readings_failed(tmp_path):
    log = tmp_path / "log"
    summary, told = watch_through("fail=nvmlDeviceGetPowerUsage", log, f"grep -q null {log}")
    [gpu] = summary["gpus"]
    assert (summary["energy"], gpu["energy"], gpu["energy_from"]) == (None, None, None)
    assert 0 < gpu["partial_energy"] < 412 * summary["time"] and "partial" in told


def test_a_driver_that_crashes_does_not_orphan_the_command(tmp_path):
    summary, told = watch_through("crash", tmp_path / "log", "sleep 0.3")
    assert "crashed" in told and summary["failed_samples"] > 0 and summary["energy"] is None


def test_the_busy_machine_moves_and_its_energy_is_that_of_its_power():
    words = ["watch", "power.draw", "-i", 0, "--json", "--interval", "50ms", "--", "sleep", 1]
    *samples, last = map(json.loads, gpuscope(*words, sim="h100x8-busy").stderr.splitlines())
    [gpu] = last["summary"]["gpus"]
    assert len({sample["gpus"][0]["power.draw"] for sample in samples}) > 1 and gpu["energy_from"] == "counter"
    assert gpu["energy"] == pytest.approx(gpu["mean"]["power.draw"] * last["summary"]["time"], rel=0.5)


def test_no_wake_closes_the_driver_between_slow_samples(tmp_path):
    log = tmp_path / "log"
    words = [TOOL, "watch", "power.draw", "--no-wake", "--interval", "1h"]
    with (
        staged("h100") as variables,
        subprocess.Popen(words, env=variables | {"GPUSCOPE_SIM_LOG": log}, stdout=PIPE) as watch,
    ):
        try:
            watch.stdout.readline()
            eventually(lambda: log.read_text().split()[-1] == "nvmlShutdown", describe=log.read_text)
        finally:
            watch.kill()


def test_a_csv_file_holds_nothing_but_rows(tmp_path):
    result = gpuscope("watch", "power.draw", "--csv", "-o", tmp_path / "log", "--", "true", sim="h100")
    assert {len(row) for row in csv.reader((tmp_path / "log").read_text().splitlines())} == {3}
    assert "energy" in result.stderr


def test_a_signal_reaches_the_command_and_the_summary_still_comes():
    words = [TOOL, "watch", "power.draw", "--quiet", "--", "sh", "-c", "echo; exec sleep 60"]
    with staged("h100") as variables, subprocess.Popen(words, env=variables, stdout=PIPE, stderr=PIPE) as watch:
        watch.stdout.readline()
        watch.terminate()
        told = watch.communicate()[1]
    assert watch.returncode == -signal.SIGTERM and b"PEAK" in told and b"timestamp" not in told


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["power.drew"], 2, "power.draw"),
        (["name", "--interval", "1ms"], 2, "10ms"),
        (["name", "--count", "0"], 2, "--count"),
        (["name", "-o", "/dev/full"], 2, "No space"),
        (["name", "--where", "cc>=12.0"], 1, "no GPU matches"),
        (["name", "--", "no-such-program"], 127, "no-such-program"),
        (["name", "-o", "/no/such/folder/log", "--", "true"], 125, "cannot write"),
        (["name", "-o", "/dev/full", "--", "true"], 125, "No space"),
        (["name", "--count", "2", "--", "true"], 125, "--count"),
    ],
)
def test_bad_input_names_its_cause(words, status, cause):
    assert cause in gpuscope("watch", *words, sim="h100", status=status).stderr


@pytest.mark.parametrize(
    ("words", "faults", "status"),
    [
        (["--", "no-such-program"], [], 127),
        (["--", "true"], ["no-driver"], 125),
        (["-i", "9"], [], 2),
        (["--where", "cc>=12.0"], [], 1),
        ([], ["crash"], 3),
    ],
)
def test_a_false_start_keeps_the_old_trace_and_makes_no_new_one(tmp_path, words, faults, status):
    (tmp_path / "old.csv").write_text("yesterday")
    for name in ("old.csv", "new.csv"):
        gpuscope("watch", "-o", tmp_path / name, *words, sim="h100", faults=faults, status=status)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.csv": "yesterday"}


def test_a_command_does_not_start_if_its_trace_cannot_be_written(tmp_path):
    assert gpuscope("watch", "-o", tmp_path, "--", "echo", "ran", sim="h100", status=125).stdout == ""
