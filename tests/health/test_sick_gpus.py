"""Readings that mean a sick GPU, and others like them that must raise no alarm."""

import json
import re

import pytest

from harness import DATA, PUBLIC_DUMPS, column, document, gpuscope, needs_public_dumps, query, save, shipped
from health.machines import edited
from healthy.wiring import uplink
from pastes import QUERY, XML

ALL = range(8)
UNDER_LOAD = {"utilization.gpu": 98, "memory.used": 2**34}


def retired(single_bit, double_bit):
    """A card from before Ampere, which retires pages and remaps no rows."""
    counts = {"retired_pages.single_bit_ecc.count": single_bit, "retired_pages.double_bit.count": double_bit}
    return counts | {"retired_pages.pending": False, "remapped_rows.pending": None, "remapped_rows.failure": None}


def slowed(reason, seconds):
    return {f"clocks_event_reasons.{reason}": True, f"clocks_event_reasons_counters.{reason}": seconds}


def behind_switch(lanes, most_lanes):
    return uplink("00000000:5F:00.0", 5, lanes, most_lanes)


# The change to GPU 3, its health, and the finding.
SICK = [
    ({"fabric.status": "insufficient resources"}, "failed", "fabric-manager"),
    ({"virtualization_mode": "vgpu", "vgpu.licensed": False}, "failed", "unlicensed"),
    ({"temperature.memory": 98}, "warning", "memory-hot"),
    (UNDER_LOAD | {"pcie.link.gen.current": 1, "pcie.link.gen.gpucurrent": 1}, "warning", "link-degraded"),
    (UNDER_LOAD | {"pcie.link.width.current": 4}, "warning", "link-degraded"),
    ({"pcie.link.width.current": 4}, "warning", "link-degraded"),
    ({"ecc.errors.corrected.volatile.total": 2_500_000}, "warning", "ecc-corrected"),
    ({"pcie.replays": 65_535}, "warning", "pcie-replays"),
    ({"pcie.replays": 900_000}, "warning", "pcie-replays"),
    ({"remapped_rows.histogram.none": 1}, "warning", "no-spare-rows"),
    ({"power.limit": 300, "enforced.power.limit": 300}, "warning", "odd-one-out"),
    ({"vbios_version": "96.00.74.00.01"}, "warning", "odd-one-out"),
    ({"ecc.mode.current": False}, "warning", "odd-one-out"),
    ({"fabric.health.bandwidth": "degraded"}, "warning", "nvlink-down"),
    ({"pcie.link.width.current": 8, "virtualization_mode": "pass-through"}, "warning", "link-degraded"),
    ({"ecc.unrepairable_memory": True}, "failed", "unrepairable-memory"),
    ({"ecc.channel_repair_pending": True}, "failed", "repair-pending"),
    ({"ecc.tpc_repair_pending": True}, "failed", "repair-pending"),
    (retired(40, 23), "failed", "retired-pages"),
    (retired(0, 16), "warning", "retired-pages"),
    ({"remapped_rows.uncorrectable": 8}, "warning", "row-remap"),
    ({"ecc.errors.uncorrected.aggregate.total": 5000}, "warning", "ecc"),
    ({"compute_mode": "prohibited"}, "warning", "compute-prohibited"),
    (slowed("hw_thermal_slowdown", 0.2), "warning", "throttled"),
    (slowed("hw_power_brake_slowdown", None), "warning", "throttled"),
    (slowed("hw_thermal_slowdown", 360.0), "failed", "throttled"),
    (slowed("hw_power_brake_slowdown", 360.0), "failed", "throttled"),
    (slowed("sw_thermal_slowdown", 360.0) | UNDER_LOAD, "warning", "throttled"),
]
# These take long to read, or a second look.
FOR_DOCTOR_ALONE = [
    ({"inforom.checksum_validation": "corrupted"}, "warning", "inforom"),
    ({"utilization.gpu": 100}, "warning", "phantom-load"),
    ({"nvlink.errors.recovery": 5000}, "warning", "nvlink-errors"),
    ({"nvlink.errors.symbol": 5000}, "warning", "nvlink-errors"),
    ({"nvlink.ber.effective": 3e-9}, "warning", "nvlink-errors"),
    ({"clocks_event_reasons_counters.hw_thermal_slowdown": 7200.0}, "warning", "throttled"),
    (UNDER_LOAD | {"clocks_event_reasons.sw_power_cap": True, "clocks.current.sm": 345}, "warning", "throttled"),
    ({"pcie.link.gen.current": 3, "pcie.link.gen.gpucurrent": 3}, "warning", "link-degraded"),
    (UNDER_LOAD | {"clocks.current.sm": 525}, "warning", "throttled"),
    (UNDER_LOAD | {"temperature.gpu": 96}, "warning", "gpu-hot"),
    (UNDER_LOAD | {"temperature.gpu": 84, "fan.speed": 0}, "warning", "gpu-hot"),
    ({"temperature.gpu": 82}, "warning", "gpu-hot"),
    ({"temperature.threshold.max_operating": 57}, "warning", "throttled"),
    ({"ecc.errors.uncorrected.aggregate.total": 7, "ecc.errors.uncorrected.aggregate.sram": 7}, "warning", "ecc"),
    (behind_switch(4, 16), "warning", "link-degraded"),
]


