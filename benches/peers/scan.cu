#include <cub/device/device_scan.cuh>

#include "call.cuh"

template <typename T> cudaError_t inclusive_sum(Call &call) {
  if (!fits_32_bits(call)) return cudaErrorInvalidValue;
  return cub::DeviceScan::InclusiveSum(call.scratch, call.scratch_bytes, static_cast<T *>(call.input),
                                       static_cast<T *>(call.output), static_cast<int>(call.items), call.stream);
}

PEER_FOR_EACH_TYPE(inclusive_sum, inclusive_sum)
CUB_PEER_VERSION
