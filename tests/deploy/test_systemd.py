"""The unit, as systemd reads it."""

import shutil

import pytest

from harness import TOOL, execute
from servers import DEPLOY

pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")


def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "gpuscope.service"
    text = (DEPLOY / "systemd/gpuscope.service").read_text()
    unit.write_text(text.replace("ExecStart=gpuscope", f"ExecStart={TOOL}"))
    assert "gpuscope.service" not in execute("systemd-analyze", "verify", "--man=no", unit).stderr
    execute("systemd-analyze", "security", "--offline=true", "--threshold=25", unit)
