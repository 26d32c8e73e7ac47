"""The Slurm prolog of the manual, as it stands there. Slurm drains a node for any exit status but 0."""

import re
import shutil

import pytest

from harness import ROOT, TOOL, execute


@pytest.mark.parametrize(
    ("machine", "visible", "faults", "status"),
    [
        ("h100x8", "3", ["bad-memory:2"], 0),
        ("h100x8", "3", ["bad-memory:3"], 1),
        ("h100x8", "", ["bad-memory"], 0),
        ("desktop", "1", [], 0),
    ],
    ids=["another job's GPU is bad", "its own is bad", "it has none", "its GPU is shared"],
)
def test_the_prolog_drains_only_for_a_bad_gpu_of_the_job(tmp_path, machine, visible, faults, status):
    (script,) = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/testing-a-card.md").read_text(), re.DOTALL)
    (tmp_path / "gpuscope").symlink_to(TOOL)
    (tmp_path / "logger").symlink_to(shutil.which("true"))
    variables = {"PATH": tmp_path, "CUDA_VISIBLE_DEVICES": visible}
    execute("/bin/sh", "-c", script, sim=machine, faults=faults, env=variables, status=status)
