"""`test --replay` over many reports: one verdict, in which like GPUs are compared across hosts."""

import json
import random
import re
from pathlib import Path

import pytest

from card_results import STATUS, run
from exporter import judge
from fleets import (
    capped,
    compute_wrongly,
    hot,
    joined,
    low_memory_clock,
    low_sm_clock,
    node_report,
    node_snapshot,
    nodes,
    pcie_4,
    plant,
    results,
    scale,
    write_all,
)
from harness import document, execute, gpuscope, save
from healthy.machines import MACHINES

RELEASED = Path(__file__).parent.parent / "released/reports"


def judged(reports, *arguments, verdict):
    answer = document("test", "--replay=-", *arguments, input=joined(reports), status=STATUS[verdict])
    assert answer["verdict"] == verdict
    return answer["hosts"]


def named(hosts):
    return {host["host"]: [gpu["index"] for gpu in host["gpus"]] for host in hosts if host["verdict"] != "pass"}


def serial(report, gpu):
    return report["gpus"][gpu]["before"]["serial"]


@pytest.mark.parametrize(
    ("readings", "words", "next_step"),
    [
        (
            {f"pcie.link.gen.{key}": 4 for key in ("current", "max", "hostmax")},
            "PCIe generation 4 (median 5)",
            "check-slot",
        ),
        (
            {"clocks.max.memory": 1593, "memory.bandwidth": 2039 * 10**9},
            "memory clock 1593 MHz (median 2619)",
            "check-clocks",
        ),
        ({"enforced.power.limit": 500.0, "power.limit": 500.0}, "power limit 500 W (median 700)", "set-power-limit"),
    ],
)
def test_a_node_that_passes_alone_is_slow_beside_the_others(tmp_path, readings, words, next_step):
    machine = node_snapshot("odd", readings)
    alone = run(sim=save(machine, tmp_path / "machine.json"), verdict="pass")
    *others, odd = judged([*nodes(2), alone], verdict="slow")
    assert named(others) == {}
    assert odd["reason"].startswith(f"all 8 GPUs: {words}")
    assert ({gpu["next_step"] for gpu in odd["gpus"]}, odd["send_back"]) == ({next_step}, [])


@pytest.mark.parametrize("seed", range(4))
def test_ten_outliers_among_64_noisy_nodes_are_named_and_no_other(tmp_path, seed):
    def slowed(test, factor):
        return lambda gpu: scale(gpu, test, factor)

    chance = random.Random(seed)
    reports = nodes(64, noise=0.03, chance=chance)
    of_nodes = [pcie_4, low_memory_clock, capped, low_sm_clock, hot]
    of_one_gpu = [slowed("memory-speed", 0.72), slowed("host-copy", 0.6), low_sm_clock, capped, hot]
    planted = {}
    for number, (report, change) in enumerate(zip(chance.sample(reports, 10), of_nodes + of_one_gpu)):
        planted[report["host"]] = list(range(8)) if number < len(of_nodes) else [chance.randrange(8)]
        plant(report, change, planted[report["host"]])
    assert named(document("test", "--replay", write_all(tmp_path, reports), status=1)["hosts"]) == planted


def test_the_limit_follows_the_spread_of_the_fleet():
    def with_one_gpu_at_88_percent(noise):
        reports = nodes(8, noise=noise, chance=random.Random(1))
        usual = results(node_report("usual")["gpus"][0], "memory-speed")["figures"]
        for gpu in reports[0]["gpus"]:
            results(gpu, "memory-speed")["figures"] = json.loads(json.dumps(usual))
        scale(reports[0]["gpus"][2], "memory-speed", 0.88)
        return reports

    (first, *_) = judged(with_one_gpu_at_88_percent(0.005), verdict="slow")
    assert first["send_back"] == [serial(node_report("node01"), 2)]
    noisy = with_one_gpu_at_88_percent(0.04)
    document("test", "--replay=-", input=json.dumps(noisy[0]), status=1)
    judged(noisy, verdict="pass")


