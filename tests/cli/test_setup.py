"""scripts/install-debian, with a fake apt-get that installs nothing."""

import os

from harness import ROOT, execute, write_script


def install(folder, first_error, status):
    scripts = {
        "apt-get": f'echo "$2" >> {folder}/calls; [ -e {folder}/failed ] && exit; : > {folder}/failed; '
        f'echo "{first_error}" >&2; exit 100',
        "sudo": 'exec "$@"',
    }
    for name, script in scripts.items():
        write_script(folder / name, script)
    path = {"PATH": f"{folder}:{os.environ['PATH']}"}
    said = execute(ROOT / "scripts/install-debian", "jq", env=path, status=status).stderr
    return said, (folder / "calls").read_text().split()


def test_it_waits_for_another_apt(tmp_path):
    said, calls = install(tmp_path, "E: Could not get lock /var/lib/apt/lists/lock. It is held by process 7 (apt)", 0)
    assert "Waiting" in said and calls == ["update", "update", "install"]


def test_any_other_error_ends_it(tmp_path):
    said, calls = install(tmp_path, "E: The list of sources could not be read.", 1)
    assert "could not be read" in said and calls == ["update"]
