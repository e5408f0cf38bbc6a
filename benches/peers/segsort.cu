// With DoubleBuffer CUB may overwrite its input, as an in-place sort does, and never copies back.
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "call.cuh"

using Buffers = cub::DoubleBuffer<uint32_t>;

static Buffers buffers(void *current, void *alternate) {
  return Buffers(static_cast<uint32_t *>(current), static_cast<uint32_t *>(alternate));
}

static cudaError_t sort_keys(Call &call) {
  if (!fits_32_bits(call)) return cudaErrorInvalidValue;
  Buffers keys = buffers(call.input, call.output);
  const cudaError_t status = cub::DeviceSegmentedSort::SortKeys(
      call.scratch, call.scratch_bytes, keys, call.items, call.segments, call.offsets, call.offsets + 1, call.stream);
  call.in_place = keys.selector == 0;
  return status;
}

static cudaError_t radix_keys(Call &call) {
  if (!fits_32_bits(call)) return cudaErrorInvalidValue;
  Buffers keys = buffers(call.input, call.output);
  const cudaError_t status =
      cub::DeviceSegmentedRadixSort::SortKeys(call.scratch, call.scratch_bytes, keys, call.items, call.segments,
                                              call.offsets, call.offsets + 1, 0, 32, call.stream);
  call.in_place = keys.selector == 0;
  return status;
}

static cudaError_t stable_pairs(Call &call) {
  if (!fits_32_bits(call)) return cudaErrorInvalidValue;
  Buffers keys = buffers(call.input, call.output);
  Buffers values = buffers(call.values, call.values_output);
  const cudaError_t status =
      cub::DeviceSegmentedSort::StableSortPairs(call.scratch, call.scratch_bytes, keys, values, call.items,
                                                call.segments, call.offsets, call.offsets + 1, call.stream);
  call.in_place = keys.selector == 0;
  return status;
}

PEER(keys_u32, sort_keys)
PEER(radix_keys_u32, radix_keys)
PEER(pairs_u32, stable_pairs)
CUB_PEER_VERSION