def test_the_text_has_a_line_for_each_node_worst_first_with_the_card_to_send_back(tmp_path):
    reports = nodes(5)
    plant(reports[1], capped)
    plant(reports[3], compute_wrongly, [5])
    text = gpuscope("test", "--replay", write_all(tmp_path, reports), "--hosts=node[01-06]", status=1).stdout
    rows = re.findall(r"^(node\d+) +(?:[\d-]{10})? +(\w+) +(\S+)", text.partition("\n\n")[0], re.MULTILINE)
    assert rows == [
        ("node04", "fail", serial(reports[3], 5)),
        ("node02", "slow", "-"),
        ("node06", "incomplete", "-"),
        *((f"node0{number}", "pass", "-") for number in (1, 3, 5)),
    ]
    assert re.search(r"power limit +700 +500 to 700 W +●·+\|·*█·* +node02\n", text)
    assert "1 report failed, 1 report slow, 3 reports passed, 1 host with no report" in text and "nccl-tests" in text


def test_the_card_is_not_blamed_for_its_host_or_for_another_job():
    reports = nodes(5)
    plant(reports[0], lambda gpu: scale(gpu, "memory-speed", 0.85))
    scale(reports[1]["gpus"][3], "memory-speed", 0.85)
    results(reports[1]["gpus"][3], "memory-speed")["hindrances"] = ["the GPU was shared: used by ada"]
    reports[1]["exclusive"] = False
    whole, shared, *_ = judged(reports, verdict="slow")
    assert ({gpu["next_step"] for gpu in whole["gpus"]}, whole["send_back"]) == ({"check-host"}, [])
    assert (shared["verdict"], shared["send_back"], "used by ada" in shared["reason"]) == ("incomplete", [], True)


def test_a_card_beyond_repair_goes_back_and_one_that_needs_a_reset_does_not():
    report = run("-i0,1", "--only=host-copy", sim="h100x8", faults=["remap-failed:0", "row-remap:1"], verdict="fail")
    (host,) = judged([report], "--hosts=h100x8", verdict="fail")
    assert [gpu["next_step"] for gpu in host["gpus"]] == ["rma", "run-doctor"]
    assert "reset" in host["gpus"][1]["fix"]


def test_the_vendors_page_has_the_evidence_of_a_failed_health(tmp_path):
    report = run("-i2", "--only=host-copy", sim="h100x8", faults=["ecc:2"], verdict="fail")
    judged([report], "--html", tmp_path / "page.html", verdict="fail")
    assert "2 uncorrectable ECC errors" in (tmp_path / "page.html").read_text()
    assert "no error counter rose" not in (tmp_path / "page.html").read_text()


def test_a_slow_nvlink_is_not_sent_to_the_pcie_slot():
    report = run("--only=peer-copy", sim="h100x8", faults=["slow-nvlink:2"], verdict="slow")
    (host,) = judged([report], "--hosts=h100x8", verdict="slow")
    assert [(gpu["index"], gpu["next_step"]) for gpu in host["gpus"]] == [(2, "check-nvlink")]


@pytest.mark.parametrize(("is_bridged", "step"), [(True, "check-nvlink"), (False, "check-slot")])
def test_a_bridged_card_is_sent_to_the_route_that_is_slow(is_bridged, step, tmp_path):
    report = run("--only=peer-copy", sim=save(MACHINES["a100-pcie-x3"], tmp_path / "m.json"), verdict="pass")
    for gpu in report["gpus"]:
        for copy in results(gpu, "peer-copy")["figures"]:
            if 0 in (gpu["index"], copy["peer"]) and (copy["nvlinks"] > 0) == is_bridged:
                copy["measured"] /= 4
    (host,) = judged([report], "--expect-gpus=3", verdict="slow")
    assert host["gpus"][0]["next_step"] == step


