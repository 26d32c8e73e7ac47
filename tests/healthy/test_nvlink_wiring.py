"""Which inactive NVLinks are faults and which are design, in live machines and in pasted text."""

import pytest

from harness import column, document, gpuscope, save
from healthy import cards
from healthy.machines import CUBE_MESH, EIGHT_BUSES, IN_FABRIC, MACHINES
from healthy.wiring import VM, all_to_all, in_pairs, meshed, on_switches, placed, snapshot, unwired

HALF_MESH = [row[:4] for row in CUBE_MESH[:4]]


def gpus(card, count):
    return placed(card, *EIGHT_BUSES[:count])


def with_mig_on_the_last(board):
    return [*board[:-1], board[-1] | {"mig.mode.current": True}]


WIRINGS = {
    "a rented board with every link down": (unwired(gpus(cards.H100 | VM, 8), listed=18), ["failed"] * 8),
    "a rented board with NVLink switched off": (gpus(cards.H100 | VM, 8), ["failed"] * 8),
    "a slice with every link down": (unwired(gpus(cards.H100 | VM, 4), listed=18), ["warning"] * 4),
    "a slice with half of each GPU's links": (on_switches(gpus(cards.A100_40GB | VM, 4), up=6, listed=12), ["ok"] * 4),
    "a board that has lost a switch": (on_switches(gpus(cards.A100_40GB, 8), up=10, listed=12), ["failed"] * 8),
    "an A800 that lists only its 8 links": (on_switches(gpus(cards.A800, 8), up=8), ["ok"] * 8),
    "an H800 that lists all 18": (on_switches(gpus(cards.H800 | IN_FABRIC, 8), up=8, listed=18), ["ok"] * 8),
    "two GPUs of a mesh of four": (meshed(gpus(cards.A100_80GB | VM, 2), all_to_all(2, 4), listed=12), ["ok"] * 2),
    "a pair with two bridges of three": (meshed(gpus(cards.A100_PCIE, 2), in_pairs(2, 8), listed=12), ["ok"] * 2),
    "a mesh whose last GPU has MIG on": (
        with_mig_on_the_last(meshed(gpus(cards.A100_80GB, 4), [*all_to_all(3, 4), [0]], listed=12)),
        ["ok"] * 4,
    ),
}


@pytest.mark.parametrize(("wired", "health"), WIRINGS.values(), ids=WIRINGS)
def test_doctor_and_list_agree_on_a_wiring(wired, health, tmp_path):
    machine = save(snapshot("node", wired), tmp_path / "machine.json")
    report = document("doctor", sim=machine, status=int("failed" in health))
    assert [gpu["health"] for gpu in report["gpus"]] == health
    assert column("health", sim=machine) == health


@pytest.mark.parametrize("host", ["cloud-v100x4", "cloud-a100-pcie-x4", "hgx-h100x4", "dgx-1"])
def test_a_link_that_is_up_at_one_end_fails_only_the_gpu_at_the_other(host, tmp_path):
    options = {"sim": save(MACHINES[host], tmp_path / "machine.json"), "faults": ["nvlink-down:1"]}
    expected = ["ok", "failed"] + ["ok"] * (len(MACHINES[host]["gpus"]) - 2)
    assert column("health", **options) == expected
    assert [gpu["health"] for gpu in document("doctor", status=1, **options)["gpus"]] == expected


def test_a_rented_board_with_every_link_down_does_not_pass_the_card_test(tmp_path):
    machine = save(snapshot("node", unwired(gpus(cards.H100 | VM, 8), listed=18)), tmp_path / "machine.json")
    assert document("test", "--only=peer-copy", sim=machine, status=1)["verdict"] == "fail"


def test_a_switch_board_that_starts_with_seven_gpus_has_an_error_and_keeps_them(tmp_path):
    machine = save(snapshot("node", on_switches(gpus(cards.H100 | IN_FABRIC, 7), up=18)), tmp_path / "machine.json")
    report = document("doctor", sim=machine, status=1)
    assert [(one["id"], one["gpu"]) for one in report["findings"] if one["severity"] != "note"] == [
        ("gpu-missing", None)
    ]
    assert gpuscope("pick", "-n7", sim=machine).stdout.count("GPU-") == 7
    gpuscope("doctor", "--expect-gpus=7", sim=machine)


