"""Writes the described machines beside this file. Their facts are from data sheets; none was measured.

h100.json is different: it is `gpuscope snapshot --redact` of a real card.
"""

from __future__ import annotations

import json
import sys
import uuid
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

Gpu = dict[str, Any]
HERE = Path(__file__).parent
MIB = 2**20
GIB = 2**30
BUSY_AT = datetime(2026, 3, 2, 14, 0)


def made_up_uuid(seed: str, prefix: str = "GPU") -> str:
    return f"{prefix}-{uuid.uuid5(uuid.NAMESPACE_OID, seed)}"


def placed(host: str, index: int, bus: int, domain: int = 0) -> Gpu:
    return {
        "index": index,
        "cuda.ordinal": index,
        "state": "ok",
        "uuid": made_up_uuid(f"{host}/{index}"),
        "minor_number": index,
        "pci.bus_id": f"{domain:08X}:{bus:02X}:00.0",
        "pci.domain": f"0x{domain:04X}",
        "pci.bus": f"0x{bus:02X}",
        "pci.device": "0x00",
    }


def memory(total_mib: int, reserved_mib: int, processes: list[Gpu]) -> Gpu:
    used = sum(process["memory.used"] for process in processes)
    return {
        "memory.total": total_mib * MIB,
        "memory.reserved": reserved_mib * MIB,
        "memory.used": used,
        "memory.free": (total_mib - reserved_mib) * MIB - used,
        "processes": processes,
    }


def process(pid: int, user: str, command: str, mib: int, graphics: bool = False, load: int = 0) -> Gpu:
    return {
        "pid": pid,
        "user": user,
        "command": command,
        "compute": not graphics,
        "graphics": graphics,
        "memory.used": mib * MIB,
        "load": load,
    }


def product(name: str, device: int, cc: str, sms: int, cores: int, l2_mib: int, bus_width: int) -> Gpu:
    return {
        "name": name,
        "pci.device_id": f"0x{device:04X}10DE",
        "compute_cap": cc,
        "sm.count": sms,
        "cores": cores,
        "cache.l2": l2_mib * MIB,
        "memory.bus_width": bus_width,
        "driver_version": "580.95.05",
        "cuda_version": "13.0",
        "compute_mode": "default",
        "unit_count": 0,
        "fan.count": 0,
        "fans": [],
        "links": [],
    }


def sensors(celsius: int, watts: float, limit: float | None, load: int | None, clocks: tuple[int, int | None]) -> Gpu:
    return {
        "temperature.gpu": celsius,
        "power.draw": watts,
        "power.limit": limit,
        "enforced.power.limit": limit,
        "utilization.gpu": load,
        "utilization.memory": load and load // 2,
        "pstate": "p0",
        "clocks.max.sm": clocks[0],
        "clocks.max.graphics": clocks[0],
        "clocks.max.memory": clocks[1],
        "clocks.current.sm": clocks[0],
        "clocks.current.graphics": clocks[0],
        "clocks.current.memory": clocks[1],
        "clocks_event_reasons.active": "0x0000000000000000",
    }


def pcie(generation: int, lanes: int, current_generation: int | None = None, slot_lanes: int = 16) -> Gpu:
    return {
        "pcie.link.gen.max": generation,
        "pcie.link.gen.current": current_generation or generation,
        "pcie.link.width.max": lanes,
        "pcie.link.width.current": min(lanes, slot_lanes),
        "pcie.link.width.hostmax": slot_lanes,
    }


def fans(count: int, speed: int) -> Gpu:
    return {"fan.count": count, "fan.speed": speed, "fans": [{"speed": speed + fan} for fan in range(count)]}


def with_peers(gpus: list[Gpu], nvlinks: int, access: bool, near: str) -> list[Gpu]:
    for gpu in gpus:
        gpu["peers"] = [
            {
                "pci.bus_id": other["pci.bus_id"],
                "nvlinks": nvlinks,
                "switched": nvlinks > 0,
                "path": near if gpu.get("numa_node") == other.get("numa_node") else "sys",
                "access": access,
            }
            for other in gpus
            if other is not gpu
        ]
    return gpus


