"""A process holds its GPU memory until it is gone, so `test` ends only after its workers, or after a bounded wait."""

import contextlib
import ctypes
import json
import os
import subprocess
from pathlib import Path

import pytest

from card_results import under_load
from exporter import children
from stage import eventually

PTRACE_CONT = 7
PTRACE_SEIZE = 0x4206
ptrace = ctypes.CDLL(None).ptrace


def has_exited(traced):
    """Also passes on the signal for which it has stopped, if any."""
    if "zombie" in Path(f"/proc/{traced}/status").read_text():
        return True
    with contextlib.suppress(ChildProcessError):  # It has exited meanwhile.
        if stop := os.waitid(os.P_PID, traced, os.WSTOPPED | os.WNOHANG):
            ptrace(PTRACE_CONT, traced, None, stop.si_status)
    return False


@pytest.mark.unsanitized
@pytest.mark.parametrize("stuck", ["the run", "the GPU's worker"])
def test_a_worker_that_does_not_go_is_waited_for_but_not_forever(tmp_path, stuck):
    with under_load(tmp_path / "calls", "2s") as (process, _):
        (run,) = children(process.pid)
        worker = run if stuck == "the run" else children(run)[0]
        # The parent of a traced process cannot reap it until the tracer has, as if it were stuck in the driver.
        if ptrace(PTRACE_SEIZE, worker, None, None) != 0:
            pytest.skip("ptrace is not allowed here")
        eventually(lambda: has_exited(worker))
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        assert json.loads(process.communicate(timeout=60)[0])["verdict"] == "pass"
        os.waitpid(worker, 0)
