"""Finding a GPU, and CUDA's numbering."""

import csv
import json

import pytest

from harness import DATA, column, driver_calls, gpuscope, query, save, shipped

RECORDED_UUID = "GPU-5c1f0a7e-92d4-b6e3-48aa-0d3b7c19e2f6"
DRIVER_ANSWERS = list(csv.DictReader((DATA / "h100/visible-devices.csv").open()))
UUIDS = [gpu["uuid"] for gpu in shipped("desktop")["gpus"]]
INSTANCES = shipped("a100-mig")["gpus"][0]["instances"]


@pytest.mark.parametrize("row", DRIVER_ANSWERS, ids=lambda row: row["value_as_json"][:30])
def test_the_variables_mean_what_they_meant_to_a_real_driver(row, tmp_path):
    machine = shipped("h100")
    machine["gpus"][0]["uuid"] = RECORDED_UUID
    env = {row["variable"]: json.loads(row["value_as_json"])}
    (gpu,) = query("cuda.ordinal", sim=save(machine, tmp_path / "card.json"), env=env)
    assert gpu["cuda.ordinal"] == (0 if row["devices"] == "1" else None)


@pytest.mark.parametrize(
    "reference",
    [
        "1",
        "cuda:0",
        "CUDA:0",
        UUIDS[1],
        UUIDS[1].upper(),
        UUIDS[1][:9],
        UUIDS[1][4:],
        "00000000:21:00.0",
        "0000:21:00.0",
        "21:00.0",
    ],
)
def test_every_way_to_name_a_gpu(reference):
    assert column("name", "-i", reference, sim="desktop") == ["NVIDIA GeForce RTX 4090"]
    assert column("name", "-i", reference, "--from=desktop") == ["NVIDIA GeForce RTX 4090"]


def test_a_list_keeps_its_order():
    assert column("index", "-i", "2, 0,2", "-i", "1", sim="desktop") == [2, 0, 1]


def test_an_ambiguous_prefix_is_refused(tmp_path):
    machine = shipped("desktop")
    machine["gpus"][1]["uuid"] = UUIDS[0][:-1] + "f"
    result = gpuscope("list", "-i", UUIDS[0][:12], "--from", save(machine, tmp_path / "twins.json"), status=2)
    assert "fits 2 GPUs" in result.stderr


def test_gpus_that_differ_only_in_pci_domain(tmp_path):
    machine = shipped("desktop")
    for domain, gpu in zip((0x8, 0x9, 0x18), machine["gpus"]):
        gpu["pci.bus_id"] = f"{domain:08X}:06:00.0"
    path = save(machine, tmp_path / "domains.json")
    assert column("index", "-i", "0009:06:00.0,0018:06:00.0", sim=path) == [1, 2]
    gpuscope("list", "-i", "06:00.0", sim=path, status=2)


@pytest.mark.parametrize(
    ("machine", "env", "indices", "asks_cuda"),
    [
        ("desktop", {}, [1, 2, 0], True),
        ("desktop", {"CUDA_VISIBLE_DEVICES": "2,0"}, [0, 1], True),
        ("desktop", {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, [0, 1, 2], False),
        ("desktop", {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": "2,0"}, [2, 0], False),
        ("h100x8", {"CUDA_VISIBLE_DEVICES": "5,3,9,1"}, [5, 3], False),
    ],
)
def test_cuda_is_asked_for_its_order_only_on_mixed_cards(machine, env, indices, asks_cuda, tmp_path):
    assert column("index", "--visible", sim=machine, env=env) == indices
    assert ("cuInit" in driver_calls(tmp_path / "calls", "list", sim=machine, env=env)) == asks_cuda


def test_cudas_readings_are_joined_by_uuid_and_a_hidden_gpu_has_none():
    gpus = query("cache.l2", sim="desktop", env={"CUDA_VISIBLE_DEVICES": f"{UUIDS[2]},{UUIDS[0]}"})
    assert [gpu["cache.l2"] for gpu in gpus] == [2 * 2**20, None, 6 * 2**20]
    assert gpus[1]["unavailable"] == {"cache.l2": "hidden from CUDA"}


def test_hiding_every_gpu_says_why():
    result = gpuscope("list", "--visible", sim="h100", env={"CUDA_VISIBLE_DEVICES": ""}, status=1)
    assert "CUDA_VISIBLE_DEVICES is empty" in result.stderr


def test_a_job_in_one_mig_instance_is_judged_by_that_instance():
    env = {"CUDA_VISIBLE_DEVICES": INSTANCES[1]["uuid"]}
    (gpu,) = query(
        "uuid,memory.total,sm.count,cores,cc,cuda.ordinal,utilization.gpu", "--visible", sim="a100-mig", env=env
    )
    assert gpu == {
        "uuid": INSTANCES[1]["uuid"],
        "memory.total": 19968 * 2**20,
        "sm.count": 28,
        "cores": 28 * 64,
        "cc": "8.0",
        "cuda.ordinal": 0,
        "utilization.gpu": None,
        "unavailable": {"utilization.gpu": "not supported"},
    }


def test_mig_instances_nest_and_can_be_named():
    (gpu,) = query("uuid", sim="a100-mig")
    assert [part["uuid"] for part in gpu["instances"]] == [part["uuid"] for part in INSTANCES]
    assert column("mig.profile", "-i", f"0:1,{INSTANCES[2]['uuid']},cuda:0", sim="a100-mig") == [
        "2g.20gb",
        "1g.10gb",
        "3g.40gb",
    ]
