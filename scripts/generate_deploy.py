"""Writes the files of deploy/ that derive from others: the dashboard, and the Xid numbers in the alert rules."""

from __future__ import annotations

import json
import re
from pathlib import Path

from dashboard import dashboard

ROOT = Path(__file__).resolve().parent.parent


def hardware_xids() -> list[int]:
    """Those that the health checks' table makes an error, whatever the line in the log says."""
    table = (ROOT / "src/health/xid_table.cpp").read_text()
    errors = re.findall(r"XidResponse (\w+)\s*\{\s*Severity::error", table)
    rows = re.findall(r'\{(\d+), (\d+),\s*"[^"]*",\s*&(\w+)', table)
    return [code for first, last, response in rows if response in errors for code in range(int(first), int(last) + 1)]


def generated() -> dict[Path, str]:
    alerts = ROOT / "deploy/prometheus/alerts.yml"
    numbers = "|".join(map(str, hardware_xids()))
    return {
        alerts: re.sub(r'xid=~"[^"]*"', f'xid=~"{numbers}"', alerts.read_text()),
        ROOT / "deploy/grafana/dashboard.json": json.dumps(dashboard(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
