//! The GPU kernels of warpladder, generic over type and operator.
