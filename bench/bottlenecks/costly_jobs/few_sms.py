"""Saturates the memory from 94 SMs of 132, too few for activity.graphics to be reused."""

import sys

import cupy

SOURCE = """
extern "C" __global__ void copy(const float4* __restrict__ from, float4* __restrict__ to, long count) {
  const long stride = (long)gridDim.x * blockDim.x;
  for (long i = (long)blockIdx.x * blockDim.x + threadIdx.x; i + 7 * stride < count; i += 8 * stride) {
    float4 held[8];
    for (int j = 0; j < 8; ++j) held[j] = from[i + j * stride];
    for (int j = 0; j < 8; ++j) to[i + j * stride] = held[j];
  }
}"""

print("READY", flush=True)
sys.stdin.readline()
copy = cupy.RawKernel(SOURCE, "copy")
copy.compile()
source = cupy.ones(1 << 30, dtype="float32")
target = cupy.empty_like(source)
print("STEADY", flush=True)
while True:
    for _ in range(100):
        copy((94,), (1024,), (source, target, source.size // 4))
    cupy.cuda.Device().synchronize()
