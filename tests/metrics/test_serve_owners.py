"""Owners, idle time, reservations and the queue, in the metrics and in /snapshot."""

import contextlib
import subprocess

import pytest

from exporter import judge, once, serving
from harness import TOOL, document, environment, execute, gpuscope, save, shipped
from stage import eventually

BUSY = "h100x8-busy"
OWNER_LABELS = {"user", "hpc_job", "pod", "namespace", "container"}
CHAT_POD = {"pod": "chat-7d9f8b6c5-x2k4q", "namespace": "serving", "container": "vllm"}


def owners(page, metric, gpu):
    rows = [row for row in page.labels(metric) if row["gpu"] == gpu]
    return [{name: row[name] for name in OWNER_LABELS & row.keys()} for row in rows]


@pytest.mark.parametrize(("names", "metric"), [("dcgm", "DEV_GPU_UTIL"), ("dcgm-4.9", "DEV_GPU_UTIL_RATIO")])
def test_the_dcgm_names_have_dcgm_exporters_labels_of_jobs_and_pods(names, metric):
    page = once("--names", names, "--no-redact", sim=BUSY)
    assert [owners(page, f"DCGM_FI_{metric}", gpu) for gpu in "04567"] == [
        [{"hpc_job": "4211"}],
        [CHAT_POD],
        [{"pod": "notebook-0", "namespace": "research", "container": "jupyter"}],
        [{}],
        [{}],
    ]


def test_dcgm_exporters_mapping_folder_repeats_a_series_for_each_job(tmp_path):
    (tmp_path / "1").write_text("71\n72\n")
    page = once("--names", "dcgm", "--hpc-job-mapping-dir", tmp_path, sim="h100x8")
    assert owners(page, "DCGM_FI_DEV_FB_USED", "1") == [{"hpc_job": "71"}, {"hpc_job": "72"}]
    assert owners(page, "DCGM_FI_DEV_FB_USED", "0") == [{}]


def test_our_series_keep_their_labels_and_join_on_the_owners():
    page = once("--no-redact", sim=BUSY)
    assert {name for name, labels, _ in page.samples if OWNER_LABELS & labels.keys()} == {
        "gpuscope_owner_info",
        "gpuscope_owner_share_ratio",
    }
    assert owners(page, "gpuscope_owner_info", "3") == [{"user": "ben", "hpc_job": "4187"}]
    assert page.labels("gpuscope_owner_info")[0].items() > page.labels("gpuscope_power_draw_watts")[0].items()
    assert page.values("gpuscope_owner_share_ratio") == [1, 1, 1, 1, 1, 1, 0.5, 0.5]
    assert page.values("gpuscope_gpu_free") == [0] * 7 + [1]
    assert owners(once(sim=BUSY), "gpuscope_owner_info", "3") == [{"hpc_job": "4187"}]


def test_a_mig_instance_is_its_part_of_the_gpu():
    page = once(sim="a100-mig")
    assert page.values("gpuscope_owner_share_ratio") == [pytest.approx(40 / 80, abs=0.02)]
    assert page.values("gpuscope_gpu_free") == [0, 1, 1, 1]
    assert page.values("gpuscope_idle_seconds") == []


def test_odd_and_equal_owners_give_valid_series(tmp_path):
    machine = shipped(BUSY)
    odd = 'x"} 1\ninjected 1\n#'
    machine["gpus"][0]["owners"] = [{"user": user, "job": odd, "pod": "\\", "running": True} for user in "ab"]
    page = once("--names", "gpuscope,dcgm", "--from", save(machine, tmp_path / "odd.json"))
    # 3 means that it parses, and that dcgm-exporter's names break Prometheus's conventions.
    execute(judge("promtool"), "check", "metrics", input=page.text, status=3)
    assert "injected" not in page.names()
    assert page.values("gpuscope_owner_share_ratio", gpu="0", pod="\\") == [1]


def test_idle_time_grows_on_held_gpus_that_do_no_work():
    with serving(sim=BUSY, interval="300ms") as server:
        page = eventually(lambda: max((now := server.metrics()).values("gpuscope_idle_seconds")) >= 1 and now)
    assert [seconds > 0 for seconds in page.values("gpuscope_idle_seconds")] == [0, 0, 0, 1, 0, 1, 0]


def test_reservations_and_waiters_have_metrics():
    with serving(sim="h100", interval="200ms") as server, contextlib.ExitStack() as stack:
        env = environment(**server.stage())

        def run(*options):
            job = stack.enter_context(subprocess.Popen([TOOL, "run", *options, "--", "sleep", "60"], env=env))
            stack.callback(job.kill)

        assert server.metrics().values("gpuscope_reservations") == server.metrics().values("gpuscope_waiters") == [0]
        run("--memory=10GiB")
        run("--memory=20GiB")
        page = server.wait_for("gpuscope_reservations", [2])
        assert page.values("gpuscope_reservations_memory_bytes") == [30 * 2**30]
        assert page.values("gpuscope_gpu_free") == [0]
        run("--wait")
        assert server.wait_for("gpuscope_waiters", [1]).values("gpuscope_waiting_gpus") == [1]
        eventually(lambda: server.metrics().values("gpuscope_longest_wait_seconds") >= [1])
        assert len(document("list", "--from", "-", input=server.get("/snapshot")[1])["waiting"]) == 1


def test_the_snapshot_answers_as_the_machine_does_whichever_metrics_are_chosen():
    with serving("--names", "dcgm", "--no-redact", "--full-commands", sim="desktop") as server:
        snapshot = server.get("/snapshot")[1]
    for command in ["list"], ["ps"], ["pick"], ["check", TOOL]:
        live = gpuscope(*command, sim="desktop", status=None)
        assert live.stdout, live.stderr
        remote = gpuscope(*command, "--from", "-", input=snapshot, status=live.returncode)
        # The first line says where the data is from, and check puts live GPUs in CUDA's order.
        assert sorted(remote.stdout.splitlines()[1:]) == sorted(live.stdout.splitlines()[1:]), command
