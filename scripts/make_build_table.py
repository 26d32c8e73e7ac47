"""Writes src/software/builds.inc and cudnn_builds.inc from the wheels on PyPI. Run it before each release.

It reads a few members of each wheel. PyTorch's own index is described by PYTORCH_INDEX below, which needs a new line
for each release of PyTorch.
"""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from remote_wheels import PLATFORM_TAGS, Kernels, Release, numbers, releases

FOLDER = Path(__file__).resolve().parent.parent / "src/software"
X86, ARM, WINDOWS = PLATFORM_TAGS
T = TypeVar("T")

# The first and last release, the CUDA, and the architectures. From TORCH_CUDA_ARCH_LIST in PyTorch's release scripts
# (.ci/manywheel), the support matrix of its RELEASE.md, and the page of previous versions on pytorch.org.
MAXWELL_TO_HOPPER = (50, 60, 70, 75, 80, 86, 90)
TURING_TO_BLACKWELL = (75, 80, 86, 90, 100, 120)
PYTORCH_INDEX = {
    (X86, WINDOWS): [
        ("2.0", "2.0", "11.7", (37, 50, 60, 70, 75, 80, 86)),
        ("2.0", "2.7", "11.8", (37, *MAXWELL_TO_HOPPER)),
        ("2.1", "2.5", "12.1", MAXWELL_TO_HOPPER),
        ("2.4", "2.6", "12.4", MAXWELL_TO_HOPPER),
        ("2.6", "2.14", "12.6", MAXWELL_TO_HOPPER),
        ("2.7", "2.7", "12.8", TURING_TO_BLACKWELL),
        ("2.8", "2.10", "12.8", (70, *TURING_TO_BLACKWELL)),
        ("2.11", "2.11", "12.8", TURING_TO_BLACKWELL),
        ("2.8", "2.8", "12.9", (70, *TURING_TO_BLACKWELL)),
        ("2.9", "2.14", "13.0", TURING_TO_BLACKWELL),
        ("2.12", "2.15", "13.2", TURING_TO_BLACKWELL),
    ],
    (ARM,): [
        ("2.11", "2.14", "12.6", (80, 90)),
        ("2.11", "2.11", "12.8", (80, 90, 100, 120)),
        ("2.11", "2.14", "13.0", (80, 90, 100, 110, 120)),
        ("2.12", "2.15", "13.2", (80, 90, 100, 110, 120)),
    ],
}
COMPANIONS = {"torchvision": "0.15", "torchaudio": "2.0", "torchcodec": "0.1", "xformers": "0.0.20"}
# PyTorch's index has these for every CUDA.
COMPANIONS_ON_INDEX = ("torchvision", "torchaudio")


@dataclass(frozen=True)
class Build:
    framework: str
    release: Release
    cuda: str
    kernels: Kernels
    package: str
    index: str = "pypi"
    least_cudnn: str = ""
    companions: dict[str, str] = field(default_factory=dict)

    def cells(self) -> list[str]:
        pythons = self.release.pythons
        identity = [self.framework, self.release.version, self.release.platform, self.index, self.cuda, self.package]
        companions = " ".join(f"{name}=={version}" for name, version in self.companions.items())
        return [*identity, kernels_text(self.kernels), f"3.{pythons[0]} 3.{pythons[-1]}", self.least_cudnn, companions]


def kernels_text(kernels: Kernels) -> str:
    words = [*map(str, kernels.machine_code), *(f"ptx{target}" for target in kernels.ptx)]
    return " ".join([*words, *["zstd"] * kernels.zstd])


def each(function: Callable[[Release], T | None], wheels: Iterable[Release]) -> list[T]:
    with ThreadPoolExecutor(8) as pool:
        return [result for result in pool.map(function, wheels) if result is not None]


def newest_patches(name: str, first: str, platforms: Iterable[str] = (X86, ARM)) -> list[Release]:
    found = [wheel for platform in platforms for wheel in releases(name, platform, first)]
    return list({(wheel.platform, numbers(wheel.version)[:2]): wheel for wheel in found}.values())


def first_match(pattern: str, text: str | bytes | None) -> str:
    found = re.search(pattern, text.decode("latin-1") if isinstance(text, bytes) else text or "")
    return found[1] if found else ""


