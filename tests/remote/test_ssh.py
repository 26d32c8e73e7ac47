"""`--from ssh://…`: the words that ssh is given, with a script in its place; then a real sshd on loopback."""

import os
import shlex
import shutil
import socket
import subprocess

import pytest

from exporter import judge, serving
from harness import DATA, TOOL, column, document, execute, gpuscope, query, shipped, write_script
from hosts import closed_port
from stage import eventually

SH = shutil.which("sh")


@pytest.fixture
def fake_ssh(tmp_path):
    """Puts a script first on the PATH, so that no real ssh runs, and gives the environment."""

    def install(text):
        write_script(tmp_path / "bin/ssh", f'printf "%s\\n" "$@" > {tmp_path}/words\n{text}')
        return {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}

    return install


def test_the_host_follows_two_dashes_and_is_not_in_the_command(fake_ssh, tmp_path):
    env = fake_ssh(f"echo Welcome; cat {DATA}/h100/nvidia-smi.xml")
    assert column("host", "--from=ssh://ana@node-7.lab:2222", env=env) == ["node-7.lab:2222"]
    *options, dashes, host, command = (tmp_path / "words").read_text().splitlines()
    assert (dashes, host, options[-4:]) == ("--", "node-7.lab", ["-p", "2222", "-l", "ana"])
    assert "BatchMode=yes" in options
    assert "node-7" not in command


@pytest.mark.parametrize(
    "address",
    [
        "ssh://-oProxyCommand=x",
        "ssh://-l@node",
        "ssh://node;x",
        "ssh://$(x)",
        "ssh://a b",
        "ssh://a`x`@node",
        "ssh://node\nx",
        "ssh://node:0",
        "ssh://node/path",
        "ssh://",
        "https://127.0.0.1",
        "http://127.0.0.1/a\r\nX: y",
    ],
)
def test_an_address_that_could_mean_more_is_refused_before_ssh_runs(address, fake_ssh, tmp_path):
    assert "is no address of a host" in gpuscope("list", "--from", address, env=fake_ssh(""), status=2).stderr
    assert not (tmp_path / "words").exists()


def test_a_file_of_hosts(fake_ssh, tmp_path):
    env = fake_ssh(f"cat {DATA}/h100/nvidia-smi.xml")
    (tmp_path / "lab").write_text("node1\nana@node2 # hers\nssh://[::1]:23\n")
    assert column("host", "--hosts", tmp_path / "lab", env=env) == ["node1", "node2", "[::1]:23"]
    (tmp_path / "lab").write_text("node1\n-oProxyCommand=x\n")
    assert "line 2" in gpuscope("list", "--hosts", tmp_path / "lab", env=env, status=2).stderr
    (tmp_path / "lab").write_text("# nobody\n")
    assert "names no host" in gpuscope("list", "--hosts", tmp_path / "lab", env=env, status=2).stderr


@pytest.mark.parametrize(
    ("behavior", "cause"),
    [
        ("echo banner >&2; echo 'Permission denied (publickey).' >&2; exit 255", "node: Permission denied"),
        ("exit 127", "neither gpuscope nor nvidia-smi"),
        ("exec yes", "limit of 16 MiB"),
        ("exec yes >&2", "in time"),
        ("exec sleep 60", "in time"),
        ("echo hello", "cannot be read"),
    ],
)
def test_what_goes_wrong_is_named(behavior, cause, fake_ssh):
    timeout = "500ms" if cause == "in time" else "1m"
    result = gpuscope("list", "--from=ssh://node", "--timeout", timeout, env=fake_ssh(behavior), status=3)
    assert cause in result.stderr


@pytest.mark.slow
def test_a_driver_that_is_slow_to_start_is_waited_for(fake_ssh, tmp_path):
    host = f"{TOOL} sim h100 --fault=slow-start=11 -- env PATH={os.path.dirname(TOOL)}:$PATH"
    env = fake_ssh(f'for command; do :; done; exec {host} sh -c "$command"')
    assert column("state", "--from=ssh://node", env=env) == ["ok"]
    assert "ConnectTimeout=10" in (tmp_path / "words").read_text().splitlines()


