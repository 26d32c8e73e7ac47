"""Runs the built tool, on its own or against the simulated driver."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GPUSCOPE_BUILD", ROOT / "build")).resolve()
TOOL = str(BUILD / "gpuscope")
DATA = ROOT / "tests/data"
PUBLIC_DUMPS = Path(os.environ.get("GPUSCOPE_PUBLIC_DUMPS", ROOT.parent / "shared/public-dumps")).resolve()
PYTHON_PACKAGE = {"PYTHONPATH": ROOT / "python", "GPUSCOPE_LIBRARY": BUILD / "libgpuscope.so.1"}

needs_public_dumps = pytest.mark.skipif(
    not PUBLIC_DUMPS.is_dir(), reason="GPUSCOPE_PUBLIC_DUMPS names no folder; see tests/public-dumps.md"
)
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make device files or act for another user")
needs_gpu = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="this machine has no NVIDIA GPU")


def environment(**variables):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("CUDA_")}
    return inherited | {key: str(value) for key, value in variables.items()}


def sim_prefix(machine, faults=()):
    """The words that run whatever follows them against a simulated machine."""
    return [TOOL, "sim", str(machine), *(f"--fault={fault}" for fault in faults), "--"]


def in_sysroot(setup):
    """The words that run a shell command in the simulated machine's sysroot, and then whatever follows them."""
    return ["sh", "-c", f'cd "$GPUSCOPE_SYSROOT" && {setup} && exec "$@"', "sh"]


def execute(*command, sim=None, faults=(), env=None, status=0, **options):
    """Runs any program, and asserts its exit status unless that is None."""
    words = [*(sim_prefix(sim, faults) if sim else []), *map(str, command)]
    options = {"capture_output": True, "text": True, "timeout": 120} | options
    result = subprocess.run(words, env=environment(**env or {}), **options)
    assert status is None or result.returncode == status, f"exit {result.returncode}\n{result.stdout}{result.stderr}"
    return result


def gpuscope(*arguments, **options):
    return execute(TOOL, *arguments, **options)


def document(*arguments, **options):
    return json.loads(gpuscope(*arguments, "--json", **options).stdout)


def query(fields, *arguments, **options):
    return document("query", fields, *arguments, **options)["gpus"]


def column(field, *arguments, **options):
    return [gpu[field] for gpu in query(field, *arguments, **options)]


def driver_calls(log, *arguments, env=None, **options):
    """The names of the simulator's functions that a command called, in order."""
    log.write_text("")
    gpuscope(*arguments, env={"GPUSCOPE_SIM_LOG": log} | (env or {}), **options)
    return log.read_text().split()


def shipped(name):
    """A shipped machine as a dictionary, to change and then save()."""
    return json.loads((ROOT / "machines" / f"{name}.json").read_text())


def save(machine, path):
    path.write_text(json.dumps(machine))
    return path


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path