def test_hosts_that_are_all_short_of_a_gpu_do_not_pass_where_the_count_is_given():
    reports = nodes(3)
    for report in reports:
        del report["gpus"][7]
    judged(reports, "--expect-gpus=7", verdict="pass")
    assert all(
        "it tested 7 GPUs" in host["reason"] for host in judged(reports, "--expect-gpus=8", verdict="incomplete")
    )


def test_heat_and_time_throttled_are_compared_after_a_like_load():
    reports = nodes(4, "--only=sustained", "--duration=1s")
    for sample in results(reports[0]["gpus"][1], "sustained")["samples"]:
        sample["throttle_reasons"] = "sw_thermal_slowdown"
    plant(reports[1], hot, [2])
    for gpu in plant(reports[2], hot)["gpus"]:
        results(gpu, "sustained")["seconds"] = 600
    hosts = judged(reports, verdict="slow")
    assert named(hosts) == {"node01": [1], "node02": [2]}
    assert "time throttled" in hosts[0]["reason"] and hosts[0]["gpus"][0]["next_step"] == "check-cooling"


def test_what_differs_by_design_is_no_outlier():
    judged([plant(report, pcie_4, [7]) for report in nodes(4)], verdict="pass")
    half = nodes(4)
    for report in half[:2]:
        plant(report, capped)
    assert "half are beyond" in " ".join(gpuscope("test", "--replay=-", input=joined(half)).stdout.split())
    other_model = plant(plant(node_report("other"), capped), lambda gpu: gpu["before"].update(name="NVIDIA H100 NVL"))
    judged([*nodes(3), other_model], verdict="pass")
    judged([*nodes(3), plant(node_report("meant"), capped)], "--ignore=odd-one-out", verdict="pass")


def test_the_healthy_machines_pass_as_one_fleet(tmp_path):
    reports = []
    for host, machine in MACHINES.items():
        path = save(machine, tmp_path / "machine.json")
        reports.append(
            run("--only=host-copy,memory-speed,arithmetic-speed", f"--host={host}", sim=path, verdict="pass")
        )
    assert [host["host"] for host in judged(reports, verdict="pass")] == list(MACHINES)


def test_a_pass_does_not_undo_an_earlier_failure_and_repeats_make_no_majority():
    failed = plant(node_report("node01"), compute_wrongly, [0]) | {"taken_at": "2020-01-01T00:00:00Z"}
    later, _, earlier = judged([*nodes(2), failed], verdict="fail")
    assert ("earlier report" in earlier["reason"], "earlier" in later["reason"]) == (True, False)
    assert named(judged([*nodes(2), *[plant(node_report("odd"), capped)] * 3], verdict="slow")).keys() == {"odd"}


HOST_LISTS = {
    "n[1-3,7],login": "n1 n2 n3 n7 login",
    "gpu[08-11]": "gpu08 gpu09 gpu10 gpu11",
    "gpu[9-10],r[1-2]n[01-02]": "gpu9 gpu10 r1n01 r1n02 r2n01 r2n02",
}


@pytest.mark.parametrize(("hosts", "names"), HOST_LISTS.items())
def test_a_host_that_has_no_report_shows(hosts, names):
    there, *missing = judged(nodes(1), "--hosts", hosts, "--hosts=node01", verdict="incomplete")
    assert (there["verdict"], [host["host"] for host in missing]) == ("pass", names.split())
    assert {(host["verdict"], host["report"]) for host in missing} == {("incomplete", "missing")}


@pytest.mark.slow
@pytest.mark.parametrize(("hosts", "names"), HOST_LISTS.items())
def test_slurm_reads_those_host_lists_alike(tmp_path, hosts, names):
    (tmp_path / "slurm.conf").write_text("ClusterName=test\nSlurmctldHost=localhost\n")
    shown = execute(judge("scontrol"), "show", "hostnames", hosts, env={"SLURM_CONF": tmp_path / "slurm.conf"})
    assert shown.stdout.split() == names.split()


