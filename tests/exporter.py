"""Runs `gpuscope serve` on loopback, and reads its metrics."""

import contextlib
import http.client
import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import ROOT, TOOL, environment, execute, sim_prefix
from stage import eventually, strike

HEALTHY = "gpuscope_gpu_healthy"


def judge(name):
    """Where a program such as promtool or slurmd is: unpacked by the setup scripts, or else installed."""
    unpacked = [f"{ROOT}/.tools/{one}" for one in ("servers/usr/bin", "servers/usr/sbin", "kubernetes/bin")]
    folders = [*unpacked, os.environ["PATH"], "/usr/sbin"]
    return shutil.which(name, path=":".join(folders)) or name


class Metrics:
    def __init__(self, text):
        self.text = text
        self.samples = [
            (
                name,
                {key: re.sub(r"\\(.)", r"\1", text) for key, text in re.findall(r'(\w+)="((?:\\.|[^"])*)"', labels)},
                float(value),
            )
            for name, labels, value in re.findall(r"^(\w+)(\{.*\}|) (\S+)$", text, re.MULTILINE)
        ]

    def names(self, **wanted):
        return {name for name, labels, _ in self.samples if wanted.items() <= labels.items()}

    def labels(self, metric):
        return [labels for name, labels, _ in self.samples if name == metric]

    def values(self, metric, **wanted):
        return [value for name, labels, value in self.samples if name == metric and wanted.items() <= labels.items()]


def once(*arguments, before=(), **options):
    """The metrics of `serve --once`. `before` is the words of a program that runs it."""
    return Metrics(execute(*before, TOOL, "serve", "--once", *arguments, **options).stdout)


def node_labels(text):
    return dict(line.split("=") for line in text.splitlines() if not line.startswith("#"))


def children(pid):
    return [int(child) for child in execute("pgrep", "-P", pid, status=None).stdout.split()]


class Server:
    def __init__(self, process, simulated):
        self.process = process
        greeting = process.stderr.readline()
        address = re.search(r"http://127.0.0.1:(\d+)/metrics", greeting)
        assert address, greeting
        self.port = int(address[1])
        self.pid = children(process.pid)[0] if simulated else process.pid

    def get(self, path, method="GET"):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=5)) as connection:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def metrics(self):
        return Metrics(self.get("/metrics")[1])

    def wait_for(self, metric, values, **labels):
        """The first scrape in which the metric has these values."""
        return eventually(lambda: (page := self.metrics()).values(metric, **labels) == values and page)

    def variable(self, name):
        variables = Path(f"/proc/{self.pid}/environ").read_text().split("\0")
        return next(text for text in variables if text.startswith(f"{name}=")).partition("=")[2]

    def stage(self):
        """The variables with which another program sees the server's simulated machine."""
        names = ("LD_LIBRARY_PATH", "GPUSCOPE_SIM", "GPUSCOPE_SYSROOT", "GPUSCOPE_LOCK_DIR")
        return {name: self.variable(name) for name in names}

    def set_faults(self, faults):
        strike(self.stage(), faults)


@contextlib.contextmanager
def serving(*arguments, sim=None, faults=(), env=None, interval="100ms", driver_up=1):
    command = [TOOL, "serve", "--listen", "127.0.0.1:0", "--interval", interval, *map(str, arguments)]
    prefix = sim_prefix(sim, faults) if sim else []
    with subprocess.Popen(
        [*prefix, *command], env=environment(**env or {}), stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            server = Server(process, simulated=bool(sim))
            if driver_up is not None:
                server.wait_for("gpuscope_driver_up", [driver_up])
            yield server
        finally:
            process.terminate()
        assert process.wait(timeout=5) == 0, process.stderr.read()
