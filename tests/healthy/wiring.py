"""Puts cards into a snapshot for `gpuscope sim`, and joins them with NVLinks."""

import uuid

VM = {"virtualization_mode": "pass-through"}


def lanes(current, slot=None):
    """The width that a link has, and that which its slot claims. Most virtual machines show no slot."""
    return {"pcie.link.width.current": current} | ({"pcie.link.width.hostmax": slot} if slot else {})


def uplink(bus_id, generation, width, most=None):
    """The narrowest link between a card's own and the CPU. `most` is the width that it could have."""
    link = {"pcie.upstream.bus_id": bus_id, "pcie.upstream.gen": generation, "pcie.upstream.width": width}
    return link | ({"pcie.upstream.width.max": most} if most else {})


def placed(card, *buses):
    """One of these cards at each address, which is a bus number or a whole bus id."""
    return [card | {"pci.bus_id": bus if isinstance(bus, str) else f"00000000:{bus:02X}:00.0"} for bus in buses]


def each(gpus, field, values):
    assert len(gpus) == len(values)
    return [gpu | {field: value} for gpu, value in zip(gpus, values)]


def on_switches(gpus, up, listed=None, remote="nvswitch"):
    """The first `up` NVLinks of each GPU lead to the board's switches, and the rest of those `listed` are inactive."""
    links = [{"active": True, "remote": remote}] * up + [{"active": False}] * ((listed or up) - up)
    return [gpu | {"links": [{"index": index} | link for index, link in enumerate(links)]} for gpu in gpus]


def unwired(gpus, listed):
    return on_switches(gpus, 0, listed)


def meshed(gpus, between, listed, spare=()):
    """`between[i][j]` NVLinks join two GPUs, as in `nvidia-smi topo -m`. The rest are inactive, and so are `spare`."""
    wired = []
    for gpu, counts in zip(gpus, between):
        far_ends = [other["pci.bus_id"] for other, count in zip(gpus, counts) for _ in range(count)]
        links = [{"index": index, "active": False} for index in range(listed)]
        for link, far_end in zip((link for link in links if link["index"] not in spare), far_ends):
            link |= {"active": True, "remote": "gpu", "remote_bus_id": far_end}
        wired.append(gpu | {"links": links})
    return wired


def all_to_all(count, links):
    return [[links * (row != column) for column in range(count)] for row in range(count)]


def in_pairs(count, links):
    return [[links * (row ^ 1 == column) for column in range(count)] for row in range(count)]


def peer(gpu, other):
    active = [link for link in gpu.get("links", []) if link["active"]]
    direct = sum(link.get("remote_bus_id") == other["pci.bus_id"] for link in active)
    switched = sum(link["remote"] == "nvswitch" for link in active)
    return {
        "pci.bus_id": other["pci.bus_id"],
        "nvlinks": direct or switched,
        "switched": switched > 0,
        "path": "node",
        "access": "GeForce" not in gpu["name"] or direct > 0,  # A GeForce has no peer access over PCIe.
    }


def snapshot(host, gpus):
    def complete(index, gpu):
        return {
            "index": index,
            "cuda.ordinal": index,
            "minor_number": index,
            "count": len(gpus),
            "state": "ok",
            "uuid": f"GPU-{uuid.uuid5(uuid.NAMESPACE_OID, f'{host}/{index}')}",
            "processes": [],
            "links": [],
            "peers": [peer(gpu, other) for other in gpus if other is not gpu],
        } | gpu

    return {
        "schema": 1,
        "origin": "described",
        "host": host,
        "gpus": [complete(*numbered) for numbered in enumerate(gpus)],
    }
