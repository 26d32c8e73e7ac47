"""The judging, on what real cards gave (recorded/), and on those results changed into other cards' and other faults'.

The other cards' figures are from their data sheets and from published measurements.
"""

import copy
import json

import pytest

from card_results import RECORDED, figure, replayed, result, verdicts, verdicts_of_gpus
from harness import document, gpuscope


def recorded(name="h100"):
    return json.loads((RECORDED / f"{name}.json").read_text())


def set_fields(report, fields):
    for when in ("before", "after"):
        report["gpus"][0][when].update(fields)


def set_samples(report, test, gpu=0, **values):
    for sample in result(report, test, gpu)["samples"]:
        sample.update(values)


def scale(report, test, share, *, with_clock=False, gpu=0):
    for row in result(report, test, gpu)["figures"]:
        row["measured"] *= share
        if with_clock and "clock_mhz" in row:
            row["clock_mhz"] *= share


@pytest.mark.parametrize("name", ["h100", "h200"])
def test_sound_cards_pass(name):
    report = replayed(recorded(name))
    assert (report["verdict"], report["origin"], report["live"]) == ("pass", "measured", False)
    assert figure(report, "sustained", "at the power limit")["measured"] > 90


def test_the_peaks_are_those_of_the_data_sheets():
    h100, h200 = replayed(recorded()), replayed(recorded("h200"))
    assert figure(h100, "memory-speed", "write and verify")["peak"] == pytest.approx(3350, rel=0.01)
    assert figure(h200, "memory-speed", "write and verify")["peak"] == pytest.approx(4800, rel=0.01)
    assert figure(h100, "host-copy", "to the GPU")["peak"] == pytest.approx(63, rel=0.01)
    assert figure(h100, "arithmetic-speed", "FP32")["peak"] == pytest.approx(67, rel=0.02)
    assert figure(h100, "arithmetic-speed", "FP64")["peak"] == pytest.approx(34, rel=0.02)
    tensor = figure(h100, "arithmetic-speed", "BF16")
    assert tensor["peak"] * 1830 / tensor["clock_mhz"] == pytest.approx(989, rel=0.01)


def test_a_real_rival_is_slow():
    report = replayed(recorded("h100-with-a-rival"))
    assert verdicts(report) == {"memory-speed": "slow", "arithmetic-speed": "slow"}


def test_really_planted_faults_are_shown_as_planted():
    text = gpuscope("test", "--replay", RECORDED / "h100-with-planted-faults.json", status=1).stdout
    assert text.startswith("Recording: ")
    assert "multiprocessor 77 computed BF16 wrongly" in text  # As the report stored it
    assert "Faults were planted on purpose" in text


@pytest.mark.parametrize("test", ["memory-speed", "host-copy", "arithmetic-speed", "sustained"])
@pytest.mark.parametrize(("share", "verdict"), [(0.95, "pass"), (0.7, "slow")])
def test_each_speed_has_a_floor(test, share, verdict):
    report = recorded()
    scale(report, test, share)
    report = replayed(report)
    assert (report["verdict"], verdicts(report)[test]) == (verdict, verdict)


@pytest.mark.parametrize(
    ("reasons", "limit", "verdict", "words"),
    [
        ("sw_power_cap", 700, "pass", ""),
        ("sw_power_cap", 200, "slow", "its power limit is set to 200 W, and the default is 700 W"),
        ("sw_power_cap,sw_thermal_slowdown", 700, "slow", "slowed for heat"),
        ("hw_slowdown,hw_power_brake_slowdown", 700, "slow", "power brake"),
        ("applications_clocks_setting", 700, "slow", "a setting holds its clocks down"),
        ("none", 700, "slow", "of 1980 MHz"),
        (None, 700, "pass", ""),
    ],
)
def test_half_the_clock_is_sound_only_at_the_default_power_limit(reasons, limit, verdict, words):
    report = recorded()
    scale(report, "sustained", 0.5, with_clock=True)
    set_samples(report, "sustained", throttle_reasons=reasons)
    set_fields(report, {"enforced.power.limit": limit})
    found = result(replayed(report), "sustained")
    assert found["verdict"] == verdict
    assert words in found["reason"]


@pytest.mark.parametrize(("reasons", "verdict"), [("sw_thermal_slowdown", "slow"), ("sw_power_cap", "pass")])
def test_drift_counts_only_with_heat(reasons, verdict):
    report = recorded()
    samples = [sample for sample in result(report, "sustained")["samples"] if sample["speed"]]
    for number, sample in enumerate(samples):
        sample.update(speed=800 if number < len(samples) / 2 else 640, throttle_reasons=reasons)
    report = replayed(report)
    assert (report["verdict"], figure(report, "sustained", "drift")["measured"]) == (verdict, -20)


@pytest.mark.parametrize(("slowed", "verdict"), [(1, "pass"), (2, "slow")])
def test_one_sample_of_hardware_slowdown_is_no_verdict(slowed, verdict):
    report = recorded()
    test = result(report, "sustained")
    test["samples"] = [sample for sample in test["samples"] if sample["speed"]][:8]
    for sample in test["samples"][:slowed]:
        sample["throttle_reasons"] = "hw_slowdown"
    assert replayed(report)["verdict"] == verdict


def test_a_link_that_stays_a_generation_behind_is_named():
    report = recorded()
    scale(report, "host-copy", 0.5)
    set_samples(report, "host-copy", pcie_generation=4)
    assert "stayed at generation 4 of 5" in result(replayed(report), "host-copy")["reason"]
    set_fields(report, {"pcie.link.gen.max": 4})
    assert replayed(report)["verdict"] == "pass"


