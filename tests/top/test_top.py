"""top, driven in tmux."""

import itertools
import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import TOOL, execute, gpuscope, save, shipped
from hosts import http_answer, http_host, name_of, silent
from stage import eventually, staged, strike
from traces import RECORDED

# The shell outlives top, to say how it ended and whether the terminal's modes are as they were.
SESSION = """
trap : INT; ulimit -c 0; before=$(stty -g)
sh -c 'echo $$ > {folder}/pid; exec "$@"' sh {top}
status=$?; [ "$(stty -g)" = "$before" ] && echo "ended $status, modes kept"
exec cat
"""


class Terminal:
    def __init__(self, folder):
        self.folder = folder

    def tmux(self, *words, **options):
        return execute("tmux", "-u", "-f", os.devnull, "-S", self.folder / "socket", *words, **options).stdout

    def open(self, variables, *options, size=(80, 24), prefix=()):
        top = shlex.join([*prefix, TOOL, "top", "--interval", "50ms", *options])
        script = SESSION.format(folder=self.folder, top=top)
        variables = variables | {"COLUMNS": "33", "LINES": "7"}  # As left over from another terminal.
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "sh", "-c", script, env=variables)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, pattern):
        return eventually(lambda: re.search(pattern, self.screen(), re.MULTILINE), describe=self.screen).string

    def lists(self, pids):
        def listed():
            return [int(pid) for pid in re.findall(r"^ [\d:]+ +(\d+) +\w", self.screen(), re.MULTILINE)]

        eventually(lambda: listed() == pids, describe=self.screen)

    def is_restored(self, status):
        self.shows(f"ended {status}, modes kept")
        assert self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}").strip() == "010"


@pytest.fixture
def terminal():
    with tempfile.TemporaryDirectory() as folder:  # The path of a socket must be short.
        yield (window := Terminal(Path(folder)))
        window.tmux("kill-server")


def test_shows_readings_plots_and_processes(terminal):
    with staged("desktop") as variables:
        terminal.open(variables, size=(120, 36))
        terminal.shows("20733")  # The lowest of these, so the frame is drawn.
        screen = terminal.shows(r"RTX 4090 +━+\S* +97 % +━+\S+ +13\.9/24\.0 GiB +━+\S* +412/450 W +━+\S+ +71 °C")
        assert "Simulated" in screen and re.search(r"20733  ml +13\.9 GiB +96%  python train.py", screen)
        terminal.press("Down")
        terminal.shows(r"^>1 (.*\n)+UTIL 97 %(.*\n)+.*⣿⣿")
        terminal.press("?")
        terminal.shows("sort the processes")
        terminal.press("x", "q")
        terminal.is_restored(0)


@pytest.mark.parametrize(("job", "word"), [("cupy_hang", r"stalled ≥\ds"), ("jax_fp32", "FP32")])
def test_says_what_limits_a_job(terminal, job, word):
    with staged(RECORDED / f"{job}.trace") as variables:
        terminal.open(variables, size=(120, 36))
        terminal.shows(rf"^>0 .*{word}")


def test_processes_sort_and_filter(terminal):
    with staged("desktop") as variables:
        terminal.open(variables)
        terminal.lists([1412, 20733])
        terminal.press("s", "s", "s")
        terminal.shows("MEMORY▼")
        terminal.lists([20733, 1412])
        terminal.press("r")
        terminal.lists([1412, 20733])
        terminal.press("/", "TRAINq", "BSpace", "Enter")
        terminal.lists([20733])
        terminal.press("Escape")
        terminal.lists([1412, 20733])
        terminal.press("g")
        terminal.lists([1412])


def test_sixteen_gpus_fit_and_survive_any_size(terminal, tmp_path):
    machine = shipped("h100x8")
    machine["gpus"] += [
        gpu | {"index": gpu["index"] + 8, "uuid": f"GPU-0000{gpu['uuid'][8:]}", "pci.bus_id": f"00000001:{bus:02}:00.0"}
        for bus, gpu in enumerate(machine["gpus"])
    ]
    job = {"pid": 77, "user": "ml", "command": "a\x1b]0;title\x07\x1b[2Jb 模型 " + "x" * 300, "memory.used": 2**30}
    machine["gpus"][15]["processes"] = [job]
    with staged(save(machine, tmp_path / "sixteen.json")) as variables:
        terminal.open(variables)
        screen = terminal.shows(r"77  ml .*a�\]0;title��\[2Jb 模型 x+…\n(.*\n)*q quit")
        assert len(re.findall(r"^[> ]\d+ +H100.*°C", screen, re.MULTILINE)) == 16
        for size in [(1, 1), (20, 4), (300, 90), (80, 12)]:
            terminal.resize(*size)
            terminal.press("Tab", "Tab", "Tab")
        terminal.shows("0 more above, 13 below")
        terminal.press(*["Down"] * 20)
        terminal.shows("^>15 ")
        terminal.resize(160, 50)
        terminal.shows(r"SM TENSOR  STATUS\n 0 ")


