"""Tar archives, conda and Debian packages, Zip64 and container images."""

import json
import os
import subprocess
import zipfile

import pytest

from binaries import SASS89, SASS90, assemble, images, make, tool
from harness import document, gpuscope
from made_up_packages import (
    GENERAL,
    OLD,
    SITE,
    HardLink,
    Symlink,
    container,
    docker_image,
    elf,
    oci_image,
    package,
    tar,
    under,
    write,
    zipped,
)

GOOD, BAD = elf(GENERAL), elf(OLD)
APP = elf(GENERAL, program=True, needs=("libcublas.so.11", "libcuda.so.1"))
CUBLAS = elf(GENERAL, soname="libcublas.so.11")


def zstd(data):
    return subprocess.run([tool("zstd"), "-c"], input=data, capture_output=True, check=True).stdout


@pytest.fixture
def check(tmp_path):
    def run(verdict, name, content, *words, status=None, target=("--target", "sm_90"), **options):
        status = status or {"runs": 0, "fails": 1, "unknown": 4}[verdict]
        report = document("check", write(tmp_path, {name: content}) / name, *words, *target, status=status, **options)
        assert report["verdict"] == verdict
        return report

    return run


@pytest.mark.parametrize("compression", ["", "gz", "xz", "bz2", "zst"])
def test_a_tar_is_opened_beside_a_good_file(tmp_path, compression):
    files = {"./lib/ünï/libold.so": BAD, "lib/README": "text"}
    content = zstd(tar(files)) if compression == "zst" else tar(files, compression)
    name = f"x.tar.{compression}".rstrip(".")
    write(tmp_path, {name: content, "good.so": GOOD})
    for paths in [tmp_path], [tmp_path / "good.so", tmp_path / name]:
        report = document("check", *paths, "--target", "sm_90", status=1)
        assert report["files"][1]["path"] == f"{tmp_path}/{name}/lib/ünï/libold.so"

    write(tmp_path, {name: content[: min(len(content) // 2, 3000)]})
    assert "truncated" in gpuscope("check", tmp_path / name, "--target", "sm_90", status=2).stderr
    gpuscope("check", tmp_path, "--target", "sm_90", status=4)


def test_conda_packages(check):
    index = {"info/index.json": json.dumps({"name": "faiss", "version": "1.9"})}
    files = {"lib/libfaiss.so": elf(OLD, needs=("libcublas.so.11",))}
    parts = {"pkg-faiss-1.9.tar.zst": zstd(tar(files)), "info-faiss-1.9.tar.zst": zstd(tar(index))}
    for name, content in ("x.conda", zipped(parts, zipfile.ZIP_STORED)), ("x.tar.bz2", tar(index | files, "bz2")):
        report = check("fails", name, content)
        assert [(each["name"], each["version"]) for each in report["packages"]] == [("faiss", "1.9")]
        assert (report["files"][0]["path"].endswith(f"{name}/lib/libfaiss.so"), report["problems"]) == (True, [])


@pytest.mark.parametrize("compression", ["none", "xz"])
def test_a_debian_package(tmp_path, compression):
    control = "Package: solver\nVersion: 2.1-1\nArchitecture: amd64\nMaintainer: none\nDescription: none\n"
    folder = write(tmp_path / "tree", {"DEBIAN/control": control, "usr/bin/solver": elf(OLD, program=True)})
    make("dpkg-deb", f"-Z{compression}", "--build", folder, tmp_path / "x.deb")
    found = document("check", tmp_path / "x.deb", "--target", "sm_90", status=1)["packages"]
    assert [(each["name"], each["version"]) for each in found] == [("solver", "2.1-1")]


def test_zip64(tmp_path):
    make("zip", "-q", "-j", "-fz", tmp_path / "a.whl", write(tmp_path, {"lib.so": GOOD}) / "lib.so")
    gpuscope("check", tmp_path / "a.whl", "--target", "sm_90")


def test_a_large_library_reads_the_same_in_one_pass(tmp_path):
    """Its containers and the name that it opens lie far from both its ends, and a decoy lies among its constants."""
    code = container("80 90", 40, 30_000) + SASS89.read_bytes() + bytes(4096) + SASS90.read_bytes()
    decoy = "".join(f"\\{byte:03o}" for byte in SASS90.read_bytes()[:8]) + "not a container"
    library = elf(code, needs=("libcudart.so.11.0",), text=(decoy, "libcublas.so.10"), padding=11 << 20)
    # Its section table goes far behind the sections' names, as lld leaves it in Triton.
    table = int.from_bytes(library[40:48], "little")
    moved = (len(library) + (11 << 20)).to_bytes(8, "little")
    library = library[:40] + moved + library[48:] + bytes(11 << 20) + library[table:]
    objects = [assemble(tmp_path / f"{number}.o", SASS90, padding=2 << 20) for number in range(3)]
    make("ar", "rc", tmp_path / "libx.a", *objects)
    files = {"libx.a": (tmp_path / "libx.a").read_bytes(), "libx.so": library}
    layer = zstd(tar(files))
    write(tmp_path, {"x.tar.zst": layer, **under("plain", files)})

    def found(name):
        return [(images(file), file["needs"]) for file in document("inspect", tmp_path / name)["files"]]

    assert found("x.tar.zst") == found("plain")
    assert found("plain")[1][0][("sass", "sm_90")] == 41
    image = {"0/layer.tar": layer, "c.json": "{}", "manifest.json": '[{"Config": "c.json", "Layers": ["0/layer.tar"]}]'}
    report = document("check", write(tmp_path, {"i.tar": tar(image)}) / "i.tar", "--target", "sm_90", status=1)
    assert "opens libcublas.so.10" in report["problems"][1]["message"]


@pytest.mark.parametrize("image", [docker_image, oci_image])
@pytest.mark.parametrize(
    ("later", "verdict"),
    [
        ({}, "fails"),
        ({"opt/a/lib.so": GOOD}, "runs"),
        ({"opt/a/.wh.lib.so": ""}, "runs"),
        ({"opt/.wh.a": ""}, "runs"),
        ({"opt/a/new.so": GOOD, "opt/a/.wh..wh..opq": ""}, "runs"),
        ({"opt/a/new.so": BAD, "opt/a/.wh..wh..opq": ""}, "fails"),
        ({"opt/a/lib.so": Symlink("/opt/a.good.so")}, "runs"),
        ({"link/lib.so": GOOD}, "runs"),
        ({"link": None, "link/lib.so": GOOD}, "fails"),
        ({"opt/a": "now a file"}, "runs"),
    ],
)
def test_layers_apply_in_order(check, image, later, verdict):
    base = {"opt/a/lib.so": BAD, "opt/a.good.so": GOOD, "link": Symlink("opt/a")}
    check(verdict, "image.tar", tar(image(base, later)))


@pytest.mark.parametrize(
    ("files", "variables", "verdict"),
    [
        ({}, [], "fails"),
        ({}, ["LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/cuda/lib"], "runs"),
        ({"etc/ld.so.conf.d/cuda.conf": "# CUDA\r\n/usr/local/cuda/lib\r\n"}, [], "runs"),
        ({"usr/lib/libcublas.so.11": HardLink("usr/local/cuda-11/lib/libcublas.so.11.3")}, [], "runs"),
        ({"usr/lib/libcublas.so.11": Symlink("../../../../usr/local/cuda/lib/libcublas.so.11")}, [], "runs"),
        ({"usr/lib/libcublas.so.11": Symlink("libcublas.so.11")}, [], "fails"),
    ],
)
def test_an_image_has_its_own_paths(check, files, variables, verdict):
    toolkit = {
        "usr/local/cuda-11/lib/libcublas.so.11.3": CUBLAS,
        "usr/local/cuda-11/lib/libcublas.so.11": Symlink("libcublas.so.11.3"),
        "usr/local/cuda-11/lib/libcufft.so.10": BAD,
        "usr/local/cuda": Symlink("/usr/local/cuda-11"),
    }
    report = check(verdict, "image.tar.gz", tar(docker_image(toolkit, {"app": APP} | files, variables=variables), "gz"))
    assert [problem["id"] for problem in report["problems"]] == ["missing-library"] * (verdict == "fails")


def test_the_cache_that_ldconfig_wrote_in_an_image(check, tmp_path):
    root = write(tmp_path / "root", {"opt/libcublas.so.11": CUBLAS, "etc/ld.so.conf": "/opt\n"})
    make("/sbin/ldconfig", "-r", root)
    layer = {"app": APP, "opt/libcublas.so.11": CUBLAS, "etc/ld.so.cache": (root / "etc/ld.so.cache").read_bytes()}
    check("runs", "image.tar", tar(oci_image(layer)))


def test_nothing_in_an_archive_reaches_outside_it(check, tmp_path):
    outside = write(tmp_path / "outside", {"libcublas.so.11": CUBLAS})
    layer = {
        "app": elf(GENERAL, program=True, needs=("libcublas.so.11",), rpath=f"{outside}:$ORIGIN/../outside"),
        "usr/lib/libcublas.so.11": Symlink(f"{outside}/libcublas.so.11"),
        "lib/libcublas.so.11": HardLink(f"{outside}/libcublas.so.11"),
        "../../escaped.so": GOOD,
    }
    image = tar(docker_image(layer, variables=[f"LD_LIBRARY_PATH={outside}"]))
    report = check("fails", "image.tar", image, env={"LD_LIBRARY_PATH": outside})
    assert [file["path"] for file in report["files"]] == [
        f"{tmp_path}/image.tar/{name}" for name in ("app", "escaped.so")
    ]
    assert sorted(os.listdir(tmp_path)) == ["image.tar", "outside"]


def test_packages_in_an_image_and_its_folder(check, tmp_path):
    site = under(f"usr/local/{SITE}", package("app-1.0", {"app/_C.so": GOOD, "app/tests/old.so": BAD}))
    cache = under("root/.cache/uv/archive", package("app-0.1", {"app/_C.so": BAD}))
    files = oci_image(site | cache | {"tmp/old.whl": zipped({"x.so": BAD})})
    assert [each["version"] for each in check("runs", "image.tar", tar(files))["packages"]] == ["1.0"]
    gpuscope("check", write(tmp_path / "layout", files), "--target", "sm_90")
    gpuscope("check", tmp_path / "layout", "--target", "sm_70", status=1)


def test_what_an_image_requires(check):
    requirement = "NVIDIA_REQUIRE_CUDA=cuda>=12.4 brand=tesla,driver>=535,driver<536 brand=tesla,driver>=470,driver<471"
    image = tar(docker_image({"lib.so": elf(container("75 86 89 90"))}, variables=[requirement]))
    check("runs", "image.tar", image)
    check("runs", "image.tar", image, "--cuda", "12.4")
    assert "brand=tesla" in check("runs", "image.tar", image, "--driver", "535.104")["packages"][0]["note"]
    problem = check("fails", "image.tar", image, "--driver", "545.23")["problems"][0]
    assert (problem["id"], problem["package"], "550.54.14" in problem["fix"]) == ("image-requirement", "app", True)
    check("runs", "image.tar", image, "--driver", "545.23", "--ignore", "image-requirement")
    disabled = docker_image({"lib.so": GOOD}, variables=["NVIDIA_REQUIRE_CUDA=cuda>=99", "NVIDIA_DISABLE_REQUIRE=1"])
    check("runs", "image.tar", tar(disabled), "--cuda", "13.0")
    check("unknown", "image.tar", tar(docker_image({}, variables=[requirement])), "--cuda", "13.0")


def test_an_image_for_another_cpu(check):
    report = check("fails", "image.tar", tar(oci_image({}, architecture="arm64")), target=(), sim="h100")
    assert [problem["id"] for problem in report["problems"]] == ["wrong-platform"]


def test_an_image_that_lacks_a_layer_cannot_be_judged(check):
    files = docker_image({"lib.so": GOOD}, {})
    del files[f"{1:064x}/layer.tar"]
    assert "lacks the layer" in check("unknown", "image.tar", tar(files), status=2)["gpus"][0]["reason"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("app.sif", b"#!/usr/bin/env run-singularity\n\0SIF_MAGIC\0", "apptainer"),
        ("app.sqsh", b"hsqs" + bytes(100), "squashfs"),
        ("app.rpm", b"\xed\xab\xee\xdb", "rpm"),
        ("app.tar.gz", b"<html>Not found</html>", "no tar"),
        ("app.conda", b"", "empty"),
    ],
)
def test_an_archive_that_cannot_be_opened_says_so(tmp_path, name, content, said):
    write(tmp_path, {name: content, "good.so": GOOD})
    assert said in gpuscope("check", tmp_path / "good.so", tmp_path / name, "--target", "T4", status=2).stderr
    gpuscope("check", tmp_path, "--target", "T4", status=4)
    gpuscope("check", tmp_path, "--target", "T4", "--ignore", name)


def test_limits_on_tars(tmp_path):
    nested = tar({"lib.so": GOOD})
    for _ in range(3):
        nested = tar({"inner.tar": nested}, "gz")
    claimed = bytearray(tar({"zeros": ""})[:512])
    claimed[124:136] = b"%011o\0" % (4 << 30)
    claimed[148:156] = b" " * 8
    claimed[148:156] = b"%06o\0 " % sum(claimed)
    bad = {"nested past the limit": nested, "limit of 200 times": zstd(claimed), "longer than": tar({"a" * 5000: None})}
    for said, content in bad.items():
        assert said in gpuscope("inspect", write(tmp_path, {"x.tar": content}) / "x.tar", status=2).stderr
