#!/usr/bin/env python3
"""Compiles the kernels of `gpuscope test` to the PTX that the library embeds. It needs Clang 19, and no CUDA toolkit.

With --check it writes nothing. It fails if the PTX in the tree is not what the kernels give, if ptxas refuses it for
an architecture that loads it, if an older version of PTX would have done, or if a tensor kernel's machine code is not
in its format on an architecture for which measure/formats.cpp reports that format as tested.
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
# It reads machine code from Turing on.
NVDISASM = Path(sysconfig.get_path("purelib")) / "nvidia/cu13/bin/nvdisasm"
OLDEST_IN_NVDISASM = 75

ARCHITECTURES = ["60", "61", "62", "70", "72", "75", "80", "86", "87", "89", "90", "100", "101", "103", "120", "121"]
PREVIOUS_VERSION = {"5.0": "4.3", "6.4": "6.3", "7.0": "6.5", "8.0": "7.8", "8.4": "8.3", "8.8": "8.7"}
NEWEST_IN_CLANG = ("90", "8.0")

# The matrix instruction of each format. ptxas silently emulates one that an architecture lacks.
INSTRUCTIONS = {
    "FP16": r"HG?MMA\.\w+\.F32",
    "BF16": r"HG?MMA\.\w+\.F32\.BF16",
    "TF32": r"HG?MMA\.\w+\.F32\.TF32",
    "INT8": r"IG?MMA\.\w+\.S8\.S8",
    "INT4": r"IMMA\.\w+\.S4\.S4",
    "INT1": r"BG?MMA\.\w+\.(AND|XOR)\.POPC",
    "FP64-tensor": r"DMMA\.\w+",
} | {name: rf"QG?MMA\.\w+\.F32\.{name}\.{name}" for name in ("E4M3", "E5M2", "E3M2", "E2M3", "E2M1")}


class Format(NamedTuple):
    name: str
    module: str
    kernel: str
    first: int
    last: int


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
    Module("ada", "89", "8.4", ["89", "120", "121"]),
    Module("hopper", "90a", "8.0", ["90a"]),
    Module("blackwell_12", "120f", "8.8", ["120f", "121f"]),
]


def with_version(ptx: str, version: str) -> str:
    return re.sub(r"^\.version .*", f".version {version}", ptx, flags=re.MULTILINE)


def compile_to_ptx(module: Module) -> str:
    # What is newer than Clang is all in inline assembly, so only the heading needs to change.
    is_known = number_of(module.target) < 100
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


def tensor_formats() -> list[Format]:
    """The rows of the table in formats.cpp, with each capability as ptxas numbers it."""
    table = (KERNELS.parent / "measure/formats.cpp").read_text().replace(", newest,", ", {99, 9},")
    rows = re.findall(r'^  \{"(\S+)", "(\w+)", "(\w+)", \{(\d+), (\d)\}, \{(\d+), (\d)\}, .*_shape\},$', table, re.M)
    if len(rows) != table.count("_shape},"):
        sys.exit("cannot read every tensor format in formats.cpp")
    return [Format(row[0], row[1], row[2], int(row[3] + row[4]), int(row[5] + row[6])) for row in rows]


def number_of(architecture: str) -> int:
    return int(architecture.rstrip("af"))


def assemble(ptx: str, architecture: str, cubin: Path) -> str:
    """The complaints of ptxas, also of a spilled register or a serialized wgmma, which would spoil a measurement."""
    source = cubin.with_suffix(".ptx")
    source.write_text(ptx)
    options = [f"--gpu-name=sm_{architecture}", "--warn-on-spills", "--warn-on-local-memory-usage"]
    result = subprocess.run([PTXAS, *options, source, "-o", cubin], capture_output=True, text=True)
    return result.stderr.strip() or (f"exit status {result.returncode}" if result.returncode else "")


def emulated_formats(cubin: Path, formats: list[Format]) -> list[str]:
    listing = subprocess.run([NVDISASM, "--print-code", cubin], check=True, capture_output=True, text=True).stdout
    code = dict(re.findall(r"^\.text\.(\w+):(.*?)(?=^//-----|\Z)", listing, re.DOTALL | re.MULTILINE))
    problems = []
    for row in formats:
        found = set(re.findall(r"\b[A-Z]+MMA\.[\w.]+", code[row.kernel]))
        if not found or not all(re.fullmatch(INSTRUCTIONS[row.name], instruction) for instruction in found):
            problems.append(f"{row.kernel} is not in {row.name}, but in {', '.join(sorted(found)) or 'no MMA'}")
    return problems


def problems_on(module: Module, ptx: str, architecture: str, cubin: Path) -> list[str]:
    if complaints := assemble(ptx, architecture, cubin):
        return [complaints]
    number = number_of(architecture)
    formats = [row for row in tensor_formats() if row.module == module.name and row.first <= number <= row.last]
    return emulated_formats(cubin, formats) if formats and number >= OLDEST_IN_NVDISASM else []


def unchecked_architectures(module: Module) -> list[str]:
    """Those on which formats.cpp uses the module, and which MODULES does not list."""
    rows = [row for row in tensor_formats() if row.module == module.name]
    used_on = {name for name in ARCHITECTURES for row in rows if row.first <= int(name) <= row.last}
    return sorted(used_on - {str(number_of(name)) for name in module.loaded_on})


def problems_of(module: Module) -> list[str]:
    ptx = (KERNELS / f"ptx/{module.name}.ptx").read_text()
    problems = [f"is used on sm_{name}, which MODULES does not list" for name in unchecked_architectures(module)]
    if ptx != compile_to_ptx(module):
        problems.append("is out of date: run scripts/make_ptx.py")
    older = PREVIOUS_VERSION[module.version]
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder, "module.cubin")
        for architecture in module.loaded_on:
            problems += [f"for sm_{architecture}: {found}" for found in problems_on(module, ptx, architecture, cubin)]
        if not assemble(with_version(ptx, older), module.loaded_on[0], cubin):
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
