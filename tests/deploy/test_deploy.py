"""The files of deploy/, tried with the programs that will read them."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import urllib.parse
import urllib.request

import pytest
import yaml

from exporter import eventually, judge, serving
from harness import BUILD, ROOT, TOOL, execute

DEPLOY = ROOT / "deploy"


@contextlib.contextmanager
def prometheus(folder, ports):
    """Runs our configuration and rules, sped up, and yields a function that makes a query."""
    for name in ("prometheus.yml", "alerts.yml"):
        (folder / name).write_text(
            re.sub(r"(interval|for): \w+", r"\1: 500ms", (DEPLOY / "prometheus" / name).read_text())
        )
    (folder / "targets.yml").write_text(json.dumps([{"targets": [f"127.0.0.1:{port}" for port in ports]}]))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(query):
        with opener.open(f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': query})}") as response:
            return json.load(response)["data"]["result"]

    log = folder / "log"
    command = [
        judge("prometheus"),
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        f"--web.listen-address={address}",
    ]
    with log.open("w") as output, subprocess.Popen(command, cwd=folder, stderr=output) as process:
        try:
            eventually(lambda: "Server is ready" in log.read_text(), 60)
            yield ask
        finally:
            process.kill()


def test_prometheus_fills_the_dashboard_and_alerts_on_a_lost_gpu(tmp_path):
    with contextlib.ExitStack() as stack:
        every_name = ("--names", "gpuscope,dcgm,dcgm-4.9", "--processes")
        servers = [
            stack.enter_context(serving(*every_name, sim=name, interval="500ms"))
            for name in ("h100x8", "a100-mig", "desktop")
        ]
        ask = stack.enter_context(prometheus(tmp_path, [server.port for server in servers]))
        eventually(lambda: len(ask("count_over_time(gpuscope_driver_up[1m]) > 2")) == 3, 60)

        dashboard = json.loads((DEPLOY / "grafana/dashboard.json").read_text())
        queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
        pickers = [
            re.fullmatch(r"label_values\((.*), \w+\)", one["query"]) for one in dashboard["templating"]["list"][1:]
        ]
        for query in queries + [picker[1] for picker in pickers]:
            assert ask(re.sub(r"\$__\w+", "1m", re.sub(r"\$instance|\$gpu", ".*", query))), query
        # NVIDIA's own dashboard asks for these six, under the old names or the new.
        for name in [
            "DEV_GPU_TEMP",
            "DEV_POWER_USAGE",
            "DEV_SM_CLOCK",
            "DEV_GPU_UTIL",
            "DEV_FB_USED",
            "PROF_PIPE_TENSOR_ACTIVE",
            "DEV_GPU_TEMP_CELSIUS",
            "DEV_BOARD_POWER_WATTS",
            "DEV_SM_CLOCK_HERTZ",
            "DEV_GPU_UTIL_RATIO",
            "DEV_FB_USED_BYTES",
            "PROF_TENSOR_UTIL_RATIO",
        ]:
            assert ask(f'DCGM_FI_{name}{{gpu="7"}}'), name
        assert ask("ALERTS") == []

        servers[0].set_faults("xid:3 gpu-lost:3 ecc:1 row-remap:2 throttled:4 nvlink-down:5")
        firing = 'ALERTS{alertstate="firing"}'
        alerts = eventually(lambda: len(found := ask(firing)) >= 6 and found)
        assert sorted((alert["metric"]["gpu"], alert["metric"]["alertname"]) for alert in alerts) == [
            ("1", "GpuUncorrectedErrors"),
            ("2", "GpuRowRemapPending"),
            ("3", "GpuHardwareXid"),
            ("3", "GpuLost"),
            ("4", "GpuSlowedDown"),
            ("5", "GpuNvlinkDown"),
        ]
        assert ask('gpuscope_power_draw_watts{gpu="3"}') == []


def test_promtool_accepts_the_configuration_and_passes_the_rules_tests():
    execute(judge("promtool"), "check", "config", DEPLOY / "prometheus/prometheus.yml")
    execute(judge("promtool"), "test", "rules", DEPLOY / "prometheus/alerts_test.yml")


def health_check(folder, faults=(), state="IDLE", options="", status=0):
    """The updates that the check asks of scontrol, which a script plays."""
    updates = folder / "updates"
    updates.write_text("")
    (folder / "scontrol").write_text(
        f'#!/bin/sh\necho "NodeName=n7 State={state} "\n[ "$1" != update ] || printf "%s\\n" "$@" > {updates}\n'
    )
    (folder / "scontrol").chmod(0o755)
    env = {
        "PATH": f"{folder}:{BUILD}:{os.environ['PATH']}",
        "SLURMD_NODENAME": "n7",
        "GPUSCOPE_DOCTOR_OPTIONS": options,
    }
    execute(DEPLOY / "slurm/gpuscope-healthcheck", sim="h100x8", faults=faults, env=env, status=status)
    return updates.read_text().splitlines()


def test_the_health_check_drains_a_node_on_doctors_errors_alone(tmp_path):
    assert health_check(tmp_path) == []
    *command, reason = health_check(tmp_path, ["gpu-lost:3"])
    assert command == ["update", "NodeName=n7", "State=drain"]
    assert reason.startswith("Reason=gpuscope: gpu-lost: ")
    assert health_check(tmp_path, options="--expect-gpus 9")
    assert health_check(tmp_path, ["gpu-lost:3"], state="IDLE+DRAIN") == []
    assert health_check(tmp_path, options="--expect-gpsu 8", status=2) == []


def test_the_daemonsets_arguments_and_probe_work():
    (container,) = yaml.safe_load((DEPLOY / "kubernetes/daemonset.yaml").read_text())["spec"]["template"]["spec"][
        "containers"
    ]
    command, listen, address, *arguments = container["args"]
    assert (command, listen, address) == ("serve", "--listen", f":{container['ports'][0]['containerPort']}")
    with serving(*arguments, sim="h100", faults=["no-driver"], driver_up=0) as server:
        assert server.get(container["livenessProbe"]["httpGet"]["path"])[0] == 200


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "gpuscope.service"
    unit.write_text(
        (DEPLOY / "systemd/gpuscope.service").read_text().replace("ExecStart=gpuscope", f"ExecStart={TOOL}")
    )
    assert "gpuscope.service" not in execute("systemd-analyze", "verify", "--man=no", unit).stderr
    execute("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
