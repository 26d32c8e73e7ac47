"""doctor, test, pick and the shipped alerts are quiet on every healthy machine."""

import json
import re

import pytest

from card_results import verdicts_of_gpus
from exporter import judge, serving
from harness import ROOT, document, execute, gpuscope, save
from healthy.machines import MACHINES
from stage import eventually

ALERTS = ROOT / "deploy/prometheus/alerts.yml"
on_every_machine = pytest.mark.parametrize("machine", MACHINES.values(), ids=MACHINES)


@on_every_machine
def test_doctor_has_no_error_or_warning(machine, tmp_path):
    report = document("doctor", sim=save(machine, tmp_path / "machine.json"))
    assert [finding for finding in report["findings"] if finding["severity"] != "note"] == []
    assert report["health"] == "ok"


@on_every_machine
def test_every_gpu_passes_the_card_test(machine, tmp_path):
    count = len(machine["gpus"])
    report = document("test", f"--require=count={count}", sim=save(machine, tmp_path / "machine.json"))
    assert (report["verdict"], verdicts_of_gpus(report)) == ("pass", ["pass"] * count)


@on_every_machine
def test_pick_gives_every_gpu_without_a_warning(machine, tmp_path):
    count = len(machine["gpus"])
    picked = gpuscope("pick", "-n", count, "--ids=index", sim=save(machine, tmp_path / "machine.json"))
    assert sorted(map(int, picked.stdout.split(","))) == list(range(count))
    assert "warning" not in picked.stderr


def scraped(instance, path, faults=()):
    """What `serve` says of a machine, as promtool's input: the metrics that the alerts read, held for two hours."""
    with serving(sim=path, faults=faults, interval="1s") as server:
        page = eventually(lambda: (page := server.metrics()).labels("gpuscope_health_info") and page)
    read_by_alerts = set(re.findall(r"\w+", ALERTS.read_text()))
    for name, labels, value in [("up", {}, 1), *page.samples]:
        if name in read_by_alerts:
            target = labels | {"job": "gpuscope", "instance": instance}
            selector = ",".join(f"{label}={json.dumps(text, ensure_ascii=False)}" for label, text in target.items())
            yield {"series": f"{name}{{{selector}}}", "values": f"{value:f}x120"}


def test_no_alert_is_even_pending(tmp_path):
    paths = {host: save(machine, tmp_path / f"{host}.json") for host, machine in MACHINES.items()}
    series = [one for host, path in paths.items() for one in scraped(host, path)]
    # One sick machine shows that the rules do see these series.
    series += scraped("sick", paths["cloud-t4"], faults=["ecc"])
    question = {
        "expr": "group by (instance, alertname) (count_over_time(ALERTS[2h]))",
        "eval_time": "2h",
        "exp_samples": [{"labels": '{instance="sick", alertname="GpuFailed"}', "value": 1}],
    }
    rules_test = {"rule_files": [str(ALERTS)], "tests": [{"input_series": series, "promql_expr_test": [question]}]}
    execute(judge("promtool"), "test", "rules", save(rules_test, tmp_path / "rules_test.json"))
