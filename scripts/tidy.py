"""Runs clang-tidy on all C++, grouped as the build groups it: most of its work is on the standard headers.

With arguments, only on the files whose paths contain one of them.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import files
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FLAGS = ["-std=c++20", "-Wall", "-Wextra", "-Wno-missing-field-initializers"]
FLAGS += [f"-I{ROOT / folder}" for folder in ("include", "src", "sim")]
FLAGS += [f'-DGPUSCOPE_{name}=""' for name in ("RELEASE", "INSTALLED_SIM", "TEST_DATA")]
FLAGS += [f"-isystem{Path(file.locate()).parent}" for file in files("nvidia-nvml-dev") or [] if file.name == "nvml.h"]
MINGW = Path("/usr/lib/gcc/x86_64-w64-mingw32")


def windows_flags() -> list[str]:
    library = next(MINGW.glob("*-posix/include/c++"))
    folders = [library, library / "x86_64-w64-mingw32", ROOT / ".tools/mingw/include"]
    return [
        "--target=x86_64-w64-mingw32",
        "-D_WIN32_WINNT=0x0A00",
        "-DNOMINMAX",
        *(f"-isystem{path}" for path in folders),
    ]


def groups_of_the_build() -> dict[str, str]:
    """For each source that the build compiles together with others, the name of that file."""
    subprocess.run(["cmake", "--preset=release", "-DGPUSCOPE_TESTS=ON"], cwd=ROOT, check=True, capture_output=True)
    compiled = [Path(entry["file"]) for entry in json.loads((ROOT / "build/compile_commands.json").read_text())]
    return {
        os.path.relpath(source, ROOT): str(unity)
        for unity in compiled
        if unity.parent.name == "Unity"
        for source in re.findall(r'#include "(.*)"', unity.read_text())
    }


def groups(words: list[str]) -> dict[str, list[str]]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.cpp"]
    in_build = groups_of_the_build()
    found = defaultdict(list)
    for path in subprocess.check_output(listing, cwd=ROOT, text=True).split():
        if words and not any(word in path for word in words):
            continue
        folder = os.path.dirname(path)
        group = "windows" if folder.endswith("/windows") else folder if folder == "tests/fuzz" else path
        found[in_build.get(path, group)].append(path)
    return found


def tidy(name: str, paths: list[str]) -> bool:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unity:
        for number, path in enumerate(paths):
            # Each fuzzer has an entry point of this name.
            unity.write(f"#undef LLVMFuzzerTestOneInput\n#define LLVMFuzzerTestOneInput fuzz_{number}\n")
            unity.write(f'#include "{ROOT / path}"\n')
        unity.flush()
        command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", unity.name, "--", *FLAGS]
        result = subprocess.run(
            command + (windows_flags() if name == "windows" else []), capture_output=True, text=True
        )
    if result.returncode:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    chosen = groups(sys.argv[1:])
    if not chosen:
        sys.exit(f"no C++ file has {' or '.join(sys.argv[1:])} in its path")
    largest_first = sorted(chosen, key=lambda name: -len(chosen[name]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(lambda name: tidy(name, chosen[name]), largest_first))) else 1


if __name__ == "__main__":
    sys.exit(main())
