"""Compares `gpuscope check` with real imports, in random mixes of real packages from PyPI.

    scripts/real_environments.py FOLDER [--seed N] [--count 60] [--only N]

It needs uv, Python 3.11 on x86-64 Linux, the CUDA toolkit's stub of libcuda, and about 25 GB in uv's cache. It needs no
GPU: each package is imported, and then made to load what it would load for its first operation on one. What really
happened is kept in FOLDER, so that a second run only asks gpuscope again. CI does not run it: tests/compatibility has
a small twin of each kind.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOL = Path(os.environ.get("GPUSCOPE_BUILD", ROOT / "build")).resolve() / "gpuscope"
TARGET = ["--target", "A100", "--driver", "580.65.06"]
SITE = "lib/python3.11/site-packages"

# Each is installed with its dependencies.
STACKS = {
    "torch==2.8.0": 7,
    "torch==2.16.0": 3,
    "jax[cuda12]==0.10.2": 3,
    "jax==0.10.2": 1,
    "tensorflow[and-cuda]==2.22.1": 2,
    "tensorflow==2.22.1": 1,
    "cupy-cuda12x[ctk]==14.2.0": 2,
    "onnxruntime-gpu[cuda,cudnn]==1.22.0": 1,
}
# These are installed over the rest, without theirs. Of each group, at most one.
FOR_TORCH = [
    ["torchvision==0.23.0", "torchvision==0.23.0", "torchvision==0.21.0", "torchvision==0.29.2"],
    ["torchaudio==2.8.0", "torchaudio==2.8.0", "torchaudio==2.6.0"],
    ["torchcodec==1.0.0", "sgl-kernel==0.3.21"],
]
FOR_ANY = [
    ["cupy-cuda12x==13.6.0", "cupy-cuda12x==14.2.0"],
    ["onnxruntime-gpu==1.22.0", "onnxruntime==1.22.0"],
    ["ctranslate2==4.4.0", "ctranslate2==4.9.4"],
    ["xgboost==3.2.0", "lightgbm==4.6.0", "faiss-cpu==1.12.0"],
]
OTHER_RELEASES = [
    "nvidia-nvjitlink-cu12==12.1.105",
    "nvidia-nccl-cu12==2.18.1",
    "nvidia-cuda-runtime-cu12==12.1.105",
    "jax-cuda12-plugin==0.6.2",
]
REMOVABLE = ["cublas", "cudnn", "cufft", "cusolver", "cusparse", "nvjitlink", "cuda-nvrtc", "nccl", "cuda-runtime"]
PURE = "numpy scipy pillow pyyaml setuptools packaging fastrlock cuda-pathfinder"
CPU_BUILDS = {"onnxruntime", "lightgbm", "faiss-cpu", "jaxlib"}

# Python that fails if the package could not use a GPU. PyTorch is imported first where it is installed.
PROBES = {
    "torch": "import torch; assert torch.version.cuda",
    "torchvision": "import torchvision; torchvision.extension._assert_has_ops()",
    "torchaudio": "import torchaudio",
    "torchcodec": "import torchcodec",
    "sgl-kernel": "torch.ops.load_library(*glob.glob(site + '/sgl_kernel/sm100/common_ops*.so'))",
    "xgboost": "import xgboost; assert xgboost.build_info()['USE_CUDA']",
    "ctranslate2": """
import ctranslate2
ctypes.CDLL('libcublas.so.12')
for cudnn in glob.glob(site + '/ctranslate2.libs/libcudnn*'):
    ctypes.CDLL(cudnn).cudnnCreate(ctypes.byref(ctypes.c_void_p()))  # It aborts if it cannot open its parts.
""",
    "cupy-cuda12x": """
import cupy
from cupy_backends.cuda.libs import cublas, curand, cusolver, cusparse, nvrtc
cupy.cuda.cufft, nvrtc.getVersion()
""",
    "onnxruntime-gpu": """