def verdicts(gpus):
    return [(gpu["health"], gpu["health.findings"]) for gpu in gpus]


def only_gpu_3(health, finding):
    return [(health, finding) if index == 3 else ("ok", "") for index in ALL]


@pytest.mark.parametrize(("changes", "health", "finding"), SICK + FOR_DOCTOR_ALONE, ids=lambda value: str(value)[:40])
def test_a_sick_gpu_is_found_live_and_recorded(changes, health, finding, tmp_path):
    machine = save(edited(changes), tmp_path / "machine.json")
    expected = only_gpu_3(health, finding)
    assert verdicts(document("doctor", sim=machine, status=int(health == "failed"))["gpus"]) == expected
    assert verdicts(query("health,health.findings", "--from", machine)) == expected
    cheap = only_gpu_3("ok", "") if (changes, health, finding) in FOR_DOCTOR_ALONE else expected
    assert verdicts(query("health,health.findings", sim=machine)) == cheap


def recorded_health(snapshot, *arguments):
    return column("health", "--from=-", *arguments, input=json.dumps(snapshot))


def test_a_board_with_every_nvlink_down_has_failed():
    assert recorded_health(edited({"links": None}, ALL)) == ["failed"] * 8


@pytest.mark.parametrize(
    ("changes", "count"),
    [
        ({"links": None, "name": "NVIDIA H100 PCIe"}, 8),
        ({"links": None}, 1),
        ({"pcie.link.gen.current": 1}, 8),
        (UNDER_LOAD | {"pcie.link.width.current": 8}, 8),
        ({"temperature.memory": 94}, 8),
        ({"pcie.replays": 174}, 8),
        (retired(47, 15), 8),
        (UNDER_LOAD | {"clocks.current.sm": 525, "clocks_event_reasons.applications_clocks_setting": True}, 8),
        (UNDER_LOAD | {"clocks.current.sm": 525, "clocks_event_reasons.sw_power_cap": True, "power.draw": 690}, 8),
        ({"power.draw": 2500}, 8),
        (UNDER_LOAD | {"temperature.gpu": 84}, 8),
        ({"temperature.gpu": 82, "memory.used": 2**34}, 8),
        (slowed("sw_thermal_slowdown", 360.0), 8),
        (behind_switch(8, 16), 8),
        (behind_switch(4, 4), 8),
        ({"nvlink.ber.effective": 1e-12, "nvlink.ber.symbol": 0.0}, 8),
        ({"pcie.link.width.current": 8, "pcie.link.width.hostmax": 32}, 1),
        ({"pcie.link.width.current": 8, "pcie.link.width.hostmax": 16, "virtualization_mode": "pass-through"}, 1),
        ({"utilization.gpu": 100, "persistence_mode": False}, 8),
    ],
    ids=str,
)
def test_what_only_looks_sick_is_ok(changes, count):
    snapshot = edited(changes, ALL)
    del snapshot["gpus"][count:]
    assert recorded_health(snapshot) == ["ok"] * count


@pytest.mark.parametrize(
    ("fault", "call"),
    [
        ("ecc", "nvmlDeviceGetTotalEccErrors"),
        ("row-remap", "nvmlDeviceGetRemappedRows"),
        ("nvlink-down", "nvmlDeviceGetNvLinkState"),
    ],
)
def test_a_failed_reading_is_no_good_news(fault, call):
    options = {"sim": "h100x8", "faults": [f"{fault}:3", f"fail={call}:3"]}
    assert verdicts(query("health,health.findings", **options)) == only_gpu_3("unknown", "reading-failed")
    assert "Cannot tell" in gpuscope("doctor", status=4, **options).stdout
    gpuscope("doctor", "-i0", **options)


