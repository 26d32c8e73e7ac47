"""The scripts of deploy/slurm, by themselves and then under a real Slurm."""

import json
import os
import re
from pathlib import Path

import pytest

from exporter import Metrics
from harness import BUILD, TOOL, execute, gpuscope, needs_root, save, shipped, write_script
from healthy.machines import MACHINES
from servers import DEPLOY, isolated, under_own_kernel
from stage import eventually

UNKNOWN = ["fail=nvmlDeviceGetTotalEccErrors:2"]


def script_environment(folder, **settings):
    """What the scripts log goes to the file `logged`."""
    write_script(folder / "logger", f'echo "$@" >> {folder}/logged')
    return {"PATH": f"{folder}:{BUILD}:{os.environ['PATH']}", "SLURMD_NODENAME": "n7", **settings}


def health_check(folder, faults=(), state="IDLE", status=0, **settings):
    """The updates that the check asks of scontrol."""
    updates = folder / "updates"
    updates.write_text("")
    write_script(
        folder / "scontrol", f'echo "NodeName=n7 State={state} "\n[ "$1" != update ] || printf "%s\\n" "$@" > {updates}'
    )
    env = script_environment(folder, **settings)
    execute(DEPLOY / "slurm/gpuscope-healthcheck", sim="h100x8", faults=faults, env=env, status=status)
    return updates.read_text().splitlines()


def test_the_health_check_drains_on_errors_and_not_on_warnings(tmp_path):
    assert health_check(tmp_path) == []
    assert health_check(tmp_path, ["xid=63:3"]) == []
    *command, reason = health_check(tmp_path, ["gpu-lost:3"])
    assert command == ["update", "NodeName=n7", "State=drain"]
    assert reason.startswith("Reason=gpuscope: gpu-lost: GPU 3 ")
    assert health_check(tmp_path, GPUSCOPE_DOCTOR_OPTIONS="--expect-gpus 9")
    assert health_check(tmp_path, ["ecc:1"], GPUSCOPE_DOCTOR_OPTIONS="--ignore ecc") == []


def test_the_health_check_keeps_an_earlier_reason_and_drains_nothing_by_its_own_fault(tmp_path):
    assert health_check(tmp_path, ["gpu-lost:3"], state="IDLE+DRAIN") == []
    assert health_check(tmp_path, status=2, GPUSCOPE_DOCTOR_OPTIONS="--expect-gpsu 8") == []


@pytest.mark.parametrize("mistake", ["--ignore nvlink-dwon", "--expect-gpsu 8", "--json", "--ignore=xid,ec"])
def test_a_bad_option_is_logged_and_the_node_is_judged_by_the_others(tmp_path, mistake):
    assert "gpuscope: ecc: " in health_check(tmp_path, ["ecc:1"], GPUSCOPE_DOCTOR_OPTIONS=mistake)[-1]
    assert "skipping '--" in (tmp_path / "logged").read_text()
    assert health_check(tmp_path, ["ecc:1"], status=2, GPUSCOPE_DOCTOR_OPTIONS=f"{mistake} --ignore ecc") == []
    assert health_check(tmp_path, GPUSCOPE_DOCTOR_OPTIONS=f"--expect-gpus 9 {mistake}")


@pytest.mark.parametrize(
    ("machine", "visible", "faults", "logged"),
    [
        ("h100x8", "3", ["bad-memory:3"], "wrong word"),
        ("h100x8", "3", ["link-degraded:3"], "slow: GPU 3"),
        ("h100x8", "3", ["no-driver"], "no driver"),
        ("h100x8", "3", ["version-mismatch"], "upgraded"),
        ("h100x8", "3", ["uvm-stale"], "nvidia-uvm"),
        ("h100x8", "3", ["crash"], "crashed"),
        ("h100x8", "3", ["crash=cuInit"], "crashed"),
        ("desktop", "1", ["uvm-stale"], "nvidia-uvm"),
    ],
)
def test_the_prolog_drains_a_node_on_which_the_job_would_suffer(tmp_path, machine, visible, faults, logged):
    env = script_environment(tmp_path, CUDA_VISIBLE_DEVICES=visible)
    execute(DEPLOY / "slurm/gpuscope-prolog", sim=machine, faults=faults, env=env, status=1)
    assert logged in (tmp_path / "logged").read_text()