import onnxruntime.datasets
model = onnxruntime.datasets.get_example('mul_1.onnx')
onnxruntime.InferenceSession(model, providers=['CUDAExecutionProvider'])
assert 'providers_cuda' in open('/proc/self/maps').read()
""",
    "jax-cuda12-pjrt": """
import jax_plugins.xla_cuda12 as plugin, jaxlib.plugin_support
plugin._load_nvidia_libraries()
versions = jaxlib.plugin_support.import_from_plugin('cuda', '_versions')
for name in 'cuda_runtime', 'cufft', 'cusolver', 'cublas', 'cusparse':
    assert getattr(versions, name + '_get_version')()
assert versions.cudnn_get_version() >= versions.cudnn_build_version() // 100 * 100
""",
    # TensorFlow's own test of its libraries, which decides whether it lists a GPU. An absl::Status of 1 is OK.
    "tensorflow": """
library = ctypes.CDLL(site + '/tensorflow/libtensorflow_framework.so.2', os.RTLD_GLOBAL)
status = ctypes.c_uint64()
library._ZN3tsl8internal9DsoLoader22TryDlopenCUDALibrariesEv(ctypes.byref(status))
assert status.value == 1, 'Cannot dlopen some GPU libraries'
""",
}
AFTER_TORCH = {
    "torchvision",
    "torchaudio",
    "torchcodec",
    "sgl-kernel",
    "onnxruntime-gpu",
    "cupy-cuda12x",
    "ctranslate2",
}


@dataclass
class Recipe:
    stack: str
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    layout: str = "folder"  # Or "interpreter"; or "pth", where the stack lies in another folder


def name_of(requirement: str) -> str:
    return requirement.partition("==")[0].partition("[")[0]


def draw(chance: random.Random) -> Recipe:
    recipe = Recipe(chance.choices(list(STACKS), list(STACKS.values()))[0])
    for groups, share in (FOR_TORCH * recipe.stack.startswith("torch"), 0.3), (FOR_ANY, 0.15):
        recipe.added += [chance.choice(group) for group in groups if chance.random() < share]
    recipe.added = [each for each in recipe.added if name_of(each)[:4] != recipe.stack[:4] or "torch" in each]
    if chance.random() < 0.2:
        recipe.added.append(chance.choice(OTHER_RELEASES[: None if "[cuda12]" in recipe.stack else -1]))
    if chance.random() < 0.2:
        recipe.removed.append(f"nvidia-{chance.choice(REMOVABLE)}-cu12")
    recipe.layout = chance.choice(["folder", "folder", "interpreter", "pth"])
    return recipe


def uv(*words: str | Path) -> str:
    return subprocess.run(["uv", "--quiet", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def build(recipe: Recipe, folder: Path) -> dict[str, Path]:
    """Gives the site-packages of each package."""
    venv, other = folder / "venv", folder / "other"
    for each in venv, other:
        shutil.rmtree(each, ignore_errors=True)
        uv("venv", "--python", sys.executable, each)
    home = other if recipe.layout == "pth" else venv
    uv("pip", "install", "--python", home, recipe.stack, *PURE.split())
    if recipe.added:
        uv("pip", "install", "--python", venv, "--no-deps", *recipe.added)
    if recipe.removed:
        uv("pip", "uninstall", "--python", home, *recipe.removed)
    if home == other:
        (venv / SITE / "other.pth").write_text(f"{other / SITE}\n")
    records = [*(other / SITE).glob("*.dist-info"), *(venv / SITE).glob("*.dist-info")]
    return {record.name.partition("-")[0].replace("_", "-").lower(): record.parent for record in records}


def really(recipe: Recipe, installed: dict[str, Path], folder: Path) -> dict[str, str]:
    """The last line of each package's error, which is empty if it works. It stops at the first that fails."""
    variables = os.environ | {
        "LD_LIBRARY_PATH": str(folder / "driver"),
        "PYTHONPYCACHEPREFIX": str(folder / "compiled" / recipe.stack),
    }
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    names = [name for name in PROBES if name in installed]
    if "torch" in names and AFTER_TORCH.intersection(names):
        names.remove("torch")
    errors = {}
    for name in names:
        first = "import torch" if name in AFTER_TORCH and "torch" in installed else ""
        program = f"import ctypes, glob, os\nsite = {str(installed[name])!r}\n{first}\n{PROBES[name]}\nos._exit(0)"
        python = folder / "venv/bin/python"
        result = subprocess.run([python, "-c", program], capture_output=True, text=True, env=variables)
        last_line = (result.stdout + result.stderr).strip().rpartition("\n")[2]
        errors[name] = f"exit {result.returncode}: {last_line[-200:]}" if result.returncode else ""
        if result.returncode:
            break
    return errors