def kernels_named(text: str) -> Kernels:
    machine_code, ptx = (tuple(map(int, re.findall(rf"{kind}_(\d+)", text))) for kind in ("sm", "compute"))
    return Kernels(machine_code, ptx)


def least_cudnn(wheel: Release, cuda: str) -> str:
    return first_match(r">=([\d.]+)", wheel.requirement(f"nvidia-cudnn-cu{numbers(cuda)[0]}"))


@dataclass(frozen=True)
class Companion:
    release: Release
    torch: str  # "==2.8.0", "==2.8" for any patch, or ">=2.11" for one that keeps to PyTorch's stable ABI
    cuda_major: str  # Of the runtime that it links to, if any

    def suits(self, torch: str) -> bool:
        wanted = numbers(self.torch)
        return numbers(torch) >= wanted if self.torch.startswith(">=") else numbers(torch)[: len(wanted)] == wanted


def torch_of_torchcodec(version: str) -> str:
    """It requires no PyTorch. The description of each release has a table of those before it."""
    description = str(releases("torchcodec", X86, COMPANIONS["torchcodec"])[-1].metadata.get_payload())
    table = {numbers(own): torch for own, torch in re.findall(r"\| `([\d.]+)` *\| `(.*?)`", description)}
    torch: str = table.get(numbers(version)[:2], "")
    if numbers(version)[:2] > max(table) and table[max(table)].startswith(">="):
        torch = table[max(table)]
    return "==" + torch if torch[:1].isdigit() else torch


def read_companion(wheel: Release) -> Companion | None:
    torch = wheel.requirement("torch") or ""
    if wheel.name == "torchcodec":
        torch = torch_of_torchcodec(wheel.version)
    if wheel.name == "torchaudio" and not torch:  # From 2.11 on, its description promises all later releases.
        torch = ">=" + wheel.version.rpartition(".")[0]
    if not re.fullmatch(r"[=>]=[\d.]+", torch):
        return None
    # One for a single release of PyTorch has that release's CUDA.
    libraries = wheel.read(f"{wheel.name}/*.so") if wheel.platform != WINDOWS and torch.startswith(">=") else b""
    return Companion(wheel, torch, first_match(r"libcudart[-\w.]*?\.so\.(\d+)", libraries))


def companions_of(torch: Release, cuda: str, index: str, known: list[Companion]) -> dict[str, str]:
    """Of each, the newest that came out with this PyTorch, or else the first after it."""
    cutoff = str(datetime.date.fromisoformat(torch.date) + datetime.timedelta(days=14))
    chosen = {}
    for name in COMPANIONS if index == "pypi" else COMPANIONS_ON_INDEX:
        suitable = [
            companion.release
            for companion in known
            if (companion.release.name, companion.release.platform) == (name, torch.platform)
            and companion.suits(torch.version)
            and (index != "pypi" or companion.cuda_major in ("", cuda.partition(".")[0]))
        ]
        if suitable:
            chosen[name] = ([wheel for wheel in suitable if wheel.date <= cutoff] or suitable[:1])[-1].version
    return chosen


def torch_builds() -> list[Build]:
    wheels = [wheel for name, first in COMPANIONS.items() for p in PLATFORM_TAGS for wheel in releases(name, p, first)]
    known = each(read_companion, (w for w in wheels if w.platform != WINDOWS or w.name in COMPANIONS_ON_INDEX))

    def on_pypi(wheel: Release) -> Build | None:
        cuda = first_match(r"\ncuda.*= '([\d.]+)'", wheel.read("torch/version.py"))
        if not cuda:
            return None
        # The text that torch.cuda.get_arch_list() returns.
        flags = first_match(r"\0(sm_\d+a?(?: (?:sm|compute)_\d+a?)+)\0", wheel.read("torch/lib/libtorch_python.so"))
        kernels = kernels_named(flags) if flags else wheel.kernels("torch/lib/libtorch_cuda.so")
        return Build("torch", wheel, cuda, kernels, "torch", companions=companions_of(wheel, cuda, "pypi", known))

    builds = each(on_pypi, releases("torch", X86, "2.0") + releases("torch", ARM, "2.0"))
    for platforms, lines in PYTORCH_INDEX.items():
        for wheel in (wheel for platform in platforms for wheel in releases("torch", platform, "2.0")):
            for first, last, cuda, targets in lines:
                if numbers(first) <= numbers(wheel.version)[:2] <= numbers(last):
                    index = "cu" + cuda.replace(".", "")
                    companions = companions_of(wheel, cuda, index, known)
                    builds.append(Build("torch", wheel, cuda, Kernels(targets, ()), "torch", index, "", companions))
    return builds


