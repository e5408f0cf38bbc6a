// Everyday CUDA C++. Each kernel takes an input, an output and a count.

#include <cassert>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdio>
#include <cuda/atomic>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

namespace cg = cooperative_groups;

#define KERNEL(name) extern "C" __global__ void name(const unsigned *in, unsigned *out, unsigned n)

__device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL(transpose_planes) {
    __shared__ unsigned tile[2][8][9];
    unsigned x = blockIdx.x * 8, y = blockIdx.y * 8, plane = (blockIdx.z * 2 + threadIdx.z) * 256;
    tile[threadIdx.z][threadIdx.y][threadIdx.x] = in[plane + (y + threadIdx.y) * 16 + x + threadIdx.x];
    __syncthreads();
    out[plane + (x + threadIdx.y) * 16 + y + threadIdx.x] = tile[threadIdx.z][threadIdx.x][threadIdx.y];
}

struct Split {
    unsigned long long wide;
    unsigned char low;
    short middle;
};

__device__ __noinline__ unsigned greatest_divisor(unsigned a, unsigned b) {
    while (b) {
        unsigned rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

__device__ __noinline__ Split split(unsigned x, unsigned *divisor) {
    *divisor = greatest_divisor(x, 720720);
    return {x * 3ull, (unsigned char)x, (short)(x >> 8)};
}

__device__ __noinline__ unsigned join(Split s) { return (unsigned)(s.wide >> 4) + s.low + s.middle; }

KERNEL(calls) {
    unsigned i = thread_index(), divisor;
    if (i < n) out[i] = join(split(in[i], &divisor)) + divisor;
}

__constant__ unsigned primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ unsigned bias = 100;
__device__ unsigned *bias_pointer = &bias;

KERNEL(tables) {
    unsigned i = thread_index(), counts[16] = {};
    if (i >= n) return;
    for (unsigned x = in[i]; x; x >>= 4) counts[x & 15]++;
    out[i] = counts[i % 16] * primes[i % 8] + *bias_pointer;
}

KERNEL(cases) {
    unsigned i = thread_index();
    if (i >= n) return;
    unsigned x = in[i];
    switch (x % 9) {
    case 0: x = __brev(x); break;
    case 1: x = __popc(x); break;
    case 2: x = __clz(x); break;
    case 3: x = __byte_perm(x, 0, 0x0123); break;
    case 4: x = __umulhi(x, x); break;
    case 5: x = (int)x / -7; break;
    case 6: x = __funnelshift_l(x, x, 5); break;
    case 7: x = (unsigned long long)x * x % 1000003; break;
    }
    out[i] = x;
}

KERNEL(histogram) {
    extern __shared__ unsigned bins[];
    if (threadIdx.x < 64) bins[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = thread_index(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[in[i] % 64], 1);
    __syncthreads();
    if (threadIdx.x < 64) atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

KERNEL(mathematics) {
    unsigned i = thread_index();
    if (i >= n) return;
    float x = (in[i] % 4096) / 64.0f;
    float single = sinf(x * 65536) + logf(x + 1) + powf(x, 0.3f) + __half2float(__hmul(__float2half(2), __float2half(i % 64)));
    double both = single + exp(-(double)x) + cos(x * 1e12) + atan2((double)x, 3.0) + 1 / sqrt(x + 1.0);
    out[i] = __float_as_uint((float)both);
}

KERNEL(tiles) {
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    unsigned i = thread_index();
    out[i] = cg::reduce(tile, in[i], cg::plus<unsigned>()) ^ tile.shfl(in[i], 3);
}

__device__ unsigned partials[64], tickets;

KERNEL(last_block_sums) {
    __shared__ unsigned total;
    __shared__ bool is_last;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, thread_index() < n ? in[thread_index()] : 0);
    __syncthreads();
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = total;
        cuda::atomic_ref<unsigned, cuda::thread_scope_device> ticket(tickets);
        is_last = ticket.fetch_add(1, cuda::memory_order_acq_rel) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && threadIdx.x < gridDim.x) atomicAdd(out, partials[threadIdx.x]);
}

template <bool waits> __device__ void reverse_staged(const unsigned *in, unsigned *out) {
    __shared__ unsigned staged[128];
    __pipeline_memcpy_async(&staged[threadIdx.x], &in[thread_index()], 4);
    __pipeline_commit();
    if (waits) __pipeline_wait_prior(0);
    __syncthreads();
    out[thread_index()] = staged[127 - threadIdx.x];
}

KERNEL(staged) { reverse_staged<true>(in, out); }

KERNEL(staged_without_waiting) { reverse_staged<false>(in, out); }

KERNEL(prints) {
    if (thread_index() < 2)
        printf("%d|%5u|%-4x|%08.3f|%e|%g|%g|%lld|%c|%s|100%%\n", -(int)threadIdx.x, n, 255, -1.5, 12345.678, 0.0001, 1e10, -1ll << 40, 'z', "text");
}

KERNEL(asserts) { assert(thread_index() < n); }

__device__ void add_neighbour(unsigned *tile) {
    unsigned neighbour = tile[threadIdx.x ^ 32]; // racing read
    atomicAdd(&tile[threadIdx.x], neighbour);    // racing atomic
}

KERNEL(races) {
    __shared__ unsigned tile[128];
    tile[threadIdx.x] = in[thread_index()];
    __syncthreads();
    add_neighbour(tile); // racing call
    __syncthreads();
    out[thread_index()] = tile[threadIdx.x];
}

__device__ __noinline__ unsigned fibonacci(unsigned x) { return x < 2 ? x : fibonacci(x - 1) + fibonacci(x - 2); }

KERNEL(recurses) { out[thread_index()] = fibonacci(in[thread_index()] % 12); }