def expected_verdict(errors: dict[str, str], installed: dict[str, Path]) -> str:
    frameworks = {
        "torch",
        "torchvision",
        "torchaudio",
        "jax-cuda12-pjrt",
        "tensorflow",
        "cupy-cuda12x",
        "onnxruntime-gpu",
    }
    if any(errors.values()) or ("jaxlib" in installed and not frameworks.intersection(errors)):
        return "fails"
    if errors:
        return "runs"
    return "fails" if CPU_BUILDS.intersection(installed) else "unknown"


def ask_gpuscope(recipe: Recipe, folder: Path) -> tuple[str, str, set[str]]:
    """The verdict, its reason, and the packages that fail."""
    path = folder / ("venv/bin/python" if recipe.layout == "interpreter" else "venv")
    variables = os.environ | {"LD_LIBRARY_PATH": str(folder / "driver")}
    result = subprocess.run([TOOL, "check", path, *TARGET, "--json"], capture_output=True, text=True, env=variables)
    report = json.loads(result.stdout)
    failing = {package["name"] for package in report["packages"] if package["verdict"] == "fails"}
    return report["verdict"], report["gpus"][0]["reason"], failing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument(
        "--only", type=int, nargs="+", help="these environments of the seed; the last is left in FOLDER"
    )
    options = parser.parse_args()
    if options.count < 1 or not set(options.only or ()) <= set(range(options.count)):
        parser.error("--count must be at least 1, and each number of --only from 0 and below it")
    folder = options.folder.resolve()
    (folder / "driver").mkdir(parents=True, exist_ok=True)
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    shutil.copy(toolkit / "lib64/stubs/libcuda.so", folder / "driver/libcuda.so.1")
    notes = folder / "really.json"
    known: dict[str, dict[str, str]] = json.loads(notes.read_text()) if notes.exists() else {}

    chance = random.Random(options.seed)
    recipes: list[Recipe] = []
    while len(recipes) < options.count:
        if (recipe := draw(chance)) not in recipes:
            recipes.append(recipe)
    tally: Counter[str] = Counter()
    for number, recipe in enumerate(recipes):
        if options.only and number not in options.only:
            continue
        installed = build(recipe, folder)
        if repr(recipe) not in known:
            known[repr(recipe)] = really(recipe, installed, folder)
            notes.write_text(json.dumps(known, indent=1))
        errors = known[repr(recipe)]
        expected = expected_verdict(errors, installed)
        verdict, reason, failing = ask_gpuscope(recipe, folder)
        outcome = f"right {verdict}" if verdict == expected else verdict if verdict == "unknown" else f"false {verdict}"
        # The verdict on the whole may be right by chance. What breaks an import may lie in a package below it.
        works = {name for name, error in errors.items() if not error}
        below = ("torch", "nvidia-", "jax")
        missed = {
            name for name in errors.keys() - works - failing if not any(each.startswith(below) for each in failing)
        }
        if verdict == expected and (works & failing or missed):
            outcome = "misblamed"
        tally[outcome] += 1
        real = [f"{name}: {error}" for name, error in errors.items() if error]
        print(f"{number:3} {outcome:12}{recipe}\n    said:   {reason}\n    really: {real or 'works'}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(tally.items())))
    return 0 if all(outcome.startswith("right") for outcome in tally) else 1


if __name__ == "__main__":
    sys.exit(main())
