"""The manual's examples run, and its links lead somewhere. A block that cannot run here is marked `text`."""

import re
import shutil
import sys

import pytest

from binaries import library, wheel
from harness import DATA, PYTHON_PACKAGE, ROOT, TOOL, execute

pytestmark = pytest.mark.unsanitized
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    found = (
        (page, re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)) for page in PAGES
    )
    return [
        pytest.param(code, id=f"{page.stem}-{number}") for page, codes in found for number, code in enumerate(codes)
    ]


@pytest.fixture
def project(tmp_path):
    """What the examples take a user to have. Nothing else is on their PATH, so they can reach nothing else."""
    for folder in ("bin", "build", "dist", "snapshots", ".venv"):
        (tmp_path / folder).mkdir()
    image = DATA / "h100/images/cuda13.0-sass80-ptx80.fatbin"
    library(tmp_path / ".venv/libkernels.so", image)
    wheel(tmp_path / "dist/kernels.whl", {"libkernels.so": library(tmp_path / "build/app", image)})
    for name in ("snapshots/node01.json", "snapshots/node02.json", "report.json"):
        shutil.copy(ROOT / "machines/h100x8.json", tmp_path / name)
    for name in ("bin/python", "bin/torchrun", "bin/cmake", "bin/gpustat", "bin/pytest", "job"):
        (tmp_path / name).symlink_to(shutil.which("true"))
    (tmp_path / "bin/gpuscope").symlink_to(TOOL)
    return {"cwd": tmp_path, "sim": "h100x8", "env": PYTHON_PACKAGE | {"PATH": tmp_path / "bin"}}


@pytest.mark.parametrize("script", blocks("sh"))
def test_shell_examples(script, project):
    # "No" and "cannot tell" are answers. Any other failure is a mistake in the example.
    execute(shutil.which("bash"), "-c", f"trap '(($? == 1 || $? == 4)) || exit 9' ERR\n{script}\ntrue", **project)


@pytest.mark.parametrize("script", blocks("python"))
def test_python_examples(script, project):
    execute(sys.executable, "-c", script, **project)


@pytest.mark.parametrize("code", blocks("cpp") + blocks("c"))
def test_c_and_cpp_examples_compile(code):
    headers = "".join(f'#include "{path}"\n' for path in (ROOT / "include/gpuscope").glob("*.h*"))
    source = f"{headers}#include <iostream>\nvoid example() {{\n{code}}}"
    execute("c++", "-std=c++20", "-fsyntax-only", f"-I{ROOT}/include", "-xc++", "-", input=source)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]


def test_the_readme_names_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
