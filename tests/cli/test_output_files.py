"""What -o does to the file that is already there."""

import os
import shutil
import stat
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import TOOL, execute, gpuscope, needs_root

NOBODY = 65534
EXPORT = ["export", "slurm-gres", "--from", "h100x8"]


@pytest.fixture(scope="module")
def expected():
    return gpuscope(*EXPORT).stdout


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("old\n")
    return tmp_path / "old"


@pytest.fixture
def public():
    """A folder that every user may write to, with a copy of the tool."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        shutil.copy(TOOL, folder)
        yield Path(folder)


def permissions(path):
    facts = path.stat()
    return facts.st_uid, facts.st_gid, stat.S_IMODE(facts.st_mode)


@needs_root
def test_root_leaves_a_file_to_its_owner(old, expected):
    os.chown(old, NOBODY, 4321)
    old.chmod(0o2640)
    with old.open() as reader:
        gpuscope(*EXPORT, "-o", old)
        assert reader.read() == "old\n"
    assert (permissions(old), old.read_text()) == ((NOBODY, 4321, 0o2640), expected)


@needs_root
@pytest.mark.parametrize("folder_mode", [0o777, 0o755])
def test_a_user_who_may_write_a_file_does_not_come_to_own_it(public, expected, folder_mode):
    path = public / "shared"
    path.write_text("longer than the new text\n" * 999)
    path.chmod(0o666)
    public.chmod(folder_mode)
    execute(public / "gpuscope", *EXPORT, "-o", path, user=NOBODY)
    assert (permissions(path), path.read_text()) == ((0, 0, 0o666), expected)
    assert sorted(os.listdir(public)) == ["gpuscope", "shared"]


@needs_root
def test_a_write_protected_file_stays(public):
    path = public / "roots"
    path.write_text("old\n")
    path.chmod(0o644)
    assert "Permission denied" in execute(public / "gpuscope", *EXPORT, "-o", path, user=NOBODY, status=2).stderr
    assert path.read_text() == "old\n"


def test_an_access_control_list_is_kept(old):
    # As in linux/posix_acl_xattr.h: the owner, one named user, the group, the mask and the others.
    entries = [(0x01, 6, -1), (0x02, 4, NOBODY), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(old, "system.posix_acl_access", access_list)
    except OSError:
        pytest.skip("this file system has no access control lists")
    gpuscope(*EXPORT, "-o", old)
    assert os.getxattr(old, "system.posix_acl_access") == access_list


def test_links_stay_links(old, tmp_path, expected):
    os.link(old, tmp_path / "hard")
    (tmp_path / "dangling").symlink_to("new")
    for name in ("hard", "dangling"):
        gpuscope(*EXPORT, "-o", tmp_path / name)
    assert old.read_text() == (tmp_path / "new").read_text() == expected


@pytest.mark.parametrize("hard_link", [False, True])
def test_a_write_that_has_no_room_leaves_the_old_file(old, tmp_path, hard_link):
    if hard_link:
        os.link(old, tmp_path / "hard")
    before = sorted(os.listdir(tmp_path))
    execute("sh", "-c", 'trap "" XFSZ; ulimit -f 1; exec "$@"', "sh", TOOL, *EXPORT, "-o", old, status=2)
    assert (old.read_text(), sorted(os.listdir(tmp_path))) == ("old\n", before)


@pytest.mark.parametrize("words", [EXPORT, ["watch", "--count=1", "--from=h100"]], ids=["export", "watch"])
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_a_log_that_standard_output_is_appended_to_keeps_its_lines(old, words, name):
    with old.open("a") as log:
        gpuscope(*words, "-o", name, capture_output=False, stdout=log, stderr=subprocess.DEVNULL)
    first, *added = old.read_text().splitlines()
    assert first == "old" and added
