"""Holds `gpuscope check` to real packages from PyPI and conda-forge: scripts/real_packages.py FOLDER [WORD]

It downloads about 12 GB into FOLDER, unpacks each package once, and makes every environment of hard links. Wherever a
load needs no GPU, the case is also loaded for real, and must agree. WORD picks cases by their titles. It needs
Python 3.11 on x86-64 Linux, and micromamba for the conda cases. CI does not run it: tests/compatibility has a small
made-up twin of each case.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tarfile
import urllib.request
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOL = str(Path(os.environ.get("GPUSCOPE_BUILD", ROOT / "build")).resolve() / "gpuscope")
FOLDER = Path(sys.argv[1] if sys.argv[1:] else sys.exit(__doc__)).resolve()
H100 = "--target sm_90 --cuda 13.0"
A100 = "--target sm_80 --cuda 13.0"  # torch 2.0.1 has nothing for the H100.
TORCH = "torch==2.16.0 torchvision==0.29.2 numpy"
# jaxlib needs Python 3.12, so this environment is judged and not loaded.
EVERYTHING = (
    "--python-version=3.12 torch==2.11.0 torchvision==0.26.0 torchaudio==2.11.0 cupy-cuda13x==14.2.0 jax==0.11.2 "
    "jax-cuda13-plugin==0.11.2 jax-cuda13-pjrt==0.11.2 numba numba-cuda cuda-core onnxruntime==1.30.0 mpi4py "
    + " ".join(f"--platform=manylinux{tag}_x86_64" for tag in ("1", "2010", "2014", "_2_18", "_2_25", "_2_27", "_2_28"))
)


@dataclass
class Case:
    title: str
    paths: list[Path]
    options: str  # With no --target, it runs on this machine with a simulated H100
    verdict: str
    said: str = ""  # Somewhere in the JSON
    status: int | None = None
    load: str = ""  # Python that fails exactly if the verdict is "fails"
    variables: dict[str, str] = field(default_factory=dict)


def pip_download(folder: Path, arguments: str) -> None:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", f"--dest={folder}"]
    subprocess.run([*command, *arguments.split()], check=True)


def with_dependencies(name: str, arguments: str) -> list[Path]:
    folder = FOLDER / "wheels" / name
    if not folder.exists():
        pip_download(folder, arguments)
    return sorted(folder.glob("*.whl"))


def wheel(requirement: str, platform: str = "") -> Path:
    folder = FOLDER / "wheels/single"
    pattern = f"{requirement.replace('-', '_').replace('==', '-')}-*{platform}.whl"
    if not any(folder.glob(pattern)):
        pip_download(folder, f"--no-deps {requirement} {platform and '--platform=' + platform}")
    return next(folder.glob(pattern))


def without(wheels: list[Path], *names: str) -> list[Path]:
    return [path for path in wheels if not path.name.startswith(names)]


def unpacked(package: Path) -> Path:
    folder = FOLDER / "unpacked" / package.stem
    if not folder.exists():
        with zipfile.ZipFile(package) as archive:
            archive.extractall(folder)
    return folder


def environment(name: str, wheels: list[Path]) -> Path:
    """As pip leaves it: a later wheel's files replace an earlier one's."""
    site = FOLDER / "environments" / name / "lib/python3.11/site-packages"
    if not site.exists():
        site.mkdir(parents=True)
        for package in wheels:
            subprocess.run(["cp", "-alf", f"{unpacked(package)}/.", site], check=True)
    return site


def load_library(site: Path, pattern: str) -> str:
    return f"import ctypes, os; ctypes.CDLL({str(next(site.glob(pattern)))!r}, os.RTLD_NOW)"


def working_cases(torch: list[Path]) -> Iterator[Case]:
    everything = [environment("everything", with_dependencies("h100", EVERYTHING))]
    yield Case("PyTorch, JAX and CuPy on an H100", everything, "--no-jit", "runs")
    site = [environment("torch", torch)]
    yield Case("torch on a T4", site, "--target sm_75 --cuda 13.0", "runs", load="import torch, torchvision")
    yield Case("torch on sm_120", site, "--target sm_120 --cuda 13.0 --no-jit", "runs")
    for version in "0.42.0", "0.50.2":
        lone = [wheel(f"bitsandbytes=={version}")]
        yield Case(f"bitsandbytes {version}", lone, "--target sm_86 --cuda 12.2", "runs")
    vllm = [wheel("vllm==0.35.0")]
    for gpu in "sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100":
        yield Case(f"vllm on {gpu}", vllm, f"--target {gpu} --cuda 13.0", "runs")
    yield Case("vllm's true alarm", vllm, "--target sm_120 --cuda 13.0", "fails", "_vllm_fa2_C")
    yield Case("vllm on sm_120 with a new driver", vllm, "--target sm_120 --cuda 13.2", "jit")
    yield Case("cuSPARSELt on sm_100", [wheel("nvidia-cusparselt-cu12==0.8.1")], "--target sm_100 --cuda 12.8", "runs")
    for package in next(path for path in torch if path.name.startswith("triton")), wheel("xformers==0.0.36"):
        yield Case(package.name.partition("-")[0], [package], H100, "unknown", "compiles its kernels as it runs")


def broken_environments(torch: list[Path]) -> Iterator[Case]:
    def broken(title: str, wheels: list[Path], said: str, load: str = "") -> Case:
        return Case(title, [environment(title.replace(" ", "-"), wheels)], A100, "fails", said, load=load)

    old_torch, old_vision = wheel("torch==2.0.1"), wheel("torchvision==0.15.2")
    pure = without(torch, "torch", "triton", "nvidia", "cuda")
    new_vision = [path for path in torch if path.name.startswith("torchvision")]
    ops = "import torch, glob; torch.ops.load_library(*glob.glob(torch.__path__[0] + 'vision/_C*.so'))"
    yield broken("no cuSPARSELt", without(torch, "nvidia_cusparselt"), "nvidia-cusparselt-cu13", "import torch")
    yield broken("torch 2.0.1 alone", [*pure, old_torch], "nvidia-cublas-cu11", "import torch")
    yield broken("old torchvision", [*without(torch, "torchvision"), old_vision], "libcudart.so.11.0", ops)
    old_stack = with_dependencies("old-torch", "torch==2.0.1")
    old_site = [environment("old-torch", old_stack)]
    yield Case("torch 2.0.1 with its dependencies", old_site, A100, "runs", load="import torch")
    yield broken("torch 2.0.1 and new torchvision", [*old_stack, *new_vision], "replace torchvision 0.29.2", ops)
    by_name = "import torch, ctypes; ctypes.CDLL('libcublas.so.12')"
    yield broken("ctranslate2", [*torch, wheel("ctranslate2==4.9.4")], "opens libcublas.so.12", by_name)
    yield broken("two cuDNNs", [*torch, wheel("nvidia-cudnn-cu12==9.29.0.40")], "overwritten-files")

    old_link, new_link = wheel("nvidia-nvjitlink-cu12==12.1.105"), wheel("nvidia-nvjitlink-cu12==12.9.86")
    site = environment("cusparse", [wheel("nvidia-cusparse-cu12==12.5.10.65"), new_link])
    load = load_library(site, "nvidia/cusparse/lib/libcusparse.so.12")
    cusparse = [site / "nvidia/cusparse/lib/libcusparse.so.12"]
    hiding = {"LD_LIBRARY_PATH": str(unpacked(old_link) / "nvidia/nvjitlink/lib")}
    yield Case("its own nvJitLink", cusparse, A100, "runs", load=load)
    yield Case("an older nvJitLink ahead", cusparse, A100, "fails", "missing-symbol", load=load, variables=hiding)

    # PyPI's build for macOS is the one there without CUDA.
    cpu = wheel("torch==2.5.1", "macosx_11_0_arm64")
    yield broken("CPU torch", [cpu, *(path for path in torch if path.name.startswith("nvidia_cublas"))], "cpu-only")
    for platform in "manylinux2014_aarch64", "win_amd64":
        yield Case(f"cupy for {platform}", [wheel("cupy-cuda13x==14.2.0", platform)], "", "fails", "wrong-platform")
    yield Case("cuSPARSELt on sm_61", [wheel("nvidia-cusparselt-cu12==0.8.1")], "--target sm_61", "fails")
    yield Case("xgboost", [wheel("xgboost==3.2.0")], "--target sm_120 --cuda 12.2", "fails", "no driver for CUDA 12.2")


def archive_cases() -> Iterator[Case]:
    folder = FOLDER / "archives"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "deb/DEBIAN").mkdir(parents=True)
    (folder / "cut").mkdir()
    builds = unpacked(wheel("bitsandbytes==0.50.2")) / "bitsandbytes"
    good, new = builds / "libbitsandbytes_cuda128.so", folder / "deb/libnew.so"
    os.link(builds / "libbitsandbytes_cuda130.so", new)
    os.link(good, folder / "cut/good.so")
    (folder / "cut/new.so").write_bytes(new.read_bytes()[:100_000])
    volta = "--target sm_70 --cuda 13.0 --ignore missing-library"
    yield Case("a truncated library in a folder", [folder / "cut"], volta, "unknown", status=4)

    with tarfile.open(folder / "layer.tar.gz", "w:gz", compresslevel=1) as layer:
        layer.add(new, "usr/lib/libnew.so")
    (folder / "config.json").write_text("{}")
    (folder / "manifest.json").write_text(json.dumps([{"Config": "config.json", "Layers": ["layer.tar.gz"]}]))
    subprocess.run(["tar", "cf", "image.tar", "layer.tar.gz", "config.json", "manifest.json"], cwd=folder, check=True)
    control = "Package: new\nVersion: 1\nArchitecture: amd64\nMaintainer: none\nDescription: none\n"
    (folder / "deb/DEBIAN/control").write_text(control)
    subprocess.run(["dpkg-deb", "-Zzstd", "-b", "deb", "new.deb"], cwd=folder, check=True, capture_output=True)
    subprocess.run(["zip", "-q", "-1", "-fz", "zip64.whl", "deb/libnew.so"], cwd=folder, check=True)
    for name in "layer.tar.gz", "image.tar", "new.deb", "zip64.whl":
        yield Case(f"{name} beside a good file", [good, folder / name], volta, "fails", "no code for sm_70")
    (folder / "app.sif").write_bytes(b"#!/usr/bin/env run-singularity\n\0SIF_MAGIC\0")
    yield Case("a .sif beside a good file", [good, folder / "app.sif"], volta, "unknown", "cannot open", status=2)

    large = FOLDER / "large.whl"
    if not large.exists():
        with zipfile.ZipFile(large, "w") as archive:
            with archive.open("weights.bin", "w", force_zip64=True) as weights:
                for _ in range(2200):
                    weights.write(bytes(1 << 20))
            archive.write(new, "libnew.so")
    yield Case("a wheel of 2.3 GB", [large], volta, "fails", "no code for sm_70")


def conda_cases() -> Iterator[Case]:
    prefix = FOLDER / "llama"
    if not prefix.exists():
        create = ["micromamba", "create", "-qy", "-r", str(FOLDER / "mamba"), "-p", str(prefix), "-c", "conda-forge"]
        subprocess.run([*create, "llama.cpp=*=cuda*"], check=True, env=os.environ | {"CONDA_OVERRIDE_CUDA": "13.0"})
    yield Case("llama-server", [prefix / "bin/llama-server"], "--target sm_86 --cuda 13.0", "runs", "libggml-cuda")
    yield Case("llama.cpp's environment", [prefix], "--target sm_86 --cuda 13.0", "runs")
    for path in sorted(prefix.glob("conda-meta/*.json")):
        record = json.loads(path.read_text())
        package = FOLDER / "conda" / record["fn"]
        package.parent.mkdir(exist_ok=True)
        if not package.exists():
            urllib.request.urlretrieve(record["url"], package)
    yield Case("each .conda of that environment", sorted(FOLDER.glob("conda/*")), "--target sm_86 --cuda 13.0", "runs")


def fault_in(case: Case) -> str:
    variables = {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"} | case.variables
    simulator = [] if "--target" in case.options else [TOOL, "sim", "h100", "--"]
    command = [*simulator, TOOL, "check", *map(str, case.paths), *case.options.split(), "--json"]
    result = subprocess.run(command, capture_output=True, text=True, env=variables)
    verdict = json.loads(result.stdout or "{}").get("verdict")
    status = case.status or {"fails": 1, "unknown": 4}.get(case.verdict, 0)
    if (verdict, result.returncode) != (case.verdict, status) or case.said not in result.stdout:
        return f"said {verdict}, exit {result.returncode}: {' '.join(command)}"
    if case.load:
        variables |= {"PYTHONPATH": str(case.paths[0]), "PYTHONDONTWRITEBYTECODE": "1"}
        loaded = subprocess.run([sys.executable, "-S", "-c", case.load], capture_output=True, text=True, env=variables)
        error = loaded.stderr.strip().rpartition("\n")[2][:160]
        print(f"       a real load {'fails: ' + error if loaded.returncode else 'works'}")
        if (loaded.returncode != 0) != (case.verdict == "fails"):
            return "a real load disagrees"
    return ""


def main() -> int:
    torch = with_dependencies("torch", TORCH)
    wrong = 0
    for group in working_cases(torch), broken_environments(torch), archive_cases(), conda_cases():
        for case in group:
            if any(word not in case.title for word in sys.argv[2:]):
                continue
            fault = fault_in(case)
            wrong += bool(fault)
            print(f"{'WRONG' if fault else 'right':7}{case.title}: {case.verdict} {fault}", flush=True)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
