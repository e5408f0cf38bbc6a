// CUB's block primitives, on tiles of 512 items. The last tile is partly filled.

#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

constexpr int THREADS = 128, ITEMS = 4, TILE = THREADS * ITEMS;

// Loads a tile, padded with `padding` or left unwritten, applies `work`, and stores the tile.
template <bool pads, class Work> __device__ void each_tile(const unsigned *in, unsigned *out, unsigned n, unsigned padding, Work work) {
    using Load = cub::BlockLoad<unsigned, THREADS, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Store = cub::BlockStore<unsigned, THREADS, ITEMS, cub::BLOCK_STORE_TRANSPOSE>;
    __shared__ typename Load::TempStorage load;
    __shared__ typename Store::TempStorage store;
    unsigned start = blockIdx.x * TILE, items[ITEMS];
    int valid = min(TILE, (int)(n - start));
    if (pads) Load(load).Load(in + start, items, valid, padding);
    else Load(load).Load(in + start, items, valid);
    work(items);
    Store(store).Store(out + start, items, valid);
}

#define KERNEL(name) extern "C" __global__ void name(const unsigned *in, unsigned *out, unsigned n)

template <cub::BlockReduceAlgorithm algorithm> __device__ void reduce(const unsigned *in, unsigned *out, unsigned n) {
    using Reduce = cub::BlockReduce<unsigned, THREADS, algorithm>;
    __shared__ typename Reduce::TempStorage storage;
    unsigned start = blockIdx.x * THREADS, item;
    if (start + threadIdx.x < n) item = in[start + threadIdx.x];
    unsigned sum = Reduce(storage).Sum(item, min(THREADS, (int)(n - start)));
    if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

KERNEL(reduce_by_warps) { reduce<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(in, out, n); }
KERNEL(reduce_raking) { reduce<cub::BLOCK_REDUCE_RAKING>(in, out, n); }
KERNEL(reduce_commutative) { reduce<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>(in, out, n); }

template <cub::BlockScanAlgorithm algorithm> __device__ void scan(const unsigned *in, unsigned *out, unsigned n) {
    using Scan = cub::BlockScan<unsigned, THREADS, algorithm>;
    __shared__ typename Scan::TempStorage storage;
    each_tile<false>(in, out, n, 0, [&](unsigned(&items)[ITEMS]) { Scan(storage).InclusiveSum(items, items); });
}

KERNEL(scan_by_warps) { scan<cub::BLOCK_SCAN_WARP_SCANS>(in, out, n); }
KERNEL(scan_raking) { scan<cub::BLOCK_SCAN_RAKING>(in, out, n); }
KERNEL(scan_memoized) { scan<cub::BLOCK_SCAN_RAKING_MEMOIZE>(in, out, n); }

KERNEL(sort) {
    using Sort = cub::BlockRadixSort<unsigned, THREADS, ITEMS>;
    __shared__ typename Sort::TempStorage storage;
    each_tile<true>(in, out, n, ~0u, [&](unsigned(&items)[ITEMS]) { Sort(storage).Sort(items); });
}