def test_a_job_that_was_given_seven_gpus_of_eight_has_no_error(tmp_path):
    gpuscope("doctor", sim=save(MACHINES["cloud-h100x8"], tmp_path / "machine.json"), faults=["withheld:7"])


def nvlink_status(name, links_up, listed):
    """`nvidia-smi nvlink -s`, with this many links up on each GPU."""
    lines = []
    for index, up in enumerate(links_up):
        lines.append(f"GPU {index}: {name} (UUID: GPU-0000000{index}-0000-0000-0000-000000000000)")
        if up == 0:
            lines.append("NVML: Unable to retrieve NVLink information as all links are inActive")
        else:
            lines += [f"\t Link {link}: {'26.562 GB/s' if link < up else '<inactive>'}" for link in range(listed)]
    return "\n".join(lines) + "\n"


def topology(between):
    """`nvidia-smi topo -m`, which names no model."""
    lines = ["".join(f"\tGPU{index}" for index in range(len(between))) + "\tCPU Affinity"]
    for row, counts in enumerate(between):
        cells = [" X " if row == other else f"NV{count}" if count else "SYS" for other, count in enumerate(counts)]
        lines.append("\t".join([f"GPU{row}", *cells, "0-19"]))
    return "\n".join(lines) + "\n"


def less_one_link(between, first, second):
    return [
        [count - ({row, other} == {first, second}) for other, count in enumerate(counts)]
        for row, counts in enumerate(between)
    ]


def cut_off(between, gpu):
    return [
        [count * (gpu not in (row, other)) for other, count in enumerate(counts)] for row, counts in enumerate(between)
    ]


# The text, and the severity of nvlink-down on each GPU that has it.
PASTES = {
    "H800": (nvlink_status("NVIDIA H800", [8] * 8, 8), {}),
    "A800": (nvlink_status("NVIDIA A800-SXM4-80GB", [8] * 8, 12), {}),
    "H100 NVL": (nvlink_status("NVIDIA H100 NVL", [12, 12], 18), {}),
    "cards with no bridge": (nvlink_status("NVIDIA A100 80GB PCIe", [0] * 8, 12), {}),
    "half a V100 mesh": (nvlink_status("Tesla V100-SXM2-16GB", [4, 4, 5, 5], 6), {}),
    "a V100 of a whole mesh": (nvlink_status("Tesla V100-SXM2-32GB", [6, 6, 6, 4, 6, 6, 6, 6], 6), {3: "error"}),
    "one B200 with no link": (nvlink_status("NVIDIA B200", [18, 18, 0, 18, 18, 18, 18, 18], 18), {2: "error"}),
    "a board with no link": (nvlink_status("NVIDIA H100 80GB HBM3", [0] * 8, 18), dict.fromkeys(range(8), "error")),
    "topo of a DGX-1": (topology(CUBE_MESH), {}),
    "topo of half a mesh": (topology(HALF_MESH), {}),
    "topo of a switch board": (topology(all_to_all(8, 18)), {}),
    "topo of a pair and a card": (topology(in_pairs(3, 12)), {}),
    "topo of a DGX-1 less a link": (topology(less_one_link(CUBE_MESH, 0, 3)), {0: "warning", 3: "warning"}),
    "topo of a board less a GPU's links": (topology(cut_off(all_to_all(8, 18), 5)), {5: "error"}),
}


@pytest.mark.parametrize("name", PASTES)
def test_pasted_links(name):
    text, expected = PASTES[name]
    report = document("doctor", "--from=-", input=text, status=None)
    links = [one for one in report["findings"] if one["id"] == "nvlink-down" and one["severity"] != "note"]
    assert {one["gpu"]: one["severity"] for one in links} == expected
    assert "NVLinks" in report["checked"] or name == "cards with no bridge"  # Their text lists no link.
