"""What redaction keeps, and that nothing it has replaced passes for real."""

import json
import re

import pytest

from exporter import serving
from harness import ROOT, TOOL, column, document, execute, gpuscope, save, shipped
from stage import eventually

BUSY = "h100x8-busy"
SECRET = "ben-private"
PATHS = ["/metrics", "/page.json", "/snapshot", "/healthz"]


@pytest.fixture(scope="module")
def redacted():
    return gpuscope("snapshot", "--redact", "--from", BUSY).stdout


def findings(snapshot):
    report = document("doctor", "--from=-", input=snapshot, status=None)
    return [(found["id"], found["severity"], found["gpu"]) for found in report["findings"]]


def with_library_in(folder, *command):
    """The words that run a command with this folder before the simulated driver's."""
    return ["sh", "-c", f'LD_LIBRARY_PATH={folder}:$LD_LIBRARY_PATH exec "$@"', "sh", *command]


@pytest.mark.parametrize("libraries", [["libcuda.so.1"], ["libcuda.so.1", "libnvidia-ml.so.1"]])
def test_the_path_of_a_broken_library_reaches_no_snapshot_and_no_page(libraries, tmp_path):
    folder = tmp_path / SECRET
    folder.mkdir()
    for library in libraries:
        (folder / library).touch()
    snapshot = execute(*with_library_in(folder, TOOL, "snapshot", "--redact"), sim="h100", status=None).stdout
    assert SECRET not in snapshot
    plain = execute(*with_library_in(folder, TOOL, "snapshot"), sim="h100", status=None).stdout
    assert SECRET in plain and findings(snapshot) == findings(plain)
    with serving("--from", save(json.loads(plain), tmp_path / "plain.json"), driver_up=None) as server:
        eventually(lambda: "first sample" not in server.get("/healthz")[1])
        assert [path for path in PATHS if SECRET in server.get(path)[1]] == []


def test_the_error_of_a_host_that_cannot_be_read_is_not_quoted(tmp_path):
    save({"schema": 1, "host": "node", "gpus": [], "host_error": f"{SECRET}: Permission denied"}, tmp_path / "n.json")
    assert SECRET in gpuscope("doctor", "--from", tmp_path, status=1).stdout
    with serving("--from", tmp_path, driver_up=0) as server:
        eventually(lambda: "first sample" not in server.get("/healthz")[1])
        assert [path for path in PATHS if SECRET in server.get(path)[1]] == []


def test_text_that_no_rule_knows_is_left_out():
    machine = json.loads(gpuscope("snapshot", sim="h100", faults=["stub-library", "xid=13"]).stdout)
    installation = machine["installation"]
    installation |= {"unexplained": [SECRET], "CUDA_VISIBLE_DEVICES": f"0,{SECRET}", "CUDA_DEVICE_ORDER": SECRET}
    installation["cuda"] |= {"message": SECRET, "library": f"/home/{SECRET}/libcuda.so.{SECRET}"}
    installation["control"] |= {"access": "denied", "keeper": SECRET}
    installation["xids"][0]["program"] = SECRET
    machine["gpus"][0] |= dict.fromkeys(["hostname", "serial", "platform.gpu_fabric_guid"], SECRET)
    assert SECRET in gpuscope("snapshot", "--from=-", input=json.dumps(machine)).stdout
    assert SECRET not in gpuscope("snapshot", "--redact", "--from=-", input=json.dumps(machine)).stdout


@pytest.mark.parametrize("path", sorted((ROOT / "machines").glob("*.json")), ids=lambda path: path.stem)
def test_only_the_fields_that_identify_a_machine_change(path):
    plain, hidden = (json.loads(gpuscope("snapshot", "--from", path, *flag).stdout) for flag in ([], ["--redact"]))
    changed = {key for old, new in zip(plain["gpus"], hidden["gpus"]) for key in old if old[key] != new[key]}
    identifying = {"host", "hostname", "uuid", "serial", "fabric.clusterUuid", "platform.chassis_serial_number"}
    assert {"host", "uuid"} <= changed
    assert changed - {"processes", "owners", "instances", "unavailable", "platform.gpu_fabric_guid"} <= identifying


@pytest.mark.parametrize(
    "fault",
    ["no-driver", "nouveau", "version-mismatch", "compat-library", "uvm-stale", "crash", "xid", "gpu-missing:1"],
)
def test_redaction_keeps_the_diagnosis(fault):
    plain = gpuscope("snapshot", sim="desktop", faults=[fault], status=None).stdout
    assert findings(plain)
    assert findings(gpuscope("snapshot", "--redact", "--from=-", input=plain, status=None).stdout) == findings(plain)


@pytest.mark.parametrize("fault", ["gpu-lost:0", "gpu-lost", "no-driver"])
def test_each_sick_host_keeps_a_name_of_its_own(fault, tmp_path):
    def name(host, *faults):
        machine = save(shipped("desktop") | {"host": host}, tmp_path / "machine.json")
        return json.loads(gpuscope("snapshot", "--redact", sim=machine, faults=faults, status=None).stdout)["host"]

    assert name("node1") == name("node1", fault) != name("node2", fault)


def test_no_replacement_looks_real(redacted):
    assert not re.search(r"(GPU|MIG)-[0-9a-f]{8}-", redacted)
    gpu = json.loads(redacted)["gpus"][0]
    assert gpu["serial"] is None
    assert all("redacted" in text for text in (gpu["uuid"], gpu["host"], gpu["owners"][0]["job"]))


def test_commands_do_not_answer_from_replacements(redacted):
    def run(*arguments, status):
        return gpuscope(*arguments, "--from=-", input=redacted, status=status)

    assert run("pick", status=0).stdout == "7\n"
    refusal = run("ps", "--user=ben", status=4)
    assert refusal.stdout == "" and "redacted" in refusal.stderr
    assert "redacted" in run("list", "-i", shipped(BUSY)["gpus"][0]["uuid"], status=2).stderr
    assert column("index", "--from=-", "-i", json.loads(redacted)["gpus"][3]["uuid"], input=redacted) == [3]


def test_a_redacted_snapshot_is_the_same_machine_to_diff_and_can_be_simulated(redacted, tmp_path):
    path = save(json.loads(redacted), tmp_path / "report.json")
    assert document("diff", path, BUSY)["differences"] == []
    swapped = shipped(BUSY)
    swapped["gpus"][1]["uuid"] = shipped("desktop")["gpus"][0]["uuid"]
    differences = document("diff", path, save(swapped, tmp_path / "swapped.json"), status=1)["differences"]
    assert [found["change"] for found in differences] == ["swapped"]
    assert all(column("cache.l2", sim=path))


@pytest.mark.parametrize("arguments", [[], ["--processes"], ["--no-redact"]])
def test_every_path_of_the_port_names_the_same_things(arguments):
    with serving(*arguments, sim=BUSY) as server:
        texts = [server.get(path)[1] for path in PATHS[:3]]
    assert all('"4187"' in text and "chat-7d9f8b6c5-x2k4q" in text for text in texts)
    assert ['"ben"' in text for text in texts] == [bool(arguments)] * 3
    assert json.loads(texts[1])["redacted"] == (not arguments)


def test_a_default_server_gives_pick_a_real_uuid_and_ps_no_false_answer():
    with serving(sim=BUSY) as server:
        source = f"--from=http://127.0.0.1:{server.port}"
        assert gpuscope("pick", source).stdout.split()[1] == shipped(BUSY)["gpus"][7]["uuid"]
        assert gpuscope("ps", "--user=ben", source, status=4).stdout == ""
