"""nvidia-smi's table, XML, versions and topology, against what the real one printed; and what is passed on."""

import json
import re
from xml.etree import ElementTree

import pytest

from harness import DATA, PUBLIC_DUMPS, TOOL, document, execute, needs_public_dumps, query, save, shipped, write_script

SMI = DATA / "h100/smi"
CAPTURES = sorted(PUBLIC_DUMPS.glob("captures/*.txt"))


def smi(*arguments, sim=SMI / "job.json", **options):
    return execute("nvidia-smi", *arguments, sim=sim, **options).stdout


def test_the_table_of_the_real_card_byte_for_byte(tmp_path):
    machine = json.loads((SMI / "job.json").read_text())
    machine["gpus"][0] |= {"temperature.gpu": 53, "power.draw": 88.9, "utilization.gpu": 3}
    date, table = smi(sim=save(machine, tmp_path / "card.json")).split("\n", 1)
    assert re.fullmatch(r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4} {7}", date)
    assert table == (SMI / "job-table.txt").read_text().split("\n", 1)[1]


def test_the_idle_table_comes_out_as_it_went_in():
    assert smi(sim=SMI / "idle-table.txt").split("\n", 1)[1] == (SMI / "idle-table.txt").read_text().split("\n", 1)[1]


@needs_public_dumps
@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_the_tables_of_other_cards(capture, tmp_path):
    real = re.findall(r"# \$ nvidia-smi \n#+\n.*\n((?s:.*?\+)\n)\n\n", capture.read_text())[-1]
    # A simulated process's program ends at its first space.
    real = re.sub(r"(?<=C\+G   ).*\.exe", lambda name: name[0].replace(" ", "_"), real)
    (tmp_path / "table.txt").write_text(real)
    # gpuscope has no field for an instance's ECC errors and engines.
    real = re.sub(r"(MiB    \|..\d)[ \d]{7} \|[ \d]{23}\|", r"\1    N/A |N/A N/A  N/A  N/A  N/A |", real)
    assert smi(sim=tmp_path / "table.txt").split("\n", 1)[1] == real
    version = re.search(r"--version\n#+\n((?s:.*?\n))\n", capture.read_text())[1]
    assert smi("--version", sim=tmp_path / "table.txt") == version


RUNS = re.findall(r"\$ nvidia-smi (.*?)\n(.*?)\[exit (\d+)\]", (SMI / "runs.txt").read_text(), re.DOTALL)


@pytest.mark.parametrize(("arguments", "text", "status"), RUNS, ids=[run[0] for run in RUNS])
def test_what_the_real_one_printed(arguments, text, status):
    assert smi(*arguments.split(), status=int(status)) == text


def leaves(node, path=""):
    for child in node:
        if len(child) and child.tag != "supported_clocks":
            yield from leaves(child, f"{path}{child.tag}/")
        else:
            yield path + child.tag, (child.text or "").strip()


def test_the_xml_has_the_real_ones_elements_and_says_the_same_or_nothing():
    ours, real = (
        list(leaves(ElementTree.fromstring(text))) for text in (smi("-q", "-x"), (SMI / "job.xml").read_text())
    )
    assert [path for path, _ in ours] == [path for path, _ in real]
    moving = re.compile(r"timestamp|_temp$|temp_tlimit$|_draw|_util$|gpu/clocks/|event_reason")
    # nvidia-smi's XML leaves these out on a card whose CSV has them.
    absent_in_real = re.compile(r"platformInfo|fabric")
    figure = re.compile(r"[\d.]+|(Not )?Active|^\w{3} \w{3} +")
    same = 0
    for (path, our_text), (_, real_text) in zip(ours, real, strict=True):
        if moving.search(path) and our_text != "N/A":
            assert figure.sub("", our_text) == figure.sub("", real_text), path
        elif our_text != "N/A" and not (real_text == "N/A" and absent_in_real.search(path)):
            assert our_text == real_text, path
            same += 1
    assert same > 100


@pytest.mark.parametrize("machine", ["a100-mig", "desktop", "h100x8"])
def test_every_output_reads_back_to_the_machine_that_was_simulated(machine):
    fields = "index,name,uuid,pci.bus_id,compute_cap,compute_mode,temperature.gpu,mig.mode.current"

    def values(gpus):
        return [([gpu[name] for name in fields.split(",")], len(gpu.get("instances", []))) for gpu in gpus]

    simulated = values(query(fields, sim=machine))
    for outputs in ("nvidia-smi -q -x", "nvidia-smi -q", "nvidia-smi; nvidia-smi -L"):
        text = execute("sh", "-c", outputs, sim=machine).stdout
        assert values(query(fields, "--from=-", input=text)) == simulated
    connections = [
        pair["connection"] for pair in document("topo", "--from=-", input=smi("topo", "-m", sim=machine))["pairs"]
    ]
    assert connections == [pair["connection"] for pair in document("topo", sim=machine)["pairs"]]


def test_a_lost_gpu_is_named_above_the_rest():
    for arguments in ([], ["-q", "-x"], ["-q"], ["-L"], ["nvlink", "-s"]):
        text = smi(*arguments, sim="h100x8", faults=["gpu-lost:3"], status=15)
        states = [(gpu["index"], gpu["state"]) for gpu in query("index,state", "--from=-", input=text)]
        assert states == [(index, "lost" if index == 3 else "ok") for index in range(8)]


def test_a_name_stays_text_in_the_xml_and_the_table(tmp_path):
    machine = shipped("h100")
    machine["gpus"][0]["name"] = "<b>&\x1b[2J"
    path = save(machine, tmp_path / "machine.json")
    assert ElementTree.fromstring(smi("-q", "-x", sim=path)).findtext("gpu/product_name") == "<b>&\ufffd[2J"
    assert "\x1b" not in smi(sim=path)


@pytest.fixture
def folders(tmp_path):
    """A link to gpuscope, a script that calls gpuscope, and a stand-in for the real nvidia-smi."""
    write_script(tmp_path / "wrapper/nvidia-smi", f'exec {TOOL} compat nvidia-smi "$@"')
    write_script(tmp_path / "real/nvidia-smi", 'echo "real: $*"; exit 7')
    (tmp_path / "link").mkdir()
    (tmp_path / "link/nvidia-smi").symlink_to(TOOL)
    return lambda *names: {"PATH": ":".join(str(tmp_path / name) for name in names)}


@pytest.mark.parametrize(
    "words", ["dmon -c 1", "-q -d MEMORY", "-q", "nvlink -e", "topo -p2p r", "--query-gpu=field.of.the.future"]
)
def test_what_we_lack_goes_to_the_real_one(folders, words):
    result = execute("nvidia-smi", *words.split(), env=folders("link", "wrapper", "link", "real"), status=7)
    assert result.stdout == f"real: {words}\n"


def test_it_never_calls_itself_or_leaves_a_simulation(folders):
    for path in (folders("link"), folders("wrapper", "link", "wrapper")):
        assert "Option pmon is not recognized" in execute("nvidia-smi", "pmon", env=path, status=255, timeout=20).stdout
    assert "not recognized" in smi("pmon", env=folders("real"), status=255)
