"""Saturates the memory in bursts, so that no reading is steady enough to be reused."""

import random
import sys
import time

import torch


def run(copies: tuple[int, int], pause: tuple[float, float]) -> None:
    print("READY", flush=True)
    sys.stdin.readline()
    source = torch.ones(1 << 29, device="cuda")
    target = torch.empty_like(source)
    print("STEADY", flush=True)
    while True:
        for _ in range(random.randint(*copies)):
            torch.mul(source, 2, out=target)
        torch.cuda.synchronize()
        time.sleep(random.uniform(*pause))