def test_a_master_that_keeps_standard_error_open_is_not_waited_for(fake_ssh):
    env = fake_ssh(f"sleep 3 > /dev/null &\ncat {DATA}/h100/nvidia-smi.xml")
    assert column("index", "--from=ssh://node", "--timeout=2500ms", env=env) == [0]


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    """A real sshd with three users, each on a simulated machine. It has a list of users of its own, in a namespace."""
    folder = tmp_path_factory.mktemp("sshd")
    for key in ("host_key", "user_key"):
        execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    (folder / "tool").mkdir()
    (folder / "tool/gpuscope").symlink_to(TOOL)
    (folder / "shell").mkdir()
    (folder / "shell/sh").symlink_to(SH)
    # `sim` adds its nvidia-smi to the PATH.
    logins = {
        "full": f"PATH={folder}/tool:{folder}/shell exec {TOOL} sim desktop -- sh",
        "smi": f"PATH={folder}/shell exec {TOOL} sim h100x8 -- sh",
        "bare": f"PATH={folder}/shell exec sh",
    }
    shells = {user: write_script(folder / f"login-{user}", f'{login} "$@"') for user, login in logins.items()}
    (folder / "passwd").write_text("".join(f"{user}:x:1000:1000::{folder}:{shell}\n" for user, shell in shells.items()))
    with closed_port() as port:
        pass
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nAuthorizedKeysFile {folder}/user_key.pub\n"
        "PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n"
    )
    (folder / "known_hosts").write_text("lab " + (folder / "host_key.pub").read_text())
    (folder / "ssh_config").write_text(
        f"Host *\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias lab\nIdentityFile {folder}/user_key\n"
        "IdentitiesOnly yes\n"
        f"IdentityAgent none\nUserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
    )
    write_script(folder / "bin/ssh", f'exec {shutil.which("ssh")} -F {folder}/ssh_config "$@"')
    # As a user who is not root, sshd needs no folder or account of the system's.
    server = shlex.join(["unshare", "--map-user=1000", "--map-group=1000", judge("sshd"), "-D", "-e", "-f"])
    start = f"mount --bind {folder}/passwd /etc/passwd && exec {server} {folder}/sshd_config"

    def listens():
        assert process.poll() is None, (folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(["unshare", "--map-root-user", "--mount", "sh", "-c", start], stderr=log) as process,
    ):
        try:
            eventually(listens)
            yield {"PATH": f"{folder}/bin:{os.environ['PATH']}"}
        finally:
            process.terminate()


@pytest.mark.slow
def test_a_real_sshd_with_gpuscope_at_the_other_end(sshd):
    gpus = query("host,uuid,cuda.ordinal", "--from=ssh://full@desk", "--timeout=1m", env=sshd)
    assert [(gpu["host"], gpu["uuid"], gpu["cuda.ordinal"]) for gpu in gpus] == [
        ("desk", gpu["uuid"], gpu["cuda.ordinal"]) for gpu in shipped("desktop")["gpus"]
    ]


@pytest.mark.slow
def test_a_real_sshd_with_only_nvidia_smi(sshd):
    uuids = [gpu["uuid"] for gpu in shipped("h100x8")["gpus"]]
    source = ("--from=ssh://smi@big", "--timeout=1m")
    assert column("uuid", *source, env=sshd) == uuids
    assert {pair["connection"] for pair in document("topo", *source, env=sshd)["pairs"]} == {"NV18"}


@pytest.mark.slow
def test_a_lab_over_a_real_sshd(sshd, tmp_path):
    (tmp_path / "lab").write_text("full@desk\nbare@empty\nstranger@locked\nsmi@big\n")
    lab = ("--hosts", tmp_path / "lab", "--timeout=1m")
    found = document("list", *lab, env=sshd, status=3)
    assert [gpu["host"] for gpu in found["gpus"]] == ["desk"] * 3 + ["big"] * 8
    empty, locked = found["unreachable"]
    assert "neither gpuscope nor nvidia-smi" in empty["error"]
    assert "Permission denied" in locked["error"]
    assert gpuscope("pick", "-n4", *lab, env=sshd).stdout.split()[0] == "big"


@pytest.mark.slow
def test_serve_shows_a_lab_that_it_reads_over_a_real_sshd(sshd, tmp_path):
    (tmp_path / "lab").write_text("full@desk\nstranger@locked\nsmi@big\n")
    options = ("--no-redact", "--timeout=1m", "--hosts", tmp_path / "lab")
    with serving(*options, env=sshd, interval="1s", driver_up=None) as server:
        for host, machine in {"desk": "desktop", "big": "h100x8"}.items():
            page = server.wait_for("gpuscope_driver_up", [1], instance=host)
            uuids = {gpu["uuid"] for gpu in page.labels("gpuscope_gpu_info") if gpu["instance"] == host}
            assert uuids == {gpu["uuid"] for gpu in shipped(machine)["gpus"]}
        eventually(lambda: "Permission denied" in server.get("/page.json")[1])
        assert server.metrics().values("gpuscope_driver_up", instance="locked") == [0]
