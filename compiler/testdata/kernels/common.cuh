// Types and warp functions shared by these kernels.
#pragma once

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;
#define KERNEL extern "C" __global__ void
#define INLINE __device__ __forceinline__
constexpr u32 FULL = 0xffffffffu;

INLINE int global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }
INLINE int grid_size() { return gridDim.x * blockDim.x; }

template <class T> INLINE T warp_sum(T v) {
#pragma unroll
  for (int d = 16; d > 0; d >>= 1) v += __shfl_xor_sync(FULL, v, d);
  return v;
}

INLINE float warp_max(float v) {
#pragma unroll
  for (int d = 16; d > 0; d >>= 1) v = fmaxf(v, __shfl_xor_sync(FULL, v, d));
  return v;
}

// Every thread gets the sum. The block is a whole number of warps.
INLINE float block_sum(float v) {
  __shared__ float partial[32];
  u32 lane = threadIdx.x & 31;
  v = warp_sum(v);
  __syncthreads();
  if (lane == 0) partial[threadIdx.x >> 5] = v;
  __syncthreads();
  return warp_sum(lane < (blockDim.x >> 5) ? partial[lane] : 0.0f);
}