def jax_build(plugin: Release) -> Build:
    cuda = first_match(r"cuda(\d+)", plugin.name)
    kernels = plugin.kernels("*/_prng.so")
    return Build("jax", plugin, cuda, kernels, f"jax[cuda{cuda}]", least_cudnn=least_cudnn(plugin, cuda))


def cupy_build(wheel: Release) -> Build:
    extra = "[ctk]" if "ctk" in wheel.metadata.get_all("Provides-Extra", []) else ""
    kernels = wheel.kernels("cupy/random/_generator_api.*")
    return Build("cupy", wheel, first_match(r"cuda(\d+)", wheel.name), kernels, wheel.name + extra)


def tensorflow_build(wheel: Release) -> Build:
    info = wheel.read("tensorflow/python/platform/build_info.py")
    cuda = first_match(r"'cuda_version'\W+(\d+\.\d+)", info) or (
        "12" if wheel.requirement("nvidia-cudnn-cu12") else "13"
    )
    first = wheel.kernels("tensorflow/libtensorflow_cc.so.2")
    # Those come before its section of fat binaries, where `inspect` also finds machine code for the PTX's target.
    kernels = Kernels(tuple(sorted({*first.machine_code, *first.ptx})), first.ptx, first.zstd)
    return Build("tensorflow", wheel, cuda, kernels, "tensorflow[and-cuda]", least_cudnn=least_cudnn(wheel, cuda))


def onnxruntime_build(wheel: Release) -> Build:
    cuda = first_match(r"cuda_version = '(\d+\.\d+)", wheel.read("onnxruntime/capi/build_and_package_info.py"))
    cudnn = first_match(r"=([\d.]+)", wheel.requirement(f"nvidia-cudnn-cu{numbers(cuda)[0]}"))
    kernels = wheel.kernels("onnxruntime/capi/*onnxruntime_providers_cuda.*")
    return Build("onnxruntime", wheel, cuda, kernels, "onnxruntime-gpu[cuda,cudnn]", least_cudnn=cudnn)


def cudnn_cells(wheel: Release) -> list[str]:
    kernels = wheel.kernels("nvidia/cudnn/lib/libcudnn_ops.so.9")
    return [wheel.name[-2:], wheel.version, kernels_text(kernels)]


def write_table(name: str, headings: str, rows: list[list[str]], first_line: str = "") -> None:
    lines = ["|".join(row) for row in rows]
    comment = f"// Written by scripts/make_build_table.py.\n// {headings}\n"
    (FOLDER / name).write_text(comment + 'R"(' + first_line + "\n" + "\n".join(lines) + ')"\n')


def main() -> None:
    builds = torch_builds()
    builds += each(
        jax_build, (w for n in (12, 13) for p in (X86, ARM) for w in releases(f"jax-cuda{n}-plugin", p, "0.4.30"))
    )
    builds += each(
        cupy_build, (w for n in (11, 12, 13) for w in newest_patches(f"cupy-cuda{n}x", "13.6", PLATFORM_TAGS))
    )
    builds += each(tensorflow_build, newest_patches("tensorflow", "2.17", [X86]))
    builds += each(onnxruntime_build, newest_patches("onnxruntime-gpu", "1.21", [X86, WINDOWS]))
    builds.sort(key=lambda b: (b.framework, b.release.platform, numbers(b.release.version), numbers(b.cuda)))
    headings = "framework|version|platform|index|CUDA|package|kernels|first and last Python|least cuDNN|companions"
    write_table("builds.inc", headings, [build.cells() for build in builds], str(datetime.date.today()))
    cudnn = [wheel for cuda in (12, 13) for wheel in newest_patches(f"nvidia-cudnn-cu{cuda}", "9.1", [X86])]
    write_table("cudnn_builds.inc", "CUDA|version|kernels", each(cudnn_cells, cudnn))


if __name__ == "__main__":
    main()
