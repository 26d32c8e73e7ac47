"""The manifests: their arguments on a simulated machine, and then under a real control plane."""

import json
from pathlib import Path

import pytest
import yaml

from exporter import judge, node_labels, serving
from harness import document, gpuscope, needs_root
from servers import DEPLOY, isolated
from stage import eventually

HEALTH = "nvidia.com/gpuscope.health"
PAUSED_BY = "nvidia.com/gpu.deploy.client"


def manifest(name):
    return (DEPLOY / "kubernetes" / name).read_text().replace("REGISTRY", "registry.example")


def test_the_daemonsets_arguments_and_probe_work_with_no_driver(tmp_path):
    _, daemonset = yaml.safe_load_all(manifest("daemonset.yaml"))
    (container,) = daemonset["spec"]["template"]["spec"]["containers"]
    (writable,) = [mount["mountPath"] for mount in container["volumeMounts"] if not mount.get("readOnly")]
    command, listen, *arguments = [word.replace(writable, str(tmp_path)) for word in container["args"]]
    assert (command, listen) == ("serve", f"--listen=:{container['ports'][0]['containerPort']}")
    with serving(*arguments, sim="h100", faults=["no-driver"], driver_up=0) as server:
        assert server.get(container["livenessProbe"]["httpGet"]["path"])[0] == 200
        eventually(lambda: [node_labels(path.read_text())[HEALTH] for path in tmp_path.glob("[!.]*")] == ["failed"])


def test_the_logs_of_the_acceptance_job_give_one_verdict():
    (container,) = yaml.safe_load(manifest("acceptance-job.yaml"))["spec"]["template"]["spec"]["containers"]
    logs = ""
    for name, faults in {"node1": [], "node2": ["no-driver"]}.items():
        arguments = [word.replace("$(NODE_NAME)", name).replace("=10m", "=1s") for word in container["args"]]
        result = gpuscope(*arguments, sim="h100x8", faults=faults, status=None)
        logs += result.stdout + result.stderr
    hosts = document("test", "--replay=-", "--hosts=node[1-3]", input=logs, status=1)["hosts"]
    assert {host["host"]: host["verdict"] for host in hosts} == {
        "node1": "pass",
        "node2": "fail",
        "node3": "incomplete",
    }


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    with isolated(Path(__file__).with_name("kubernetes-control-plane"), folder) as beside:
        words = [judge("kubectl"), "--kubeconfig=kubeconfig", "--cache-dir=cache", "--warnings-as-errors"]
        runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": "nvidia"}
        beside(*words, "create", "-f", "-", input=json.dumps(runtime | {"metadata": {"name": "nvidia"}}))
        yield lambda *arguments, **options: beside(*words, *arguments, **options).stdout


def node(name, labels):
    room = {"cpu": "64", "memory": "512Gi", "pods": "110", "nvidia.com/gpu": "8"}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}} | {
        "status": {"capacity": room, "allocatable": room}
    }


def simulated_node(name, faults=()):
    """With the labels that Node Feature Discovery would take from our file, and the GPU Operator's."""
    text = gpuscope("export", "k8s-labels", sim="h100x8", faults=faults).stdout
    return node(name, node_labels(text) | {PAUSED_BY: "true"})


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

    create(node("no-gpu", {}) | {"status": {}})
    create(simulated_node("sick", ["reset-needed:3"]))
    kubectl("apply", "--validate=strict", "-f", "-", input=manifest("daemonset.yaml"))
    misspelled = manifest("daemonset.yaml").replace("hostPID", "hostPid")
    kubectl("apply", "--validate=strict", "--dry-run=server", "-f", "-", input=misspelled, status=1)

    kubectl("apply", "--validate=strict", "-f", "-", input=manifest("avoid-failed-gpus.yaml"))
    (refusal,) = eventually(lambda: pods("default")[0]["status"].get("conditions"), 60)
    assert "didn't match Pod's node affinity" in refusal["message"]
    create(simulated_node("well"))
    assert eventually(lambda: pods("default")[0]["spec"].get("nodeName"), 60) == "well"

    eventually(lambda: exporters() == ["sick", "well"], 60)
    kubectl("label", "--overwrite", "node", "well", f"{PAUSED_BY}=paused-for-driver-upgrade")
    eventually(lambda: exporters() == ["sick"], 60)


@pytest.mark.slow
@needs_root
def test_kubernetes_gives_the_acceptance_job_a_pod_on_each_node_and_repeats_no_failure(kubectl):
    def in_namespace(*arguments, **options):
        return kubectl("-n", "acceptance", *arguments, **options)

    def pods():
        return json.loads(in_namespace("get", "pods", "-l", "job-name=gpuscope-acceptance", "-o", "json"))["items"]

    def end(pod, phase):
        status = json.dumps({"status": {"phase": phase}})
        in_namespace("patch", "pod", pod["metadata"]["name"], "--subresource=status", "--type=merge", "-p", status)

    names = ["new1", "new2", "new3"]
    for name in names:
        kubectl("create", "-f", "-", input=json.dumps(node(name, {"kubernetes.io/hostname": name, "rack": "new"})))
    kubectl("create", "namespace", "acceptance")
    kubectl("label", "namespace", "acceptance", "pod-security.kubernetes.io/enforce=restricted")
    job = yaml.safe_load(manifest("acceptance-job.yaml"))
    job["spec"] |= {"completions": len(names), "parallelism": len(names)}
    job["spec"]["template"]["spec"]["nodeSelector"] = {"rack": "new"}
    in_namespace("apply", "--validate=strict", "--dry-run=server", "-f", "-", input=manifest("acceptance-job.yaml"))
    in_namespace("apply", "--validate=strict", "-f", "-", input=json.dumps(job))
    eventually(lambda: sorted(pod["spec"].get("nodeName", "") for pod in pods()) == names, 60, pause=0.5)

    first, *others = pods()
    end(first, "Failed")
    in_namespace("wait", "--for=jsonpath={.status.failedIndexes}", "job/gpuscope-acceptance")
    for pod in others:
        end(pod, "Succeeded")
    in_namespace("wait", "--for=condition=Failed", "job/gpuscope-acceptance")
    assert sorted(pod["status"]["phase"] for pod in pods()) == ["Failed", "Succeeded", "Succeeded"]
    kubectl("delete", "nodes", *names)