def test_says_what_throttles_and_who_has_reserved(terminal):
    with staged("h100x8", ["throttled:0"]) as variables:
        terminal.open(variables, prefix=[TOOL, "run", "-i", "1", "--", "env", "-u", "CUDA_VISIBLE_DEVICES"])
        terminal.shows(r"FAILED: too hot\n.*held(.*\n)+GPU 0  the hardware has cut clocks for heat  SM 0 %  TENSOR")


def test_shows_jobs_idle_holds_the_host_and_the_queue(terminal):
    with staged("h100x8-busy") as variables:
        waiting = [TOOL, "run", "-n", "2", "--wait", "--", "true"]
        with subprocess.Popen(waiting, env=variables, stderr=subprocess.DEVNULL) as waiter:
            try:
                terminal.open(variables, size=(140, 40))
                screen = terminal.shows(r"^ 3 .*idle ≥\d+s, ben \(job 4187\)\n(.*\n)+Queue 1 .* waits for 2 GPUs")
            finally:
                waiter.kill()
        assert re.search(r"^ 5 .*idle ≥\d+s, research/", screen, re.MULTILINE) and screen.count("idle") == 2
        assert re.search(r"14\.6 on 224 CPUs .* 212\.0/2015\.0 GiB", screen)
        assert re.search(r"41200  ada +job 4211 +69\.8 GiB +\d+% +190% +18\.5 GiB +5h12m", screen)
        terminal.resize(80, 24)
        terminal.shows(r"41200 .*5h12m .*train\.py")


def test_a_busy_gpu_is_green_a_full_or_hot_one_yellow_and_only_a_failure_red(terminal, tmp_path):
    machine = shipped("desktop")
    machine["gpus"][2] |= {"memory.used": machine["gpus"][2]["memory.total"], "temperature.gpu": 85}
    path = save(machine, tmp_path / "machine.json")
    terminal.open({}, "--from", str(path), "--color", size=(120, 30), prefix=["env", "NO_COLOR=1"])
    terminal.shows("RTX 3090.*85 °C")
    screen = terminal.tmux("capture-pane", "-p", "-e")

    def bars(name):
        return re.findall(r"\[(3\d)m━", next(line for line in screen.splitlines() if name in line))

    assert bars("RTX 4090") == ["32"] * 4  # Utilization 97 %, memory 58 %, power 92 % and 71 °C.
    assert bars("RTX 3090") == ["33", "33"]  # The other two are nearly empty.
    assert "[31m" not in screen


def test_bad_health_comes_first_and_says_why(terminal):
    with staged("h100x8", ["reset-needed:5", "reset-needed:6"]) as variables:
        terminal.open(variables)
        screen = terminal.shows(r"^ 5 .*FAILED: reset(.*\n)+q quit")
        assert screen.splitlines()[1].startswith("GPU 5,6 failed: reset-needed: it needs recovery")
        assert screen.count("FAILED") == 2


def test_every_gpu_has_its_clock_and_traffic(terminal, tmp_path):
    machine = shipped("h100x8")
    traffic = {"pcie.rx": 20 * 10**9, "pcie.tx": 10**9, "nvlink.rx": 150 * 10**9, "nvlink.tx": 160 * 10**9}
    machine["gpus"][6] |= traffic | {"clocks.current.sm": 1410}
    terminal.open({}, "--from", str(save(machine, tmp_path / "machine.json")), size=(160, 30))
    terminal.shows(r"MHz +PCIe RX\+TX +NVLink RX\+TX(.*\n)+ 6 .* 1410 +21\.0 GB/s +310\.0 GB/s")
    terminal.resize(80, 24)
    terminal.press(*["Down"] * 6)
    terminal.shows(r"PCIe RX 20(.0)? GB/s(?s:.*)NVLink TX 160(.0)? GB/s")


def test_a_failure_on_a_host_far_down_is_counted_and_explained_at_the_top(terminal, tmp_path):
    for number in range(6):
        machine = shipped("h100x8") | {"host": f"node{number}"}
        if number == 5:
            machine["gpus"][7]["gpu_recovery_action"] = "reset"
        save(machine, tmp_path / f"node{number}.json")
    terminal.open({}, "--from", str(tmp_path))
    screen = terminal.shows(r"6 hosts, 1 GPU failed.*\nnode5  GPU 7 failed: reset-needed(.*\n)+q quit")
    assert "> node0" in screen
    terminal.press("Tab")
    terminal.shows(r"> node5(.*\n)+ 7 .*FAILED")