def h100x8(host: str = "h100x8") -> list[Gpu]:
    """An HGX board: the recorded card eight times, on four NVSwitches and two sockets."""
    recorded = json.loads((HERE / "h100.json").read_text())["gpus"][0]
    own = ("host", "timestamp", "unavailable", "cuda.pci_", "cuda.host_numa_id")
    card = {key: value for key, value in recorded.items() if value is not None and not key.startswith(own)}
    links = [{"index": link, "active": True, "remote": "nvswitch"} for link in range(18)]
    fabric = {"fabric.state": "completed", "fabric.status": "success", "fabric.cliqueId": 0}
    gpus = [
        card
        | placed(host, index, bus)
        | memory(81559, 480, [])
        | fabric
        | {
            "count": 8,
            "minor_number": [2, 3, 0, 1, 6, 7, 4, 5][index],  # On such boards they are not in bus order.
            "numa_node": index // 4,
            "cpu_affinity": ["0-55,112-167", "56-111,168-223"][index // 4],
            "virtualization_mode": "none",
            "temperature.gpu": 30 + index,
            "power.draw": 70.0 + index,
            "nvlink.tx_total": index * 2**30,
            "nvlink.rx_total": index * 2**30,
            "links": links,
        }
        for index, bus in enumerate([0x1B, 0x43, 0x52, 0x61, 0x9D, 0xC3, 0xD1, 0xDF])
    ]
    return with_peers(gpus, 18, True, "node")


def rfc_3339(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds") + "Z"


def running(hours: float, cpus: float, host_gib: float) -> Gpu:
    return {
        "started_at": rfc_3339(BUSY_AT - timedelta(hours=hours)),
        "cpu_time": round(hours * 3600 * cpus),
        "host_memory": int(host_gib * 1024) * MIB,
    }


def pod(namespace: str, name: str, container: str) -> Gpu:
    uid = str(uuid.uuid5(uuid.NAMESPACE_OID, name))
    return {"pod": name, "namespace": namespace, "container": container, "pod_uid": uid}


def in_use(processes: list[Gpu], allocated_to: Gpu | None = None) -> Gpu:
    """A GPU's readings under these processes, and its owners."""
    load = sum(process["load"] for process in processes)
    watts = (115.0 if processes else 72.0) + 5.4 * load
    names = ("user", "job", "pod", "namespace", "container", "pod_uid")
    owners = [{key: process[key] for key in names if key in process} | {"running": True} for process in processes]
    if allocated_to:
        owners = [(owners[0] if owners else allocated_to) | {"allocated": True}]
    shares = {"graphics": 1.0, "sm": 0.88, "occupancy": 0.35, "tensor": 0.55, "dram": 0.4}
    return (
        memory(81559, 480, processes)
        | {f"activity.{unit}": round(share * load, 1) for unit, share in shares.items()}
        | dict.fromkeys(("power.draw", "power.draw.average", "power.draw.instant"), round(watts, 1))
        | {"utilization.gpu": load, "utilization.memory": load // 2, "temperature.gpu": 33 + load * 2 // 5}
        | {"energy": 4.0e7 + 2.0e5 * load, "owners": owners}
    )


def h100x8_busy() -> list[Gpu]:
    """The same board at work, with each kind of owner. GPUs 3 and 5 are held and idle, and GPU 7 is free."""
    train = "/home/ada/miniconda3/envs/llm/bin/python -u /home/ada/llm/train.py --config 7b.yaml --rank "
    ranks = [
        process(41200 + rank, "ada", f"{train}{rank}", 71500, load=99 - rank)
        | running(5.2, 1.9, 18.5)
        | {"job": "4211"}
        for rank in range(3)
    ]
    notebook = process(38817, "ben", "python -m ipykernel_launcher -f kernel.json", 23400)
    notebook |= running(27.5, 0.01, 6.2) | {"job": "4187"}
    server = process(52940, "root", "python3 -m vllm.entrypoints.openai.api_server --port 8000", 73800, load=64)
    server |= running(76, 1.1, 9.4) | pod("serving", "chat-7d9f8b6c5-x2k4q", "vllm")
    evaluation = process(60112, "chen", "python evaluate.py --split test", 9800, load=31) | running(0.3, 1.0, 3.1)
    render = process(60455, "dana", "/opt/blender/blender -b scene.blend -a", 6100, load=42) | running(1.4, 3.6, 11.0)
    render |= {"container": "3f2a1c9e77b0"}
    work = [in_use([held], allocated_to=held) for held in (*ranks, notebook, server)]
    work += [
        in_use([], allocated_to=pod("research", "notebook-0", "jupyter")),
        in_use([evaluation, render]),
        in_use([]),
    ]
    return [gpu | readings for gpu, readings in zip(h100x8("h100x8-busy"), work)]


def a100_mig() -> list[Gpu]:
    name = "NVIDIA A100-SXM4-80GB"
    job = process(5120, "ml", "python serve.py --port 8000", 11000) | {"mig.gpu_instance": 2, "mig.compute_instance": 0}
    shapes = [("3g.40gb", 2, 42, 40192, [job]), ("2g.20gb", 3, 28, 19968, [])]
    shapes += [("1g.10gb", 9, 14, 9728, []), ("1g.10gb", 10, 14, 9728, [])]
    instances = [
        {
            "mig.index": slot,
            "name": f"{name} MIG {profile}",
            "uuid": made_up_uuid(f"a100-mig/0/{slot}", "MIG"),
            "state": "ok",
            "compute_cap": "8.0",
            "driver_version": "580.95.05",
            "cuda_version": "13.0",
            "pci.bus_id": "00000000:07:00.0",
            "cuda.ordinal": 0 if slot == 0 else None,
            "unavailable": {"cuda.ordinal": "hidden from CUDA"},
            "mig.profile": profile,
            "mig.gpu_instance": number,
            "mig.compute_instance": 0,
            "sm.count": sms,
            "bar1.total": 2 ** (mib - 1).bit_length() * MIB,
            "bar1.used": 0,
        }
        | memory(mib, 0, processes)
        for slot, (profile, number, sms, mib, processes) in enumerate(shapes)
    ]
    return [
        placed("a100-mig", 0, 0x07)
        | product(name, 0x20B2, "8.0", 108, 6912, 40, 5120)
        | memory(81920, 768, [job])
        | sensors(41, 96.5, 400.0, None, (1410, 1593))
        | pcie(4, 16)
        | {"vbios_version": "92.00.45.00.05", "numa_node": 0, "cpu_affinity": "0-31", "ecc.mode.current": True}
        | {"cuda.ordinal": None, "unavailable": {"cuda.ordinal": "hidden from CUDA"}}
        | {"mig.mode.current": True, "mig.mode.pending": True, "instances": instances}
    ]


def desktop() -> list[Gpu]:
    """The slowest card drives the display and comes first on the bus, so CUDA numbers the three differently."""
    display = [process(1412, "root", "/usr/lib/xorg/Xorg :0", 310, graphics=True)]
    training = [process(20733, "ml", "python train.py --epochs 90", 14200, load=96)]
    gpus = [
        placed("desktop", 0, 0x01)
        | product("NVIDIA GeForce GTX 1080", 0x1B80, "6.1", 20, 2560, 2, 256)
        | memory(8192, 90, display)
        | sensors(44, 12.5, 180.0, 2, (1911, 5005))
        | pcie(3, 16, current_generation=1, slot_lanes=4)
        | fans(1, 27)
        | {"cuda.ordinal": 2, "vbios_version": "86.04.17.00.01", "display_attached": True, "display_active": True},
        placed("desktop", 1, 0x21)
        | product("NVIDIA GeForce RTX 4090", 0x2684, "8.9", 128, 16384, 72, 384)
        | memory(24564, 480, training)
        | sensors(71, 412.0, 450.0, 97, (3120, 10501))
        | pcie(4, 16)
        | fans(2, 64)
        | {"cuda.ordinal": 0, "vbios_version": "95.02.18.80.5F"},
        placed("desktop", 2, 0x4B)
        | product("NVIDIA GeForce RTX 3090", 0x2204, "8.6", 82, 10496, 6, 384)
        | memory(24576, 450, [])
        | sensors(35, 21.0, 350.0, 0, (2100, 9751))
        | pcie(4, 16, current_generation=1)
        | fans(2, 30)
        | {"cuda.ordinal": 1, "vbios_version": "94.02.42.00.A9"},
    ]
    return with_peers([gpu | {"cpu_affinity": "0-31"} for gpu in gpus], 0, False, "phb")


def gb10() -> list[Gpu]:
    """A DGX Spark. Its GPU shares the host's memory, and its PCIe link is a token one."""
    return [
        placed("gb10", 0, 0x01, domain=0xF)
        | product("NVIDIA GB10", 0x2E12, "12.1", 48, 6144, 24, 256)
        | sensors(38, 4.5, None, 0, (3003, None))
        | pcie(1, 16, slot_lanes=1)
        | {"memory.shared_with_host": True, "memory.total": 122570 * MIB, "memory.used": 5570 * MIB}
        | {"memory.free": 117000 * MIB, "pcie.link.width.hostmax": None, "processes": []}
        | {"vbios_version": "9A.0B.0F.00.16", "cpu_affinity": "0-19", "addressing_mode": "ats", "c2c.mode": True}
    ]


def main(folder: Path) -> None:
    machines = {
        "h100x8": h100x8(),
        "h100x8-busy": h100x8_busy(),
        "a100-mig": a100_mig(),
        "desktop": desktop(),
        "gb10": gb10(),
    }
    host_load = {"load_average": 14.6, "cpus": 224, "memory_used": 212 * GIB, "memory_total": 2015 * GIB}
    for name, gpus in machines.items():
        lines = ",\n".join(json.dumps(gpu, separators=(",", ":")) for gpu in gpus)
        facts: Gpu = {"schema": 1, "origin": "described", "host": name}
        if name == "h100x8-busy":
            facts |= {"taken_at": rfc_3339(BUSY_AT), "host_load": host_load}
        header = json.dumps(facts, separators=(",", ":"))[1:-1]
        (folder / f"{name}.json").write_text(f'{{{header},"gpus":[\n{lines}\n]}}\n')


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else HERE)