def test_a_missing_sensor_or_an_old_driver_is_no_failure():
    assert column("health", sim="desktop") == ["ok"] * 3
    assert column("health", sim="h100", faults=["old-driver"]) == ["ok"]


def test_a_withheld_gpu_has_no_health_and_spoils_no_other():
    gpus = query("health", sim="h100x8", faults=["no-permission:3"])
    assert [gpu["health"] for gpu in gpus] == ["ok"] * 3 + [None] + ["ok"] * 4
    assert gpus[3]["unavailable"]["health"] == "no permission"


def test_one_gpu_is_judged_beside_the_others():
    assert column("health", "-i3", sim="h100x8", faults=["nvlink-down:3"]) == ["failed"]
    assert column("health", "-i0", sim="h100x8", faults=["uvm-missing"]) == ["failed"]
    assert column("index", "--where=health!=ok", sim="h100x8", faults=["ecc:5"]) == [5]
    assert column("health", "--ignore=ecc", sim="h100", faults=["ecc"]) == ["ok"]


@pytest.mark.parametrize(
    ("lanes", "slot", "health"), [((16, 1), None, "warning"), ((16, 4), None, "ok"), ((16, 1), 1, "ok")]
)
def test_a_geforce_on_one_lane_is_degraded_unless_its_slot_has_no_more(lanes, slot, health, tmp_path):
    machine = edited({"name": "NVIDIA GeForce RTX 5090", "pstate": "p8", "links": None}, gpus=(0, 1))
    machine["gpus"] = [gpu | {"count": 2, "pcie.link.width.current": n} for gpu, n in zip(machine["gpus"], lanes)]
    machine["gpus"][1]["pcie.link.width.hostmax"] = slot
    assert column("health", sim=save(machine, tmp_path / "machine.json")) == ["ok", health]


@pytest.mark.parametrize(("lanes", "health"), [((2, 2), "ok"), ((16, 2), "warning")])
def test_v100_modules_on_two_lanes_are_degraded_only_beside_a_wider_one(lanes, health, tmp_path):
    """As on a POWER9 node, where NVLink leads to the CPU."""
    unknown_slot = {"pcie.link.width.hostmax": None, "virtualization_mode": "none"}
    machine = edited({"name": "Tesla V100-SXM2-32GB", "links": None} | unknown_slot, gpus=(0, 1))
    machine["gpus"] = [gpu | {"count": 2, "pcie.link.width.current": n} for gpu, n in zip(machine["gpus"], lanes)]
    assert column("health", sim=save(machine, tmp_path / "machine.json")) == ["ok", health]


def test_a_power_sensor_that_has_failed_is_not_taken_for_heat():
    changes = UNDER_LOAD | slowed("sw_thermal_slowdown", 1.0) | slowed("sw_power_cap", 1.0)
    snapshot = edited(changes | {"power.draw": 588, "enforced.power.limit": 35, "power.default_limit": 35})
    (finding,) = document("doctor", "--from=-", input=json.dumps(snapshot))["findings"]
    assert "power sensor" in finding["fix"]


def test_a_missing_card_is_the_machines_error_and_not_the_others():
    options = {"sim": "h100x8", "faults": ["gpu-missing:3", "xid:3"]}
    report = document("doctor", status=1, **options)
    assert [(finding["id"], finding["severity"]) for finding in report["findings"]] == [
        ("gpu-missing", "error"),
        ("xid", "error"),
    ]
    assert verdicts(report["gpus"]) == [("ok", "")] * 7
    assert len(document("pick", "-n7", **options)["gpus"]) == 7


@pytest.mark.parametrize(
    ("element", "label", "finding"),
    [
        ("unrepairable_memory", "Unrepairable Memory", "unrepairable-memory"),
        ("channel_repair_pending", "Channel Repair Pending", "repair-pending"),
        ("tpc_repair_pending", "TPC Repair Pending", "repair-pending"),
    ],
)
def test_repairs_are_read_from_nvidia_smi(element, label, finding):
    xml = XML.replace(f"<{element}>No", f"<{element}>Yes")
    plain = re.sub(rf"({label} +: )No", r"\1Yes", QUERY)
    for text in xml, plain:
        assert [row["id"] for row in document("doctor", "--from=-", input=text, status=1)["findings"]] == [finding]


def test_an_instance_has_its_gpus_health():
    (gpu,) = query("health", sim="a100-mig", faults=["ecc"])
    assert {instance["health"] for instance in gpu["instances"]} == {"failed"}


