#include <cub/device/device_reduce.cuh>

#include "call.cuh"

template <typename T> cudaError_t sum(Call &call) {
  if (!fits_32_bits(call)) return cudaErrorInvalidValue;
  return cub::DeviceReduce::Sum(call.scratch, call.scratch_bytes, static_cast<const T *>(call.input),
                                static_cast<T *>(call.output), static_cast<int>(call.items), call.stream);
}

PEER_FOR_EACH_TYPE(sum, sum)
CUB_PEER_VERSION