def test_outlives_a_driver_that_crashes(terminal):
    with staged("desktop") as variables:
        terminal.open(variables)
        terminal.shows("RTX 4090")
        strike(variables, "crash")
        terminal.shows("driver crashed")
        strike(variables, "gpu-lost:1")
        terminal.shows("RTX 4090 +GPU lost")
        terminal.press("q")
        terminal.is_restored(0)


def test_mig_instances_have_rows(terminal):
    with staged("a100-mig") as variables:
        terminal.open(variables)
        terminal.shows(r"0:3 └ MIG 1g.10gb(.*\n)+ 0:0 +5120  ml")


@pytest.mark.parametrize(("fault", "sign"), [("gpu-lost", "GPU lost"), ("hang", "timed out")])
def test_stays_alive_when_a_gpu_fails(terminal, fault, sign):
    with staged("desktop") as variables:
        terminal.open(variables)
        terminal.shows("RTX 4090")
        strike(variables, f"{fault}:1")
        terminal.shows(f"RTX 4090 +{sign}")
        strike(variables, f"{fault}:1 throttled:2 no-permission:0")
        terminal.press("Down", "Down")
        terminal.shows(r"no permission\n.*\n>2 .*°C")
        terminal.press("q")
        terminal.is_restored(0)


@pytest.mark.unsanitized
def test_the_sampler_is_not_forked_in_the_middle_of_drawing(terminal, tmp_path):
    preload = tmp_path / "slow_locale.so"
    execute("cc", "-shared", "-fPIC", "-o", preload, Path(__file__).with_name("slow_locale.c"))
    with staged("desktop") as variables:
        terminal.open(variables, prefix=["env", f"LD_PRELOAD={preload}"])
        terminal.shows("RTX 4090.*°C")


def test_keys_work_while_the_whole_driver_hangs(terminal):
    with staged("h100", ["hang"]) as variables:
        terminal.open(variables, "--timeout", "0")
        terminal.shows("Waiting for the driver")
        terminal.press("q")
        terminal.is_restored(0)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGSEGV])
def test_a_signal_restores_the_terminal(terminal, ending):
    terminal.open({}, "--from", "h100")
    terminal.shows("H100")
    os.kill(int((terminal.folder / "pid").read_text()), ending)
    terminal.is_restored(128 + ending)


@pytest.mark.parametrize("fault", ["version-mismatch", "crash"])
def test_a_broken_driver_is_told_on_a_restored_terminal(terminal, fault):
    with staged("h100", [fault]) as variables:
        terminal.open(variables)
        terminal.is_restored(3)
        terminal.shows("gpuscope doctor")


def test_an_unknown_terminal_and_the_c_locale_work(terminal):
    terminal.open({}, "--from", "h100", prefix=["env", "TERM=not-yet-invented", "LC_ALL=C"])
    terminal.shows("━.*°C")


def test_without_a_terminal_it_points_to_watch():
    result = gpuscope("top", "--from", "h100", stdin=subprocess.DEVNULL, status=2)
    assert "gpuscope watch" in result.stderr and result.stdout == ""


def test_a_host_that_hangs_holds_up_no_other_and_one_can_be_opened(terminal):
    temperatures = itertools.chain([41], itertools.repeat(77))

    def warming(connection, _):
        machine = shipped("desktop")
        machine["gpus"][0]["temperature.gpu"] = next(temperatures)
        connection.sendall(http_answer(json.dumps(machine)))

    with http_host(silent) as hung, http_host(warming) as good, http_host(b"") as dead:
        terminal.open({}, "--timeout=10m", *(f"--from={host}" for host in (hung, good, dead)), size=(120, 36))
        terminal.shows("77 °C")
        terminal.shows(f"{name_of(dead)}  unreachable: it closed")
        assert f"> {name_of(hung)}  waiting" in terminal.shows("3 hosts, 1 unreachable")
        terminal.press("Down", "Enter")
        terminal.shows("20733")
        terminal.press("BSpace")
        terminal.shows("3 hosts")
        terminal.press("q")
        terminal.is_restored(0)


def test_a_folder_is_read_again_and_again(terminal, tmp_path):
    (tmp_path / "one.json").write_text(json.dumps(shipped("h100")))
    terminal.open({}, "--from", str(tmp_path), size=(120, 36))
    terminal.shows("1 host")
    (tmp_path / "two.json").write_text(json.dumps(shipped("gb10")))
    assert "GB10" in terminal.shows("2 hosts")
