"""A fix can be followed to the letter: it names releases, comes in the right order, and does not lead in a circle.

The lines of METADATA are in the forms of torch 2.0.1 and 2.16.
"""

import json
import re
import sys

import pytest

from harness import DATA, document, execute, gpuscope
from made_up_packages import GENERAL, OLD, container, elf, install, make_venv, package, write, zipped

CUDNN = 'nvidia-cudnn-cu11 (==8.5.0.96) ; platform_system == "Linux"'
MEND_TORCH = "run 'pip install torch==2.0.1', which brings the releases that it requires"


def wheel(label, files, *requirements):
    name, version = label.split("-")
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Dist: {each}" for each in requirements]
    description = {
        f"{label}.dist-info/METADATA": "\n".join([*lines, "", "Requires-Dist: nvidia-cudnn-cu11"]),
        f"{label}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    return package(label, files | description)


def torch(*requirements, code=GENERAL, needs="libcudnn.so.8", label="torch-2.0.1"):
    files = {"torch/version.py": "cuda = '11.7'\n", "torch/_C.so": elf(code, needs=(needs,))}
    return wheel(label, files, *requirements)


def cudnn(version, cuda=11, **more):
    soname = f"libcudnn.so.{version[0]}"
    return wheel(f"nvidia_cudnn_cu{cuda}-{version}", {f"nvidia/cudnn/lib/{soname}": elf(soname=soname, **more)})


def vision():
    return wheel(
        "torchvision-0.29", {"torchvision/_C.so": elf(GENERAL, needs=("libcudart.so.10.2", "libc10.so"))}, "torch"
    )


def check(venv, status=1, **options):
    return document("check", venv, "--target=sm_90", status=status, **options)


def fixes(report):
    return {each["name"]: each["fix"] for each in report["packages"] if each["verdict"] == "fails"}


def test_pip_mends_a_wrong_release_when_the_fix_is_followed(tmp_path):
    index = {
        f"nvidia_cudnn_cu11-{version}-py3-none-any.whl": zipped(cudnn(version)) for version in ("8.5.0.96", "9.10.2")
    }
    write(tmp_path, index | {"torch-2.0.1-py3-none-any.whl": zipped(torch(CUDNN))})
    execute(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")

    def pip(*words):
        python = tmp_path / "venv/bin/python"
        execute(sys.executable, "-m", "pip", "--python", python, *words, "--no-index", "--find-links", tmp_path)

    pip("install", "--no-deps", "torch", "nvidia-cudnn-cu11")
    [problem] = check(tmp_path / "venv")["problems"]
    assert problem["message"].endswith("nvidia-cudnn-cu11 is at 9.10.2, and torch requires ==8.5.0.96")
    index = {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": tmp_path}
    execute("sh", "-c", f"""{sys.executable} -m {problem["fix"].split("'")[1]}""", env=index)
    assert check(tmp_path / "venv", status=0)["verdict"] == "runs"


@pytest.mark.parametrize(
    ("requirement", "needs", "fix"),
    [
        (CUDNN, "libcudnn.so.8", MEND_TORCH),
        ("NVIDIA_cudnn.cu11==8.5.0.96\r", "libcudnn.so.8", MEND_TORCH),
        ("cuda-toolkit[cudart,cufft]==14.0; os_name == 'posix'", "libcudart.so.14", MEND_TORCH),
        ("nvidia-cudnn-cu11>=8; extra == 'gpu'", "libcudnn.so.8", "run 'pip install \"nvidia-cudnn-cu11==8.*\"'"),
    ],
)
def test_the_fix_goes_by_what_the_wheel_requires(tmp_path, requirement, needs, fix):
    report = check(install(tmp_path, torch(requirement, needs=needs)))
    assert fixes(report)["torch"].startswith(fix)


def test_a_name_in_a_command_stays_one_word(tmp_path):
    report = check(install(tmp_path, torch(CUDNN, label="torch-2;reboot `x`")))
    assert "'pip install torch==2_reboot__x_'" in fixes(report)["torch"]


def test_missing_code_comes_before_missing_libraries(tmp_path):
    report = check(install(tmp_path, torch(CUDNN, code=OLD), vision()))
    assert "no code for sm_90" in {each["name"]: each["reason"] for each in report["packages"]}["torch"]
    assert len(report["problems"]) == 2
    [fix] = set(fixes(report).values())
    assert re.match(r"install torch [\d.]+ for CUDA [\d.]+: run 'pip install torch==\S+ torchvision==\S+'", fix)


@pytest.mark.parametrize(
    ("label", "command"),
    [
        ("torch-2.0.1", "torch==2.0.1 torchvision==0.15.2"),
        ("torch-2.0.1+cu117", "torchvision==0.15.2+cu117 --index-url https://download.pytorch.org/whl/cu117"),
    ],
)
def test_a_companion_is_replaced_by_the_release_that_matches(tmp_path, label, command):
    """By the table in torchvision's README."""
    fix = fixes(check(install(tmp_path, torch(CUDNN, label=label), cudnn("8.5.0.96"), vision())))["torchvision"]
    assert fix.endswith(f"{command}'")


def test_an_extension_outside_the_table_gets_the_torch_that_it_names(tmp_path):
    module = {"awq/_C.so": elf(GENERAL, needs=("libcudart.so.10.2", "libc10.so"))}
    venv = make_venv(tmp_path, torch(CUDNN), cudnn("8.5.0.96"), wheel("awq-0.9", module, "torch>=2.5.1"))
    fix = fixes(check(venv))["awq"]
    assert "install torch==2.5.1'" in fix
    assert fix.endswith(f"run 'pip --python {venv}/bin/python uninstall -y awq'")


def modern_torch(label, cuda, targets):
    code = container(targets, zstd=cuda >= "13")
    return wheel(
        label,
        {
            "torch/version.py": f"cuda = '{cuda}'\n",
            "torch/lib/libtorch_cuda.so": elf(code),
            "torch/_C.so": elf(needs=("libtorch_cuda.so",), rpath="$ORIGIN/lib"),
        },
    )


@pytest.mark.parametrize(
    ("build", "gpu", "driver", "reason", "releases"),
    [
        (("2.7.1", "12.6", "50 60 70 80 90"), "RTX 5090", "570.86", "no code for sm_120", ["2.10.0", "2.7.1+cu128"]),
        (("2.16.0", "13.2", "75 80 90 120"), "GTX 1080", "580", "no code for sm_61", ["2.7.1", "2.14.1+cu126"]),
        (("2.16.0", "13.2", "75 80 90 120"), "T4", "535", "built with CUDA 13", ["2.10.0", "2.14.1+cu126"]),
    ],
)
def test_another_torch_suits_both_the_gpu_and_the_driver(tmp_path, build, gpu, driver, reason, releases):
    """By PyTorch's support matrix: first from PyPI, and then from its own index."""
    venv = make_venv(tmp_path, modern_torch(f"torch-{build[0]}", *build[1:]), uv=True)
    [found] = document("check", venv, "--target", gpu, "--driver", driver, status=1)["gpus"]
    assert reason in found["reason"]
    assert re.findall(rf"run 'uv pip install --python {venv}/bin/python torch==([^ ']+)", found["fix"]) == releases


def test_of_two_that_overwrite_each_other_the_required_one_is_kept(tmp_path):
    venv = install(tmp_path, torch(CUDNN), cudnn("8.5.0.96"), cudnn("8.9.7", cuda=12, padding=9000))
    [fix] = fixes(check(venv)).values()
    assert "'pip uninstall -y nvidia-cudnn-cu11 nvidia-cudnn-cu12 && pip install torch==2.0.1'" in fix


def test_no_fix_for_another_framework_removes_pytorchs_libraries(tmp_path):
    """TensorFlow is only for CUDA 12, whose cuDNN goes into the same folder as that of CUDA 13."""
    tensorflow = wheel("tensorflow-2.22.1", {"tensorflow/_pywrap.so": elf(GENERAL, needs=("libcudart.so.12",))})
    pytorch = {"torch/version.py": "cuda = '13.2'\n", "torch/_C.so": elf(GENERAL, needs=("libcudnn.so.9",))}
    venv = make_venv(tmp_path, wheel("torch-2.16.0", pytorch), cudnn("9.28.1", cuda=13), tensorflow)
    fix = fixes(check(venv))["tensorflow"]
    assert "uninstall" not in fix
    assert fix.startswith("give tensorflow an environment of its own")


@pytest.mark.parametrize(("left_out", "package"), [("", "cupy-cuda12x=="), ("curand", "cupy-cuda12x[ctk]==")])
def test_cupy_leaves_the_libraries_that_pytorch_pins_alone(tmp_path, left_out, package):
    """Its extra takes the newest cuda-toolkit, and no release of that has the pins of torch 2.7.1."""
    libraries = {"cublas", "cuda_nvrtc", "cuda_runtime", "cufft", "curand", "cusolver", "cusparse"} - {left_out}
    wheels = [wheel(f"nvidia_{name}_cu12-12.6", {}) for name in libraries]
    venv = make_venv(tmp_path, torch(label="torch-2.7.1"), *wheels)
    assert package in gpuscope("recommend", "cupy", "--python", venv, "--target=sm_90", "--driver=580").stdout


def test_a_summary_names_the_packages_that_it_cannot_judge(tmp_path):
    known = [wheel(f"kernels{number}-1.0", {f"kernels{number}/_C.so": elf(GENERAL)}) for number in range(6)]
    unknown = wheel("host_code-1.0", {"host_code/_C.so": elf(needs=("libcuda.so.1",))})
    venv = make_venv(tmp_path, *known, unknown)
    assert "(unknown: host-code 1.0)" in gpuscope("check", venv, "--target=sm_90", status=None).stdout


def test_a_library_of_the_system_that_stands_in_for_a_wheel_says_so(tmp_path):
    system = write(tmp_path / "system", {"libcudnn.so.8": elf(OLD, soname="libcudnn.so.8")})
    venv = install(tmp_path / "venv", torch(CUDNN))
    text = gpuscope("check", venv, "--target=sm_90", env={"LD_LIBRARY_PATH": system}, status=1).stdout
    assert MEND_TORCH in " ".join(text.split())


class Pip:
    """A real pip, with an index of these wheels."""

    def __init__(self, folder, *wheels):
        for files in wheels:
            [record] = [name for name in files if name.endswith("/RECORD")]
            write(folder, {record.replace(".dist-info/RECORD", "-py3-none-any.whl"): zipped(files)})
        self.venv, self.index = make_venv(folder / "venv"), {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": folder}

    def run(self, command):
        execute("sh", "-c", f'pip() {{ {sys.executable} -m pip "$@"; }}; {command}', env=self.index)

    def install_and_uninstall(self, kept, intruders):
        pip = f"pip --python {self.venv}/bin/python"
        self.run(f"{pip} install {kept} {intruders} && {pip} uninstall -y {intruders}")

    def follow_the_only_fix(self):
        text = gpuscope("check", self.venv, "--target=sm_90", "--all", status=1).stdout
        assert text.count("Fix:") == 1
        self.run(check(self.venv)["gpus"][0]["fix"].split("'")[1])
        assert check(self.venv, status=0)["verdict"] == "runs"


def test_wheels_that_lost_files_to_their_twins_are_reinstalled_together(tmp_path):
    def curand(cuda):
        return wheel(f"nvidia_curand_cu{cuda}-10.3", {"nvidia/curand/lib/libcurand.so.9": elf(soname="libcurand.so.9")})

    first = cudnn("8.5.0.96", needs=("libcurand.so.9",), rpath="$ORIGIN/../../curand/lib")
    pip = Pip(tmp_path, torch(CUDNN), first, curand(11), cudnn("8.9.7", cuda=12), curand(12))
    pip.install_and_uninstall("torch nvidia-curand-cu11", "nvidia-cudnn-cu12 nvidia-curand-cu12")
    assert "deleted from nvidia-cudnn-cu11 8.5.0.96" in check(pip.venv)["gpus"][0]["reason"]
    pip.follow_the_only_fix()


def onnxruntime_gpu(*needs):
    files = {"onnxruntime/state.so": elf(), "onnxruntime/libonnxruntime_providers_cuda.so": elf(GENERAL, needs=needs)}
    return wheel("onnxruntime_gpu-1.22.0", files)


def test_a_framework_that_lost_its_module_is_reinstalled(tmp_path):
    pip = Pip(tmp_path, onnxruntime_gpu(), wheel("onnxruntime-1.22.0", {"onnxruntime/state.so": elf()}))
    pip.install_and_uninstall("onnxruntime-gpu", "onnxruntime")
    assert "state.so was deleted" in check(pip.venv)["gpus"][0]["reason"]
    pip.follow_the_only_fix()


def test_a_damaged_framework_is_removed_before_its_extras_are_installed(tmp_path):
    files = onnxruntime_gpu("libcublas.so.11")
    del files["onnxruntime/state.so"]
    fix = fixes(check(make_venv(tmp_path, files, uv=True)))["onnxruntime-gpu"]
    assert re.search(r"'uv pip uninstall \S+ \S+ onnxruntime-gpu && uv pip install .*onnxruntime-gpu\[", fix)


def test_a_wheel_that_lost_some_of_its_modules_may_still_run(tmp_path):
    files = wheel("app-1.0", {"app/_C.so": elf(GENERAL), "app/_extra.so": elf()})
    del files["app/_extra.so"]
    check(make_venv(tmp_path, files), status=0)


@pytest.mark.parametrize("damage", ["downgraded", "deleted"])
def test_a_wheel_is_blamed_for_the_systems_copy_that_fails_in_its_place(tmp_path, damage):
    files = cudnn("7.6.5" if damage == "downgraded" else "8.5.0.96")
    files.pop("nvidia/cudnn/lib/libcudnn.so.8", None)
    venv = make_venv(tmp_path / "venv", torch(CUDNN), files)
    system = {"LD_LIBRARY_PATH": write(tmp_path / "system", {"libcudnn.so.8": elf(OLD, soname="libcudnn.so.8")})}
    report = check(venv, env=system)
    [gpu], [problem] = report["gpus"], report["problems"]
    assert gpu["reason"].startswith("torch 2.0.1: ")
    assert "nvidia-cudnn-cu11" in gpu["reason"]
    command = "torch==2.0.1" if damage == "downgraded" else "--force-reinstall --no-deps nvidia-cudnn-cu11==8.5.0.96"
    assert f"{venv}/bin/python install {command}'" in gpu["fix"]
    assert problem["fix"] == gpu["fix"]
    write(tmp_path / "system", {"libcudnn.so.8": elf(GENERAL, soname="libcudnn.so.8")})
    check(venv, env=system, status=0)


@pytest.mark.parametrize(("version", "status"), [("8.4.1", 1), ("8.9.7", 0)])
def test_torch_refuses_an_older_minor_of_cudnn(tmp_path, version, status):
    """By _init in torch/backends/cudnn/__init__.py."""
    assert fixes(check(install(tmp_path, torch(CUDNN), cudnn(version)), status)) == (
        {"torch": MEND_TORCH} if status else {}
    )


def test_one_command_is_printed_once(tmp_path):
    """Each library of the system has an alternative of its own after that command."""
    names = ("libcudnn.so.8", "libcublas.so.11", "libcufft.so.10")
    system = tmp_path / "system"
    venv = make_venv(tmp_path / "venv", wheel("tensorflow-2.22.1", {"tensorflow/_C.so": elf(GENERAL, needs=names)}))
    for name, code in zip(names, (OLD, container("90", zstd=True), container("100")), strict=True):
        write(system, {name: elf(code, soname=name)})
    words = ["check", venv, "--target=sm_90", "--cuda=12.2", "--all"]
    assert gpuscope(*words, env={"LD_LIBRARY_PATH": system}, status=1).stdout.count("tensorflow[and-cuda]") == 1


def test_a_cpu_wheel_of_torch_is_removed_first(tmp_path):
    """To pip, 2.8.0+cpu satisfies torch==2.8.0."""
    cpu = wheel("torch-2.8.0+cpu", {"torch/version.py": "cuda = None\n", "torch/_C.so": elf()})
    vision = wheel("torchvision-0.23.0+cpu", {"torchvision/_C.so": elf()}, "torch==2.8.0")
    pip = Pip(tmp_path, cpu, vision, modern_torch("torch-2.8.0", "12.8", "80 90"), wheel("torchvision-0.23.0", {}))
    pip.run(f"pip --python {pip.venv}/bin/python install torch==2.8.0+cpu torchvision==0.23.0+cpu")
    assert [each["id"] for each in check(pip.venv)["problems"]] == ["cpu-only"]
    for path in tmp_path.glob("*+cpu*.whl"):  # PyPI has none.
        path.unlink()
    pip.follow_the_only_fix()


def test_condas_package_that_asks_for_a_cpu_build_is_removed_first(tmp_path):
    site = f"lib/python3.{sys.version_info.minor}/site-packages"
    files = {f"{site}/torch/version.py": "cuda = None\n", f"{site}/torch/_C.so": elf()}
    for name, owned in ("pytorch", files), ("pytorch-cpu", {}), ("faiss-cpu", {}):
        record = json.dumps({"name": name, "version": "2.5.1", "files": list(owned)})
        write(tmp_path, owned | {f"conda-meta/{name}-2.5.1-cpu_0.json": record})
    write(tmp_path, {"conda-meta/history": "# cmd: micromamba create\n", f"{site}/../os.py": ""})
    write(tmp_path, {"bin/python": elf(program=True)})
    fix = fixes(check(tmp_path))["pytorch"]
    assert f"'micromamba remove -y --force -p {tmp_path} pytorch-cpu && micromamba install" in fix


def test_a_gpu_whose_name_is_cut_off(tmp_path):
    table = (DATA / "h100/smi/job-table.txt").read_text().replace("NVIDIA H100 80GB HBM3", "NVIDIA GeForce ...   ")
    image = DATA / "h100/images/cuda13.0-sass80-ptx80.fatbin"
    [gpu] = document("check", image, "--from=-", input=table, status=4)["gpus"]
    assert "cut off" in gpu["reason"]
    assert "--target" in gpu["fix"]
    # No GPU runs code of CUDA 13 under a driver for CUDA 12.
    [gpu] = document("check", image, "--from=-", input=table.replace("Version: 13.0", "Version: 12.0"), status=1)[
        "gpus"
    ]
    assert "the driver (CUDA 12.0)" in gpu["reason"]


@pytest.mark.parametrize(
    ("name", "target"), [("GTX 1050Ti", "61"), ("RTX2080SUPER", "75"), ("GTX 980", "52"), ("GTX 960M", "50")]
)
def test_products_as_people_type_them(name, target):
    """By NVIDIA's list of CUDA GPUs."""
    assert gpuscope("arch", "--fallback", name).stdout.strip() == target


def test_a_command_in_a_fix_stays_on_one_line(tmp_path):
    venv = install(tmp_path, torch(CUDNN), cudnn("8.5.0.96"), vision())
    text = gpuscope("check", venv, "--target=T4", env={"COLUMNS": 40}, status=1).stdout
    assert "'pip install torch==2.0.1 torchvision==0.15.2'" in text


def test_with_no_driver_a_target_is_offered(tmp_path):
    assert "--target" in gpuscope("check", tmp_path, sim="h100", faults=["no-driver"], status=3).stderr