@pytest.mark.parametrize(
    ("machine", "visible", "faults", "options"),
    [
        pytest.param("h100x8", "3", ["bad-memory:2", "ecc:2"], "", id="another job's GPU is bad"),
        pytest.param("h100x8", "", ["no-driver"], "", id="it has no GPU"),
        pytest.param("desktop", "1", ["ecc:0"], "", id="its GPU is shared"),
        pytest.param("cloud-t4", "0", [], "", id="the slot is narrow by design"),
        pytest.param("h100", "0", ["cuda-error=304"], "", id="the host got in the test's way"),
        pytest.param("h100", "5", [], "", id="Slurm's number names no GPU"),
        pytest.param("h100x8", "3", ["nvlink-down:3"], "--expect-gpus 8 --ignore typo,nvlink-down", id="ignored"),
    ],
)
def test_the_prolog_lets_the_job_start(tmp_path, machine, visible, faults, options):
    if machine in MACHINES:
        machine = save(MACHINES[machine], tmp_path / "machine.json")
    env = script_environment(tmp_path, CUDA_VISIBLE_DEVICES=visible, GPUSCOPE_DOCTOR_OPTIONS=options)
    execute(DEPLOY / "slurm/gpuscope-prolog", sim=machine, faults=faults, env=env)


def test_the_health_check_drains_a_node_whose_health_stays_unknown(tmp_path):
    reason = health_check(tmp_path, UNKNOWN)[-1]
    assert reason.startswith("Reason=gpuscope: health unknown: ") and "GPU 2" in reason
    assert health_check(tmp_path, UNKNOWN, GPUSCOPE_DRAIN_UNKNOWN="no") == []


def simulate_node(folder):
    """Readies the folder for slurm-node, and gives the file that holds the machine's faults."""
    gpuscope("export", "slurm-gres", "-o", folder / "gres.conf", sim="h100x8")
    faults = folder / "faults"
    faults.write_text("")
    (folder / "machine").write_text("h100x8\n")
    simulator = f"{TOOL} sim $(cat {folder}/machine {faults})"
    write_script(folder / "gpuscope", f'exec {simulator} -- {TOOL} "$@"')
    return faults


def state(on_node):
    return on_node("sinfo", "--noheader", "--format=%T %E").stdout.strip()


def once_drained(on_node):
    return eventually(lambda: (now := state(on_node)).startswith("drained") and now, 60)


@pytest.mark.slow
@needs_root
def test_slurm_runs_the_prolog_and_drains_the_node_when_it_fails(tmp_path):
    faults = simulate_node(tmp_path)
    (tmp_path / "extra.conf").write_text("Prolog=/usr/local/sbin/gpuscope-prolog\nHealthCheckInterval=0\n")
    save(MACHINES["cloud-t4"], tmp_path / "t4.json")

    with isolated(Path(__file__).with_name("slurm-node"), tmp_path) as on_node:

        def job_starts(*resources):
            return on_node("srun", *resources, "echo", "started", status=None).stdout == "started\n"

        assert job_starts("--gres=gpu:1")
        for fault in ("no-driver", "version-mismatch", "uvm-stale", "crash", "bad-memory"):
            faults.write_text(f"--fault={fault}")
            assert not job_starts("--gres=gpu:1"), fault
            assert once_drained(on_node) == "drained Prolog error"
            on_node("scontrol", "update", "NodeName=node1", "State=resume")
            eventually(lambda: state(on_node).startswith("idle "), 60)

        assert job_starts()
        faults.write_text("")
        (tmp_path / "machine").write_text(f"{tmp_path}/t4.json\n")
        assert job_starts("--gres=gpu:1")
        assert "drain" not in state(on_node)


