"""`list` over 100 hosts of eight GPUs that each answer after 200 ms, beside one such host."""

from __future__ import annotations

import contextlib
import http.server
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from measure import TOOL, medians, within

HOSTS = 100
DELAY_SECONDS = 0.2


def start_host(snapshot: bytes, stack: contextlib.ExitStack) -> str:
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            time.sleep(DELAY_SECONDS)
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(snapshot), snapshot))

    server = stack.enter_context(http.server.HTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=server.serve_forever, args=(3600,), daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}"


def main() -> None:
    # Every field with its reasons, which is more than `serve` sends.
    snapshot = subprocess.run([TOOL, "sim", "h100x8", "--", TOOL, "snapshot"], check=True, capture_output=True).stdout
    with contextlib.ExitStack() as stack:
        addresses = [start_host(snapshot, stack) for _ in range(HOSTS)]
        lab = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "hosts"
        lab.write_text("\n".join(addresses))
        ms = medians(
            {"all": [TOOL, "list", "--hosts", str(lab)], "one": [TOOL, "list", "--from", addresses[0]]}, runs=7
        )
    within(f"list of {HOSTS} hosts over HTTP", ms["all"], "of one", ms["one"], 3)
