// Galaxy as it is usually first written: one thread per row, and sqrtf.
#include "call.cuh"

constexpr int THREADS = 128;

// Each set holds all its x, then all its y, then all its z.
__device__ float distance(const float *__restrict__ set, int n, float3 from, int to) {
  const float x = from.x - set[to], y = from.y - set[n + to], z = from.z - set[2 * n + to];
  return sqrtf(x * x + y * y + z * z);
}

__global__ void sum_rows(const float *__restrict__ a, const float *__restrict__ b, int n, double *total) {
  const int row = blockIdx.x * THREADS + threadIdx.x;
  float sum = 0;
  if (row < n) {
    const float3 in_a = {a[row], a[n + row], a[2 * n + row]}, in_b = {b[row], b[n + row], b[2 * n + row]};
    for (int column = 0; column < row; column++) {
      const float gap = distance(a, n, in_a, column) - distance(b, n, in_b, column);
      sum += gap * gap;
    }
  }
  for (int by = 16; by > 0; by /= 2) sum += __shfl_down_sync(~0u, sum, by);
  if (threadIdx.x % 32 == 0) atomicAdd(total, static_cast<double>(sum));
}

__global__ void finish(double n, double *total) { *total = sqrt(*total / (n * (n - 1))); }

// The sets are `input` and `values`.
cudaError_t similarity(Call &call) {
  if (call.items > INT32_MAX / 3) return cudaErrorInvalidValue;
  if (!call.scratch) return cudaSuccess;
  const int n = static_cast<int>(call.items);
  auto *total = static_cast<double *>(call.output);
  cudaMemsetAsync(total, 0, sizeof *total, call.stream);
  sum_rows<<<(n + THREADS - 1) / THREADS, THREADS, 0, call.stream>>>(
      static_cast<const float *>(call.input), static_cast<const float *>(call.values), n, total);
  finish<<<1, 1, 0, call.stream>>>(n, total);
  return cudaGetLastError();
}

PEER(similarity_f32, similarity)
PEER_VERSION("CUDA C++", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, __CUDACC_VER_BUILD__)
