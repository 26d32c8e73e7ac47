"""Finding things in the JSON of `gpuscope test`."""


def result(report, test, gpu=0):
    return next(row for row in report["gpus"][gpu]["tests"] if row["id"] == test)


def figure(report, test, name, gpu=0):
    return next(row for row in result(report, test, gpu)["figures"] if row["name"] == name)


def verdicts(report, gpu=0):
    return {row["id"]: row["verdict"] for row in report["gpus"][gpu]["tests"]}


def verdicts_of_gpus(report):
    return [gpu["verdict"] for gpu in report["gpus"]]
