#!/usr/bin/env python3
"""Compiles the kernels of `gpuscope test` to the PTX that the library embeds. It needs Clang 19, and no CUDA toolkit.

With --check it writes nothing. It fails if the PTX in the tree is not what the kernels give, if ptxas refuses it for
an architecture that loads it, or if an older version of PTX would have done.
"""

import argparse
import re
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

KERNELS = Path(__file__).resolve().parent.parent / "src/features/card_test/kernels"
# From tests/requirements.txt. That of CUDA 12.9 is the only ptxas that knows both Pascal and Blackwell.
PTXAS = Path(sysconfig.get_path("purelib")) / "nvidia/cuda_nvcc/bin/ptxas"

ARCHITECTURES = ["60", "61", "62", "70", "72", "75", "80", "86", "87", "89", "90", "100", "101", "103", "120", "121"]
PREVIOUS_VERSION = {"5.0": "4.3", "6.4": "6.3", "7.0": "6.5", "8.0": "7.8", "8.4": "8.3", "8.8": "8.7"}
NEWEST_IN_CLANG = ("90", "8.0")


class Module(NamedTuple):
    name: str
    target: str
    version: str
    loaded_on: list[str]


def since(first: str) -> list[str]:
    return ARCHITECTURES[ARCHITECTURES.index(first) :]


MODULES = [
    Module("memory", "60", "5.0", since("60")),
    Module("scalar", "60", "5.0", since("60")),
    Module("volta", "70", "6.4", ["70", "72"]),
    Module("turing", "75", "7.0", ["75", "80", "86", "87", "89"]),
    Module("ampere", "80", "7.0", since("80")),
    Module("ampere_fp64", "80", "7.0", ["80", "90", "100"]),
    Module("ada", "89", "8.4", since("89")),
    Module("hopper", "90a", "8.0", ["90a"]),
    Module("blackwell_12", "120f", "8.8", ["120f", "121f"]),
]


def with_version(ptx: str, version: str) -> str:
    return re.sub(r"^\.version .*", f".version {version}", ptx, flags=re.MULTILINE)


def compile_to_ptx(module: Module) -> str:
    # What is newer than Clang is all in inline assembly, so only the heading needs to change.
    is_known = int(module.target.rstrip("af")) < 100
    target, version = (module.target, module.version) if is_known else NEWEST_IN_CLANG
    command = ["clang++-19", "-x", "cuda", "-std=c++20", "-O3", "-Wall", "-Werror", "-S", "-o", "-", "-fno-ident"]
    command += ["--cuda-device-only", "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent", "-fno-verbose-asm"]
    command += [f"--cuda-gpu-arch=sm_{target}", f"--cuda-feature=+ptx{version.replace('.', '')}"]
    ptx = subprocess.run(
        [*command, KERNELS / f"{module.name}.cu"], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    ptx = re.sub(r"^\.target .*", f".target sm_{module.target}", with_version(ptx, module.version), flags=re.MULTILINE)
    lines = (" ".join(line.partition("//")[0].split()) for line in ptx.splitlines())
    heading = f"// Made from ../{module.name}.cu by scripts/make_ptx.py. Do not edit.\n"
    return heading + "".join(f"{line}\n" for line in lines if line)


def complaints_of_ptxas(ptx: str, architecture: str) -> str:
    """Also a spilled register or a wgmma that had to be serialised, since either would spoil a measurement."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "module.ptx").write_text(ptx)
        options = [f"--gpu-name=sm_{architecture}", "--warn-on-spills", "--warn-on-local-memory-usage"]
        result = subprocess.run([PTXAS, *options, "module.ptx"], cwd=folder, capture_output=True, text=True)
    return result.stderr.strip() or (f"exit status {result.returncode}" if result.returncode else "")


def problems_of(module: Module) -> list[str]:
    ptx = (KERNELS / f"ptx/{module.name}.ptx").read_text()
    problems = []
    if ptx != compile_to_ptx(module):
        problems.append("is out of date: run scripts/make_ptx.py")
    for architecture in module.loaded_on:
        if complaints := complaints_of_ptxas(ptx, architecture):
            problems.append(f"for sm_{architecture}: {complaints}")
    older = PREVIOUS_VERSION[module.version]
    if not complaints_of_ptxas(with_version(ptx, older), module.loaded_on[0]):
        problems.append(f"needs only PTX {older}, which older drivers can load")
    return [f"{module.name}.ptx {problem}" for problem in problems]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        for module in MODULES:
            (KERNELS / f"ptx/{module.name}.ptx").write_text(compile_to_ptx(module))
        return 0
    with ThreadPoolExecutor(4) as pool:
        problems = [problem for found in pool.map(problems_of, MODULES) for problem in found]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
