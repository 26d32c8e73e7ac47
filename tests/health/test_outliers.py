"""doctor compares the readings of like GPUs in a like state, within a host and across hosts."""

import json
import random

import pytest

from fleets import node_snapshot
from harness import document
from healthy.machines import MACHINES

IDLE = {"temperature.gpu": 33, "clocks.current.sm": 345}
BUSY = {"utilization.gpu": 100, "memory.used": 60 * 2**30, "power.draw": 450.0, "clocks.current.sm": 1980}
BUSY |= {"temperature.gpu": 55}
FULL_POWER = BUSY | {"power.draw": 690.0, "temperature.gpu": 62}
THERMAL = "clocks_event_reasons_counters.{}_thermal_slowdown"


def warnings(machines):
    answer = document("doctor", "--from=-", input="\n".join(map(json.dumps, machines)), status=None)
    return [finding for finding in answer["findings"] if finding["severity"] != "note"]


def others(count, readings):
    return [node_snapshot(f"node{number}", readings) for number in range(count)]


@pytest.mark.parametrize(
    ("usual", "odd", "found", "words"),
    [
        (BUSY, {"clocks.current.sm": 1005}, "throttled", "1005 MHz, against 1980 MHz"),
        (BUSY, {"clocks.current.memory": 1593}, "throttled", "1593 MHz, against 2619 MHz"),
        (IDLE, {THERMAL.format("sw"): 2400.0}, "throttled", "2400 s, against 0 s"),
        (IDLE, {THERMAL.format("hw"): 2400.0}, "throttled", "has spent 40"),
        (IDLE, {"temperature.gpu": 78}, "gpu-hot", "78 °C, against 33 °C"),
        (FULL_POWER, {"temperature.gpu": 85}, "gpu-hot", "85 °C, against 62 °C"),
        (IDLE, {"power.limit": 500.0, "enforced.power.limit": 500.0}, "odd-one-out", "500"),
    ],
)
def test_one_gpu_is_named_once(usual, odd, found, words):
    machine = node_snapshot("odd", usual, odd, gpus=[5])
    for fleet in [machine], [*others(3, usual), machine]:
        (finding,) = warnings(fleet)
        assert (finding["host"], finding["gpu"], finding["id"]) == ("odd", 5, found)
        assert words in finding["message"]


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        ({f"pcie.link.gen.{key}": 4 for key in ("current", "max", "hostmax")}, "generation at 4, against 5"),
        ({"clocks.max.memory": 1593, "clocks.current.memory": 1593}, "1593 MHz, against 2619 MHz"),
        ({"power.limit": 500.0, "enforced.power.limit": 500.0}, "500 W, against 700 W"),
        ({"temperature.gpu": 70}, "70 °C, against 33 °C"),
    ],
)
def test_a_host_that_is_odd_only_beside_the_others_is_named_once(odd, words):
    machine = node_snapshot("odd", IDLE, odd)
    assert warnings([machine, *others(1, IDLE)]) == []
    (finding,) = warnings([machine, *others(2, IDLE)])
    assert (finding["host"], finding["gpu"], finding["id"]) == ("odd", None, "odd-one-out")
    assert words in finding["message"]


@pytest.mark.parametrize(("watts", "expected"), [(150, [(2, "throttled")]), (297, [])])
def test_a_low_clock_in_a_paste_is_a_fault_unless_the_gpu_is_at_its_power_limit(watts, expected):
    lines = ["index, name, utilization.gpu [%], memory.used [MiB], power.draw [W], power.limit [W], clocks.sm [MHz]"]
    for index, (draw, clock) in enumerate([(290, 1485), (298, 1500), (watts, 720), (293, 1470)]):
        lines.append(f"{index}, Tesla V100-SXM2-32GB, 100 %, 28000 MiB, {draw}.00 W, 300.00 W, {clock} MHz")
    findings = document("doctor", "--from=-", input="\n".join(lines), status=4)["findings"]
    assert [(finding["gpu"], finding["id"]) for finding in findings if finding["severity"] != "note"] == expected


def test_busy_beside_idle_gpus_and_unlike_jobs_are_quiet():
    chance = random.Random(0)
    at_its_limit = FULL_POWER | {"clocks.current.sm": 1350, "temperature.gpu": 72}
    between_bursts = BUSY | {"utilization.gpu": 0, "temperature.gpu": 68, "clocks.current.sm": 1005}
    fleet = others(16, IDLE)
    for machine in fleet:
        for gpu in machine["gpus"]:
            gpu |= chance.choice([IDLE, IDLE, BUSY, BUSY, BUSY, FULL_POWER, at_its_limit, between_bursts])
    assert warnings(fleet) == []


def test_a_slot_that_is_slower_in_every_host_and_another_model_are_quiet():
    slower = {f"pcie.link.gen.{key}": 4 for key in ("current", "max", "hostmax")}
    fleet = [node_snapshot(f"node{number}", IDLE, slower, gpus=[7]) for number in range(4)]
    assert warnings([*fleet, node_snapshot("h200", slower | {"name": "NVIDIA H200", "power.limit": 500.0})]) == []


def test_the_healthy_machines_have_no_outlier_as_one_fleet():
    fleet = [machine | {"host": host} for host, machine in MACHINES.items()]
    fleet.append(node_snapshot("odd", IDLE, {"temperature.gpu": 78}, gpus=[5]))  # It shows that the words still match.
    assert [finding["host"] for finding in warnings(fleet) if "like GPUs" in finding["message"]] == ["odd"]
