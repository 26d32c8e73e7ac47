"""The health check, with a script in place of scontrol and then under a real Slurm."""

import json
import os
from pathlib import Path

import pytest

from exporter import Metrics, eventually
from harness import BUILD, TOOL, execute, gpuscope, save, shipped
from servers import DEPLOY, isolated, needs_root, under_own_kernel

UNKNOWN = ["fail=nvmlDeviceGetTotalEccErrors:2"]


def health_check(folder, faults=(), state="IDLE", status=0, **settings):
    """The updates that the check asks of scontrol."""
    updates = folder / "updates"
    updates.write_text("")
    (folder / "scontrol").write_text(
        f'#!/bin/sh\necho "NodeName=n7 State={state} "\n[ "$1" != update ] || printf "%s\\n" "$@" > {updates}\n'
    )
    (folder / "scontrol").chmod(0o755)
    env = {"PATH": f"{folder}:{BUILD}:{os.environ['PATH']}", "SLURMD_NODENAME": "n7", **settings}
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


def test_the_health_check_drains_a_node_whose_health_stays_unknown(tmp_path):
    reason = health_check(tmp_path, UNKNOWN)[-1]
    assert reason.startswith("Reason=gpuscope: health unknown: ") and "GPU 2" in reason
    assert health_check(tmp_path, UNKNOWN, GPUSCOPE_DRAIN_UNKNOWN="no") == []


@pytest.mark.slow
@needs_root
def test_slurm_schedules_from_our_gres_conf_and_drains_the_node_on_a_fault(tmp_path):
    gpuscope("export", "slurm-gres", "-o", tmp_path / "gres.conf", sim="h100x8")
    faults = tmp_path / "faults"
    faults.write_text("")
    (tmp_path / "gpuscope").write_text(f'#!/bin/sh\nexec {TOOL} sim h100x8 $(cat {faults}) -- {TOOL} "$@"\n')
    (tmp_path / "gpuscope").chmod(0o755)

    with isolated(Path(__file__).with_name("slurm-node"), tmp_path) as on_node:

        def state():
            return on_node("sinfo", "--noheader", "--format=%T %E").stdout.strip()

        visible = on_node("srun", "--gres=gpu:nvidia_h100_80gb_hbm3:2", "printenv", "CUDA_VISIBLE_DEVICES").stdout
        assert len(set(visible.strip().split(","))) == 2
        assert "not available" in on_node("srun", "--gres=gpu:9", "true", status=1).stderr
        on_node("env", "-i", "/usr/local/sbin/gpuscope-healthcheck")
        assert "drain" not in state()

        faults.write_text("--fault=ecc:5")
        assert eventually(lambda: (now := state()).startswith("drained") and now, 60).startswith(
            "drained gpuscope: ecc: GPU 5 "
        )
        on_node("srun", "--immediate", "--gres=gpu:1", "true", status=1)

        # By hand with no environment at all, and with slurmd's own runs of the check taken out.
        on_node("sed", "-i", "/^HealthCheck/d", "slurm.conf")
        on_node("scontrol", "reconfigure")
        faults.write_text("")
        eventually(lambda: on_node("pgrep", "gpuscope", status=None).returncode == 1)
        on_node("scontrol", "update", "NodeName=node1", "State=resume")
        assert "drain" not in state()
        faults.write_text("--fault=gpu-lost:3")
        on_node("env", "-i", "/usr/local/sbin/gpuscope-healthcheck")
        assert "gpuscope: gpu-lost: GPU 3 " in state()


@pytest.mark.slow
@needs_root
def test_a_real_job_is_traced_from_its_cgroup_to_its_number(tmp_path):
    gpuscope("export", "slurm-gres", "-o", tmp_path / "gres.conf", sim="h100x8")
    (tmp_path / "gpuscope").write_text("#!/bin/sh\n")  # The health check is not under test.
    (tmp_path / "gpuscope").chmod(0o755)
    machine = shipped("h100")
    machine["gpus"][0]["processes"] = [{"pid": 999999, "compute": True, "memory.used": 2**30}]
    save(machine, tmp_path / "machine.json")
    # The stand-in driver names the job's process, and all else is read from the real /proc.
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
