"""inspect, check and arch beside cuobjdump, unzip, tar and __nvcc_device_query."""

from __future__ import annotations

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import HAS_GPU, TOOL, faster, figure, medians, skip, under

TOOLKIT = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parents[1]
CUBLAS_LT = next(TOOLKIT.glob("lib*/libcublasLt.so.*"), None)


def toolkit_program(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path=TOOLKIT / "bin")


def inspect_a_large_library() -> None:
    cuobjdump = toolkit_program("cuobjdump")
    if not CUBLAS_LT or not cuobjdump:
        return skip("inspect libcublasLt", "no cuBLAS or no cuobjdump")
    ms = medians({"ours": [TOOL, "inspect", str(CUBLAS_LT)], "peer": [cuobjdump, "-lelf", "-lptx", str(CUBLAS_LT)]}, 3)
    return faster("inspect libcublasLt", ms["ours"], "cuobjdump -lelf -lptx", ms["peer"], 100)


def peak_memory_mib(command: list[str]) -> float:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command} failed")
    return usage.ru_maxrss / 1024


def check_archives() -> None:
    """Each holds one large library, so that a second core does not help."""
    if not CUBLAS_LT:
        return skip("check archives", "no cuBLAS")
    library = CUBLAS_LT.resolve()
    packers = {
        "x.whl": (["zip", "-q", "-1"], ["unzip", "-tq"]),
        "x.tar.gz": (["tar", "-I", "gzip -1", "-cf"], ["tar", "-tf"]),
        "x.tar.zst": (["tar", "--zstd", "-cf"], ["tar", "-tf"]),
        "x.tar": (["tar", "-cf"], ["tar", "-tf"]),
    }
    for name, (pack, peer) in packers.items():
        programs = {pack[0], peer[0], *(["zstd"] if "--zstd" in pack else [])}
        if missing := sorted(program for program in programs if not shutil.which(program)):
            skip(f"check cuBLASLt in {name}", "no " + " or ".join(missing))
            continue
        with tempfile.TemporaryDirectory() as folder:
            archive = f"{folder}/{name}"
            subprocess.run([*pack, archive, library.name], cwd=library.parent, check=True)
            ours = [TOOL, "check", archive, "--target", "sm_90"]
            ms = medians({"ours": ours, "peer": [*peer, archive]}, 3)
            faster(f"check cuBLASLt in {name}", ms["ours"], " ".join(peer), ms["peer"], 1)
            under(f"peak memory of check on {name}", peak_memory_mib(ours), 256, "MiB")
    return None


def check_an_environment() -> None:
    """Without a GPU, --import only imports, which is quicker."""
    if not importlib.util.find_spec("torch"):
        return skip("check a PyTorch environment", "no PyTorch")
    command = [TOOL, "check", sys.executable, *([] if HAS_GPU else ["--from", "h100"])]
    frameworks = ", ".join(name for name in ("torch", "jax", "cupy") if importlib.util.find_spec(name))
    ms = medians({"check": command}, 5)["check"]
    under(f"check an environment with {frameworks}, warm", ms, 500, "ms")
    under("peak memory of that", peak_memory_mib(command), 256, "MiB")
    importing = medians({"import": [*command, "--import"]}, 1)["import"]
    return faster("check that environment", ms, "check --import", importing, 10)


def on_the_card() -> None:
    query = toolkit_program("__nvcc_device_query")
    if not HAS_GPU or not query:
        return skip("arch and the test launch", "no GPU or no toolkit")
    ms = medians({"arch": [TOOL, "arch"], "peer": [query]})
    faster("arch", ms["arch"], "__nvcc_device_query", ms["peer"], 5)
    return figure("check --launch", medians({"launch": [TOOL, "check", "--launch"]}, 5)["launch"], "ms")


def main() -> None:
    on_the_card()
    inspect_a_large_library()
    check_an_environment()
    check_archives()
