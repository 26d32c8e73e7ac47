"""What a script can rely on: flags, JSON keys, metric names, fields and functions.

To pin a new release, run this with GPUSCOPE_BUILD set to its build, and save the output as interfaces/COMMIT.txt.
"""

import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import BUILD, DATA, PYTHON_PACKAGE, execute, gpuscope

IMAGE = DATA / "h100/images/cuda13.0-sass80-ptx80.fatbin"
JSON_COMMANDS = {
    "list": ("desktop", []),
    "list of MIG": ("a100-mig", []),
    "info": ("h100x8", ["-i", "0"]),
    "query": ("h100", ["name,fan.speed"]),
    "fields": ("h100", ["power"]),
    "ps": ("desktop", []),
    "topo": ("h100x8", []),
    "check": ("h100", [IMAGE, "--require", "cc>=8"]),
    "inspect": ("h100", [IMAGE]),
    "arch": ("h100", []),
    "plan of occupancy": ("h100", ["occupancy", "--threads=256", "--registers=32"]),
    "plan of an FFT": ("h100", ["fft", "--width=900", "--height=900", "--tile=32", "--max-shift=4"]),
    "pick": ("h100x8", ["-n2"]),
    "doctor": ("desktop", []),
    "watch": ("h100", ["power.draw", "-n1"]),
    "snapshot": ("desktop", []),
    "diff": ("h100", ["h100x8", "live"]),
}
PYTHON_NAMES = """
import inspect, gpuscope
for name in gpuscope.__all__:
    value = getattr(gpuscope, name)
    members = {f"{name}.{key}": member for key, member in vars(value).items() if not key.startswith("_")}
    for path, member in ({name: value} | members).items():
        print(path)
        parameters = inspect.signature(member).parameters.values() if inspect.isfunction(member) else ()
        for position, parameter in enumerate(parameters):
            print(path, parameter.name, "by name" if parameter.kind == parameter.KEYWORD_ONLY else position)
"""


def flags():
    page = gpuscope("manual", "man").stdout.replace("\\&", "").replace("\\-", "-")
    for section in page.split("\n.SS ")[1:]:
        command = re.match(r"[a-z][\w-]*( [a-z][\w-]*(?= |\n))?", section)[0]
        yield command
        for line in re.findall(r"^\.B (-.*)", section, re.MULTILINE):
            yield from (f"{command} {flag}" for flag in re.findall(r"(?<![\w|])--?[a-z][\w-]*", line))


def key_paths(value, path):
    if isinstance(value, list):
        for item in value:
            yield from key_paths(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith("/unavailable"):
        for key, item in value.items():
            yield f"{path}/{key}"
            yield from key_paths(item, f"{path}/{key}")


def json_keys(field_names):
    for title, (machine, arguments) in JSON_COMMANDS.items():
        output = gpuscope(title.split()[0], *arguments, "--json", sim=machine, status=None).stdout
        for path in key_paths(json.loads(output), f"{title}: "):
            # These two hold every field, and the fields are pinned by themselves.
            if title not in ("info", "snapshot") or path.rpartition("/")[2] not in field_names:
                yield path


def metrics():
    for machine in ("h100x8", "a100-mig", "desktop"):
        for names in ("gpuscope", "dcgm", "dcgm-4.9"):
            page = gpuscope("serve", "--once", "--processes", "--names", names, sim=machine).stdout
            for name, labels in re.findall(r"^(\w+)(?:\{(.*)\})? ", page, re.MULTILINE):
                label_names = re.findall(r'(\w+)="(?:[^"\\]|\\.)*"', labels)
                # A new label would make new series of ours. dcgm-exporter's own come and go with the jobs.
                yield f"{name} {','.join(label_names)}" if name.startswith("gpuscope_") else name


def interface():
    fields = json.loads(gpuscope("fields", "--json").stdout)["fields"]
    symbols = execute("nm", "-D", "--defined-only", BUILD / "libgpuscope.so.1").stdout
    kinds = {
        "flag": flags(),
        "field": (f"{field['name']} {field['type']} {field['unit']}" for field in fields),
        "alias": (field["alias"] for field in fields if field["alias"]),
        "json": json_keys({field["name"] for field in fields}),
        "metric": metrics(),
        "c": re.findall(r" T (gpuscope_\w+)", symbols),
        "python": execute(sys.executable, "-c", PYTHON_NAMES, env=PYTHON_PACKAGE).stdout.splitlines(),
    }
    return {f"{kind} {line}".strip() for kind, lines in kinds.items() for line in lines}


if __name__ == "__main__":
    print(*sorted(interface()), sep="\n")
