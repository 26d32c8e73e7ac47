"""The manifests: their arguments on a played machine, and then under a real control plane."""

import json
from pathlib import Path

import pytest
import yaml

from exporter import eventually, judge, serving
from harness import gpuscope
from servers import DEPLOY, isolated, needs_root

HEALTH = "nvidia.com/gpuscope.health"
PAUSED_BY = "nvidia.com/gpu.deploy.client"


def manifest(name):
    return (DEPLOY / "kubernetes" / name).read_text().replace("REGISTRY", "registry.example")


def labels_in(text):
    return dict(line.split("=") for line in text.splitlines() if not line.startswith("#"))


def test_the_daemonsets_arguments_and_probe_work_with_no_driver(tmp_path):
    _, daemonset = yaml.safe_load_all(manifest("daemonset.yaml"))
    (container,) = daemonset["spec"]["template"]["spec"]["containers"]
    (writable,) = [mount["mountPath"] for mount in container["volumeMounts"] if not mount.get("readOnly")]
    command, listen, *arguments = [word.replace(writable, str(tmp_path)) for word in container["args"]]
    assert (command, listen) == ("serve", f"--listen=:{container['ports'][0]['containerPort']}")
    with serving(*arguments, sim="h100", faults=["no-driver"], driver_up=0) as server:
        assert server.get(container["livenessProbe"]["httpGet"]["path"])[0] == 200
        eventually(lambda: [labels_in(path.read_text())[HEALTH] for path in tmp_path.glob("[!.]*")] == ["failed"])


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    with isolated(Path(__file__).with_name("kubernetes-control-plane"), folder) as beside:
        words = [judge("kubectl"), "--kubeconfig=kubeconfig", "--cache-dir=cache", "--warnings-as-errors"]
        yield lambda *arguments, **options: beside(*words, *arguments, **options).stdout


def node(name, labels):
    room = {"cpu": "64", "memory": "512Gi", "pods": "110", "nvidia.com/gpu": "8"}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}} | {
        "status": {"capacity": room, "allocatable": room}
    }


def played_node(name, faults=()):
    """With the labels that Node Feature Discovery would take from our file, and the GPU Operator's."""
    text = gpuscope("export", "k8s-labels", sim="h100x8", faults=faults).stdout
    return node(name, labels_in(text) | {PAUSED_BY: "true"})


@pytest.mark.slow
@needs_root
def test_kubernetes_runs_the_daemonset_pauses_it_and_avoids_a_failed_gpu(kubectl):
    def create(thing):
        kubectl("create", "-f", "-", input=json.dumps(thing))

    def pods(namespace):
        return json.loads(kubectl("get", "pods", "-n", namespace, "-o", "json"))["items"]

    def exporters():
        staying = [pod for pod in pods("gpuscope") if "deletionTimestamp" not in pod["metadata"]]
        return sorted(pod["spec"].get("nodeName", "") for pod in staying)

    create(
        {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "nvidia"}, "handler": "nvidia"}
    )
    create(node("no-gpu", {}) | {"status": {}})
    create(played_node("sick", ["reset-needed:3"]))
    kubectl("apply", "--validate=strict", "-f", "-", input=manifest("daemonset.yaml"))
    misspelt = manifest("daemonset.yaml").replace("hostPID", "hostPid")
    kubectl("apply", "--validate=strict", "--dry-run=server", "-f", "-", input=misspelt, status=1)

    kubectl("apply", "--validate=strict", "-f", "-", input=manifest("avoid-failed-gpus.yaml"))
    (refusal,) = eventually(lambda: pods("default")[0]["status"].get("conditions"), 60)
    assert "didn't match Pod's node affinity" in refusal["message"]
    create(played_node("well"))
    assert eventually(lambda: pods("default")[0]["spec"].get("nodeName"), 60) == "well"

    eventually(lambda: exporters() == ["sick", "well"], 60)
    kubectl("label", "--overwrite", "node", "well", f"{PAUSED_BY}=paused-for-driver-upgrade")
    eventually(lambda: exporters() == ["sick"], 60)
