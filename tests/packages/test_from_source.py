"""Building from a git URL, and what a user is told when something is missing."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import BUILD, ROOT, execute
from packages.installed import NAME, build_cmake_project, check_python_environment, played

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("source")]
# These builds configure, link and install for real, but take the objects that are already compiled.
REUSE_OBJECTS = f"-DCMAKE_CXX_COMPILER_LAUNCHER={Path(__file__).with_name('reuse-objects')};{BUILD}"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as it stands, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    git = [
        "git",
        f"--git-dir={folder}",
        f"--work-tree={ROOT}",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
    ]
    execute("git", "init", "--bare", "--initial-branch=main", folder)
    execute(*git, "add", "--all", cwd=ROOT)
    execute(*git, "commit", "--message=Working tree", cwd=ROOT)
    return f"file://{folder}"


def pip_wheel(repository, folder, *cmake_options, **options):
    defines = [f"--config-settings=cmake.define.{option.removeprefix('-D')}" for option in cmake_options]
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", "--wheel-dir", folder]
    return execute(*pip, *defines, f"git+{repository}", timeout=1200, **options)


def test_pip_from_git_and_the_wheel_that_it_builds(repository, tmp_path):
    pip_wheel(repository, tmp_path, REUSE_OBJECTS)
    (wheel,) = tmp_path.glob("gpuscope-*-py3-none-*.whl")
    check_python_environment(wheel, tmp_path)


def test_pip_from_git_names_exactly_what_is_missing(repository, tmp_path):
    headers = tmp_path / "root/usr/include"
    headers.mkdir(parents=True)
    for entry in Path("/usr/include").iterdir():
        if entry.name not in ("fmt", "pugixml.hpp"):
            (headers / entry.name).symlink_to(entry)
    only_there = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}/root", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    message = " ".join(pip_wheel(repository, tmp_path, *only_there, status=1).stderr.split())
    assert "are missing: fmt/core.h pugixml.hpp On Debian or Ubuntu" in message
    assert "sudo apt-get install libfmt-dev libpugixml-dev Without root" in message


def test_cmake_from_git_as_a_subdirectory(repository, tmp_path):
    source = shutil.copytree(ROOT / "examples/cpp", tmp_path / "cpp")
    fetch = f"""include(FetchContent)
        FetchContent_Declare(gpuscope GIT_REPOSITORY {repository} GIT_TAG main)
        FetchContent_MakeAvailable(gpuscope)"""
    listing = source / "CMakeLists.txt"
    listing.write_text(listing.read_text().replace("find_package(gpuscope REQUIRED)", fetch))
    assert played(BUILD / "gpuscope", build_cmake_project(source, REUSE_OBJECTS)).startswith(NAME)


@pytest.mark.parametrize("script", ["run", "test"])
def test_a_user_without_root_is_told_what_to_do(script, tmp_path):
    """On a machine that has neither sudo, CMake nor Ninja."""
    for program in ("apt-get", "bash", "c++", "dirname", "env", "grep", "sed"):
        (tmp_path / program).symlink_to(shutil.which(program))
    # In a user namespace that maps no one, root is nobody.
    as_user = [shutil.which("unshare"), "--user"] if os.geteuid() == 0 else []
    message = execute(*as_user, ROOT / "scripts" / script, env={"PATH": tmp_path}, status=1).stderr
    assert "sudo apt-get install cmake ninja-build" in message
    assert "pip install --user cmake ninja" in message
