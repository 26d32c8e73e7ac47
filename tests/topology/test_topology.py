"""topo on a switched machine and on a mesh, both through the simulated driver."""

import json

import pytest

from harness import DATA, PUBLIC_DUMPS, document, gpuscope, needs_public_dumps, save, shipped


def matrix(text):
    return [line.split() for line in text.splitlines() if line[:1].isdigit()][:8]


def test_a_switched_machine():
    report = document("topo", sim="h100x8")
    assert len(report["pairs"]) == 56
    for pair in report["pairs"]:
        assert (pair["connection"], pair["switched"], pair["peer_access"]) == ("NV18", True, True)
        assert pair["path"] == ("node" if pair["from"] // 4 == pair["to"] // 4 else "sys")
    assert [gpu["numa_node"] for gpu in report["gpus"]] == [0] * 4 + [1] * 4
    assert gpuscope("topo", "--dot", sim="h100x8").stdout.count("-- nvswitch") == 8


def test_a_snapshot_keeps_it():
    snapshot = gpuscope("snapshot", sim="desktop").stdout
    assert document("topo", "--from=-", input=snapshot)["pairs"] == document("topo", sim="desktop")["pairs"]


def test_lost_gpus_and_dumps_are_unknown_not_unconnected():
    assert matrix(gpuscope("topo", sim="h100x8", faults=["gpu-lost:1"]).stdout)[0][1:4] == ["X", "?", "NV18"]
    dump = (DATA / "h100/nvidia-smi.xml").read_text().replace("</gpu>", "</gpu><gpu/>")
    assert gpuscope("topo", "--csv", "--no-header", "--from=-", input=dump).stdout == "stdin,0,1,,,,,\nstdin,1,0,,,,,\n"


def test_a_name_stays_text_in_a_graph():
    machine = shipped("gb10")
    machine["gpus"][0]["name"] = 'a"]; b\\'
    assert r"a\"]; b\\\n" in gpuscope("topo", "--dot", "--from=-", input=json.dumps(machine)).stdout


@pytest.fixture
def dgx1():
    lines = (PUBLIC_DUMPS / "topo/dgx1.txt").read_text().splitlines()
    return [[*line.split()[1:9], line.split()[-1]] for line in lines if line.startswith("GPU")]


@needs_public_dumps
def test_a_mesh_is_rebuilt_from_its_links(dgx1, tmp_path):
    machine = shipped("h100x8")
    buses = [gpu["pci.bus_id"] for gpu in machine["gpus"]]
    for gpu, row in zip(machine["gpus"], dgx1, strict=True):
        cells = list(zip(buses, row, strict=False))
        ends = [bus for bus, cell in cells if cell.startswith("NV") for _ in range(int(cell[2:]))]
        gpu["links"] = [
            {"index": i, "active": True, "remote": "gpu", "remote_bus_id": bus} for i, bus in enumerate(ends)
        ]
        gpu["peers"] = [
            {"pci.bus_id": bus, "path": "sys", "access": cell != "SYS"} for bus, cell in cells if cell != "X"
        ]
        gpu |= {"name": "Tesla V100-SXM2-16GB", "cpu_affinity": row[-1]}  # An H100 with six links would be sick.
    mesh = save(machine, tmp_path / "dgx1.json")
    text = gpuscope("topo", sim=mesh).stdout
    assert [[*row[1:9], row[-1]] for row in matrix(text)] == dgx1
    assert text.splitlines()[-8].split() == ["0", "X", "yes", "yes", "yes", "yes", "no", "no", "no"]
    assert gpuscope("topo", "--dot", sim=mesh).stdout.count("style=bold") == 16
    assert document("doctor", sim=mesh)["findings"] == []


def test_topo_shows_each_card_beside_its_gpus():
    node = document("snapshot", sim="h100x8", faults=["infiniband"])
    nics = document("topo", sim="h100x8", faults=["infiniband"])["nics"]
    nodes = [gpu["numa_node"] for gpu in node["gpus"]]
    for index, nic in enumerate(nics):
        expected = ["pix" if gpu == index else "node" if nodes[gpu] == nodes[index] else "sys" for gpu in range(8)]
        assert (nic["name"], [path["path"] for path in nic["paths"]]) == (f"mlx5_{index}", expected)
    assert len(nics) == 8
    assert "nccl-tests" in gpuscope("topo", "--from=-", input=json.dumps(node)).stdout


def test_topo_reads_the_cards_of_a_pasted_matrix():
    text = "GPU0 GPU1 NIC0 CPU Affinity\nGPU0 X NV4 PXB 0-15 0\nGPU1 NV4 X SYS 16-31 1\n"
    text += "NIC0 PXB SYS X\n\nNIC Legend:\n  NIC0: mlx5_3\n"
    [nic] = document("topo", "--from=-", input=text)["nics"]
    assert (nic["name"], nic["paths"]) == ("mlx5_3", [{"gpu": 0, "path": "pxb"}, {"gpu": 1, "path": "sys"}])