@pytest.mark.slow
@needs_root
def test_slurm_schedules_from_our_gres_conf_and_drains_the_node_on_a_fault(tmp_path):
    faults = simulate_node(tmp_path)
    with isolated(Path(__file__).with_name("slurm-node"), tmp_path) as on_node:
        visible = on_node("srun", "--gres=gpu:nvidia_h100_80gb_hbm3:2", "printenv", "CUDA_VISIBLE_DEVICES").stdout
        assert len(set(visible.strip().split(","))) == 2
        assert "not available" in on_node("srun", "--gres=gpu:9", "true", status=1).stderr
        on_node("env", "-i", "/usr/local/sbin/gpuscope-healthcheck")
        assert "drain" not in state(on_node)

        on_node("sh", "-c", "echo GPUSCOPE_DOCTOR_OPTIONS=--ignore=nvlink-dwon > /etc/default/gpuscope")
        faults.write_text("--fault=ecc:5")
        assert once_drained(on_node).startswith("drained gpuscope: ecc: GPU 5 ")
        on_node("srun", "--immediate", "--gres=gpu:1", "true", status=1)

        # By hand with no environment at all, and with slurmd's own runs of the check taken out.
        on_node("sed", "-i", "/^HealthCheck/d", "slurm.conf")
        on_node("scontrol", "reconfigure")
        faults.write_text("")
        eventually(lambda: on_node("pgrep", "gpuscope", status=None).returncode == 1)
        on_node("scontrol", "update", "NodeName=node1", "State=resume")
        assert "drain" not in state(on_node)
        faults.write_text("--fault=gpu-lost:3")
        on_node("env", "-i", "/usr/local/sbin/gpuscope-healthcheck")
        assert "gpuscope: gpu-lost: GPU 3 " in state(on_node)


@pytest.mark.slow
@needs_root
def test_slurm_runs_the_acceptance_script_and_its_status_is_the_verdict(tmp_path):
    faults = simulate_node(tmp_path)
    (tmp_path / "extra.conf").write_text("HealthCheckInterval=0\nKillOnBadExit=1\n")
    submit = ["sbatch", "--wait", "--nodelist=node1", "--nodes=1", "--gres=gpu:8", DEPLOY / "slurm/gpuscope-acceptance"]
    with isolated(Path(__file__).with_name("slurm-node"), tmp_path) as on_node:
        on_node(*submit, "--require", "count=8, name~H100 80GB")
        faults.write_text("--fault=bad-memory:5")
        on_node(*submit, "--only=memory", status=1)
    assert "pass: 1 report passed" in (tmp_path / "gpuscope-1.out").read_text()
    assert re.search(r"^node1 .* fail +\d+ +GPU 5: memory", (tmp_path / "gpuscope-2.out").read_text(), re.MULTILINE)
    assert "wrong word" in (tmp_path / "gpuscope-2/fleet.html").read_text()


@pytest.mark.slow
@needs_root
def test_a_real_job_is_traced_from_its_cgroup_to_its_number(tmp_path):
    gpuscope("export", "slurm-gres", "-o", tmp_path / "gres.conf", sim="h100x8")
    write_script(tmp_path / "gpuscope", "")  # The health check is not under test.
    machine = shipped("h100")
    machine["gpus"][0]["processes"] = [{"pid": 999999, "compute": True, "memory.used": 2**30}]
    save(machine, tmp_path / "machine.json")
    # The simulated driver names the job's process, and all else is read from the real /proc.
    (tmp_path / "trace").write_text(f"""
        srun --gres=gpu:1 true
        srun --gres=gpu:1 sh -c 'echo $$ $SLURM_JOB_ID > job.new; mv job.new job; exec env -i sleep 100' &
        until [ -e job ]; do sleep 0.2; done
        read -r pid number < job
        sed -i s/999999/$pid/ machine.json
        echo "SLURM SAYS $number"
        cat /proc/$pid/cgroup
        ask() {{ {TOOL} sim machine.json -- env -u GPUSCOPE_SYSROOT {TOOL} "$@"; }}
        echo "PS $(ask ps --json | tr -d '\\n')"
        ask serve --once --names gpuscope,dcgm | grep hpc_job
    """)
    output = under_own_kernel(f"{Path(__file__).with_name('slurm-node')} bash trace", tmp_path)
    assert "SLURM SAYS 2\n" in output and "/job_2/step_0/" in output, output
    (process,) = json.loads(output.partition("\nPS ")[2].partition("\n")[0])["processes"]
    assert process["job"] == "2"
    assert Metrics(output).names(hpc_job="2") > {"gpuscope_owner_info", "DCGM_FI_DEV_GPU_UTIL"}