@pytest.mark.parametrize(
    ("name", "capability", "multiprocessors", "megahertz", "data_sheet"),
    [
        ("Tesla V100-SXM2-16GB", "7.0", 80, 1530, (15.7, 7.8, 125)),
        ("Tesla T4", "7.5", 40, 1590, (8.1, 0.254, 65)),
        ("NVIDIA A100-SXM4-80GB", "8.0", 108, 1410, (19.5, 9.7, 312)),
        ("NVIDIA GeForce RTX 3090", "8.6", 82, 1695, (35.6, 0.556, 71)),
        ("NVIDIA L40S", "8.9", 142, 2520, (91.6, 1.43, 362)),
        ("NVIDIA GeForce RTX 5090", "12.0", 170, 2407, (104.8, 1.64, 209.5)),
    ],
)
def test_other_cards_peaks_follow_from_their_architecture(name, capability, multiprocessors, megahertz, data_sheet):
    report = recorded()
    set_fields(report, {"name": name, "compute_cap": capability, "clocks.max.sm": megahertz})
    for row, peak in zip(result(report, "arithmetic-speed")["figures"], data_sheet, strict=True):
        row.update(measured=peak / 2, multiprocessors=multiprocessors, clock_mhz=megahertz)
        row["instruction"] = row["instruction"].replace("wgmma", "mma.sync")
    found = result(replayed(report), "arithmetic-speed")
    assert [row["peak"] for row in found["figures"]] == pytest.approx(data_sheet, rel=0.015)
    assert found["verdict"] == "slow"


@pytest.mark.parametrize(
    ("fields", "test", "name"),
    [
        ({"name": "NVIDIA H20"}, "arithmetic-speed", "BF16"),
        ({"name": "NVIDIA H800 PCIe"}, "arithmetic-speed", "FP64"),
        ({"c2c.mode": True}, "host-copy", "to the GPU"),
        ({"protected_memory.total": 1 << 30}, "host-copy", "to the host"),
        ({"virtualization_mode": "vgpu"}, "memory-speed", "write and verify"),
    ],
)
def test_an_unverified_figure_is_never_slow(fields, test, name):
    report = recorded()
    set_fields(report, fields)
    figure(report, test, name)["measured"] /= 10
    report = replayed(report)
    assert (report["verdict"], figure(report, test, name)["expected"]) == ("pass", None)


def test_like_gpus_are_compared_with_each_other():
    report = recorded()
    report["gpus"] = [copy.deepcopy(report["gpus"][0]) for _ in range(3)]
    for index, gpu in enumerate(report["gpus"]):
        gpu["before"]["index"] = index
    scale(report, "memory-speed", 0.85, gpu=1)
    assert verdicts_of_gpus(replayed(report)) == ["pass", "slow", "pass"]
    assert "2 GPUs like it" in replayed(report)["gpus"][1]["reason"]
    report["gpus"][1]["before"]["enforced.power.limit"] = 500
    assert replayed(report)["verdict"] == "pass"


@pytest.mark.parametrize(
    ("counter", "rise", "verdict", "words"),
    [
        ("ecc.errors.corrected.volatile.total", 3, "pass", "3 new correctable ECC errors"),
        ("ecc.errors.uncorrected.volatile.total", 1, "fail", "1 new uncorrectable ECC error"),
        ("remapped_rows.uncorrectable", 1, "fail", "1 new remapped row"),
        ("pcie.replays", 5, "pass", "5 new PCIe replays"),
        ("pcie.replays", 500, "fail", "500 new PCIe replays"),
        ("pcie.replays", None, "incomplete", "pcie.replays can no longer be read"),
    ],
)
def test_counters_are_compared(counter, rise, verdict, words):
    report = recorded()
    gpu = report["gpus"][0]
    gpu["before"][counter] = 7
    gpu["after"][counter] = rise and 7 + rise
    gpu = replayed(report)["gpus"][0]
    assert gpu["verdict"] == verdict
    assert words in gpu["health"]["reason"]


@pytest.mark.parametrize(
    ("change", "verdict"),
    [({"xids": [79]}, "fail"), ({"xids": [13]}, "pass"), ({"after": {}}, "fail"), ({"tests": []}, "incomplete")],
    ids=str,
)
def test_the_rest_of_a_gpus_verdict(change, verdict):
    report = recorded()
    report["gpus"][0].update(change)
    assert replayed(report)["verdict"] == verdict


def test_the_file_may_come_through_a_terminal_or_windows(tmp_path):
    pasted = "$ gpuscope test --json\n" + json.dumps(recorded(), indent=2) + "\n$ \n"
    (tmp_path / "pasted").write_bytes(pasted.replace("\n", "\r\n").encode("utf-16"))
    assert document("test", "--replay", tmp_path / "pasted") == replayed(recorded())


def test_text_from_the_file_stays_text():
    report = recorded()
    result(report, "memory")["reason"] = "\x1b[2J"
    set_fields(report, {"name": "\x1b[2J", "health.findings": "\x1b[2J"})
    assert "\x1b" not in gpuscope("test", "--replay=-", input=json.dumps(report)).stdout


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"verdict": "pass"', '"verdict": "fine"'),
        ('"id": "memory"', '"id": "bogus"'),
        ('"figures": [', '"figures": [7, '),
        ('"multiprocessors": 132', '"multiprocessors": 1e300'),
        ('"gpus":', '"cards":'),
        ('"schema": 1', '"schema": 2'),
        ("}", ""),
    ],
)
def test_a_damaged_file_is_refused(old, new):
    text = json.dumps(recorded())
    assert old in text
    gpuscope("test", "--replay=-", input=text.replace(old, new), status=2)
