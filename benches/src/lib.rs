//! Workloads, timing and peers for warpladder's benchmarks.
