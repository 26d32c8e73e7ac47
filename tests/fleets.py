"""Fleets made from one simulated node: its card-test report or its snapshot, with noise and planted outliers."""

import functools
import json
import random

from harness import gpuscope, save, shipped


@functools.cache
def simulated_report(*arguments):
    return gpuscope("test", "--json", *arguments, sim="h100x8").stdout


def identify(readings, host, index):
    """Each card of a fleet has its own serial and UUID."""
    number = random.Random(f"{host} {index}").getrandbits(32)
    readings |= {"serial": f"165{number:010}", "uuid": f"GPU-{number:08x}-0000-0000-0000-000000000000"}


def node_report(host, *arguments, noise=0.0, chance=random):
    """Every speed, clock and temperature has normal noise of this standard deviation."""
    report = json.loads(simulated_report(*arguments)) | {"host": host}
    for gpu in report["gpus"]:
        identify(gpu["before"], host, gpu["index"])
        for test in gpu["tests"]:
            for figure in test["figures"]:
                if figure["unit"].endswith("/s"):
                    factor = chance.gauss(1, noise)
                    figure["measured"] *= factor
                    if "clock_mhz" in figure:
                        figure["clock_mhz"] *= factor
            # How many samples a run takes depends on timing, and must not shift the seeded numbers that follow.
            of_samples = random.Random(chance.random())
            for sample in test["samples"]:
                sample["temperature"] *= of_samples.gauss(1, noise)
    return report


def nodes(count, *arguments, **options):
    return [node_report(f"node{number:02}", *arguments, **options) for number in range(1, count + 1)]


def joined(reports):
    return "\n".join(map(json.dumps, reports))


def results(gpu, test):
    return next(row for row in gpu["tests"] if row["id"] == test)


def scale(gpu, test, factor):
    for figure in results(gpu, test)["figures"]:
        figure["measured"] *= factor
        if "clock_mhz" in figure:
            figure["clock_mhz"] *= factor


def set_sensor(gpu, sensor, value):
    for test in gpu["tests"]:
        for sample in test["samples"]:
            sample[sensor] = value


def compute_wrongly(gpu):
    fault = {"place": "BF16", "count": 1, "words": [], "multiprocessors": [7]}
    results(gpu, "arithmetic").update(verdict="fail", reason="SM 7 computed BF16 incorrectly", faults=[fault])


# Each of these leaves a GPU that passes by itself, if all of its host's are alike.


def pcie_4(gpu):
    gpu["before"] |= {f"pcie.link.gen.{key}": 4 for key in ("current", "max", "hostmax")}
    set_sensor(gpu, "pcie_generation", 4)
    scale(gpu, "host-copy", 0.5)


def low_memory_clock(gpu):
    for key in ("clocks.max.memory", "memory.bandwidth"):
        gpu["before"][key] = gpu["before"][key] * 1593 // 2619
    set_sensor(gpu, "memory_clock_mhz", 1593)
    scale(gpu, "memory-speed", 1593 / 2619)


def capped(gpu):
    gpu["before"]["enforced.power.limit"] = 500.0


def low_sm_clock(gpu):
    scale(gpu, "arithmetic-speed", 0.72)


def hot(gpu):
    set_sensor(gpu, "temperature", 85.0)


def plant(report, change, gpus=range(8)):
    for index in gpus:
        change(report["gpus"][index])
    return report


def node_snapshot(host, readings=None, changes=None, gpus=range(8)):
    """`readings` are those of every GPU, and `changes` those of `gpus` alone."""
    machine = shipped("h100x8") | {"host": host}
    for index, gpu in enumerate(machine["gpus"]):
        identify(gpu, host, index)
        gpu |= (readings or {}) | (changes if changes and index in gpus else {})
    return machine


def write_all(folder, documents):
    folder.mkdir(exist_ok=True)
    for document in documents:
        save(document, folder / f"{document['host']}.json")
    return folder