def test_a_snapshot_of_one_gpu_keeps_the_verdict_on_its_machine():
    snapshot = gpuscope("snapshot", "-i0", sim="h100x8", faults=["uvm-missing"]).stdout
    assert verdicts(query("health,health.findings", "--from=-", input=snapshot)) == [("failed", "uvm-missing")]


def test_diff_tells_of_health(tmp_path):
    changes = document("diff", "h100x8", "live", sim="h100x8", faults=["reset-needed:3"], status=1)["differences"]
    assert ("3", "ok", "failed") in [
        (row["gpu"], row["before"], row["after"]) for row in changes if row["field"] == "health"
    ]


@pytest.mark.parametrize(
    ("condition", "word"), [("compute_mode!=prohibted", "prohibited"), ("state=okk", "ok"), ("health!=faild", "failed")]
)
def test_a_misspelled_word_is_refused(condition, word):
    assert f"did you mean '{word}'" in gpuscope("list", "--from=h100", "--where", condition, status=2).stderr
    gpuscope("check", "--from=h100", "--require", condition, status=2)


@pytest.mark.parametrize(
    ("dump", "finding"),
    [("reset-required-535", "reset-needed"), ("requires-reset-values", "reset-needed"), ("unlicensed", "unlicensed")],
)
def test_a_dump_of_a_sick_gpu(dump, finding):
    assert finding in [
        row["id"] for row in document("doctor", "--from", DATA / f"dumps/{dump}.xml", status=1)["findings"]
    ]


def test_a_trimmed_dump_is_a_note():
    dump = (DATA / "h100/nvidia-smi.xml").read_text().replace("<attached_gpus>1", "<attached_gpus>8")
    (finding,) = document("doctor", "--from=-", input=dump)["findings"]
    assert (finding["id"], finding["severity"]) == ("gpus-left-out", "note")


def test_a_stale_snapshot_is_a_warning_in_doctor_and_in_lists(tmp_path):
    for host, day in {"a": "2026-03-20", "b": "2026-12-20", "c": "2026-12-21"}.items():
        save(shipped("h100") | {"host": host, "taken_at": f"{day}T10:00:00.000Z"}, tmp_path / f"{host}.json")
    (finding,) = document("doctor", "--from", tmp_path)["findings"]
    assert (finding["host"], finding["id"], finding["severity"]) == ("a", "stale-snapshot", "warning")
    assert "275 days" in finding["message"]
    assert column("health", "--from", tmp_path) == ["warning", "ok", "ok"]


def test_sixty_hosts_with_one_fault_are_one_paragraph():
    hosts = [f"node{number:02}" for number in range(60)]
    gpus = [{"name": "NVIDIA L4", "remapped_rows.pending": True}]
    fleet = "\n".join(json.dumps({"schema": 1, "host": host, "gpus": gpus}) for host in hosts)
    text = gpuscope("doctor", "--from=-", input=fleet, status=1).stdout
    assert text.count("row-remap") == text.count("Fix:") == 1
    assert all(host in text for host in hosts)


def test_a_domain_of_several_nodes_needs_an_imex_channel(tmp_path):
    for channels, expected in {0: ["no-imex-channel"], 2: []}.items():
        changes = {"fabric.clusterUuid": "5a1c0e9e-0000-4000-8000-000000000001", "imex.channels": channels}
        machine = save(edited(changes, ALL), tmp_path / "machine.json")
        assert column("imex.channels", sim=machine) == [channels] * 8
        assert [finding["id"] for finding in document("doctor", sim=machine)["findings"]] == expected


@needs_public_dumps
def test_every_dump_of_a_working_machine_is_ok():
    for path in sorted(PUBLIC_DUMPS.glob("xml/*/*.xml")):
        assert set(column("health", "--from", path)) == {"ok"}, path


@pytest.mark.parametrize(
    ("default", "asked", "enforced", "fix"),
    [(700, 200, 200, "-pl 700"), (700, 700, 200, "BMC"), (700, 450, 450, None), (115, None, 35, None)],
)
def test_a_lone_card_whose_power_limit_is_far_below_the_default(default, asked, enforced, fix):
    """At 200 W, a real H200 ran at 345 MHz under load: tests/data/h200-at-200w. The last is a laptop on battery."""
    machine = shipped("h100")
    machine["gpus"][0] |= {"power.default_limit": default, "power.limit": asked, "enforced.power.limit": enforced}
    findings = document("doctor", "--from=-", input=json.dumps(machine))["findings"]
    warnings = [(each["id"], fix in each["fix"]) for each in findings if each["severity"] == "warning"]
    assert warnings == ([("throttled", True)] if fix else [])