def test_a_host_is_known_by_its_short_name_or_by_its_file(tmp_path):
    folder = write_all(tmp_path / "reports", [node_report("Node1.cluster"), node_report("spare")])
    save(node_report("ip-10-0-0-7"), folder / "node2.json")
    save(node_report("node1.cluster"), folder / "node3.json")
    (tmp_path / "hosts").write_text("# rack 1\nnode[1-3]\r\nnode1.lab\n")
    hosts = document("test", "--replay", folder, "--hosts", tmp_path / "hosts", status=4)["hosts"]
    assert list(named(hosts)) == ["node3", "node1.lab"]
    assert [host["host"] for host in hosts if "not in --hosts" in host["reason"]] == ["spare"]


@pytest.mark.parametrize(
    "hosts", ["", "n[1-", "n[3-1]", "n[a]", "n]", "n[0-99999999999]", "n[0-999][0-999]", "./absent"]
)
def test_a_bad_host_list_is_refused(hosts):
    assert "--hosts" in gpuscope("test", "--replay", RELEASED, "--hosts", hosts, status=2).stderr


def test_damaged_and_foreign_reports_are_named_and_the_rest_are_judged(tmp_path):
    reports = nodes(3)
    write_all(tmp_path, [*reports[:2], plant(reports[2], capped)])
    (tmp_path / "node04.json").write_text(json.dumps(reports[0])[:9000])
    (tmp_path / "snapshot.json").write_text(gpuscope("snapshot", "--from=h100").stdout)
    (tmp_path / "other.json").write_text('{"name": "left-pad"}')
    result = gpuscope("test", "--replay", tmp_path, "--hosts=node[01-04]", "--json", status=2)
    hosts = json.loads(result.stdout)["hosts"]
    assert [host["host"] for host in hosts if host["report"] != "read"] == ["node04", "other", "snapshot"]
    assert [host["verdict"] for host in hosts[:3]] == ["pass", "pass", "slow"]
    assert "node04.json: it is cut short" in result.stderr and "other.json: it is not the JSON" in result.stderr


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("cut", [1, 40, 9000])
def test_joined_reports_are_read_past_a_damaged_one(cut, indent):
    first, second, third = (json.dumps(report, indent=indent) for report in nodes(3))
    hosts = document("test", "--replay=-", input=first + second[:cut] + third, status=2)["hosts"]
    assert [host["host"] for host in hosts] == ["node01", "stdin", "node03"]


def test_the_reports_of_a_release_keep_their_verdicts_in_a_fleet():
    stored = [json.loads(path.read_text()) for path in sorted(RELEASED.iterdir())]
    hosts = document("test", "--replay", RELEASED, status=1)["hosts"]
    assert [host["verdict"] for host in hosts] == [report["verdict"] for report in stored]


def test_a_host_that_tested_fewer_gpus_than_most_does_not_pass():
    reports = nodes(4)
    del reports[2]["gpus"][7]
    hosts = judged(reports, verdict="incomplete")
    assert list(named(hosts)) == ["node03"]
    assert "it tested 7 GPUs, and most hosts with this model tested 8" in hosts[2]["reason"]
    judged(reports, "--ignore=odd-one-out", verdict="pass")


def test_a_fault_of_the_machine_is_spelled_out_once():
    text = gpuscope("test", sim="h100x8", faults=["fabric-manager"], status=1).stdout
    assert text.count("the same as GPU") >= 6  # The first to be asked for a peer copy has another reason for that.
    assert text.count("enable --now nvidia-fabricmanager") == 1


def test_a_missing_card_is_not_blamed_on_another(tmp_path):
    report = run("--expect-gpus=8", sim="h100x8", faults=["gpu-missing:4"], verdict="fail")
    (host,) = judged([report], "--html", tmp_path / "page.html", verdict="fail")
    assert "the machine is not as required: count is 7" in host["reason"]
    assert "power-cycle" in (tmp_path / "page.html").read_text()
