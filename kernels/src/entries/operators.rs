//! The entry points of reduce and scan, one set for each operator.

/// Exports every reduce and scan kernel for an operator: `operator_kernels!("argmin", ArgMin);`.
#[macro_export]
macro_rules! operator_kernels {
    ($name:literal, $operator:ty) => {
        $crate::reduce_kernels!($name, $operator);
        $crate::scan_kernels!($name, $operator);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! reduce_kernels {
    ($name:literal, $op:ty) => {
        $crate::entry!(
            concat!("reduce_naive_halve_", $name),
            $crate::reduce::naive::Halve<$op>
        );
        $crate::entry!(
            concat!("reduce_shared_tiles_", $name),
            $crate::reduce::shared::FoldTiles<$op>
        );
        $crate::entry!(
            concat!("reduce_tuned_", $name),
            $crate::reduce::tuned::Reduce<$op>
        );
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! scan_kernels {
    ($name:literal, $op:ty) => {
        $crate::scan_kernels!($name, $op, $crate::scan::tuned::Scan<$op>);
    };
    ($name:literal, $op:ty, $tuned:ty) => {
        $crate::entry!(
            concat!("scan_naive_step_", $name),
            $crate::scan::naive::Step<$op>
        );
        $crate::entry!(
            concat!("scan_naive_finish_", $name),
            $crate::scan::naive::Finish<$op>
        );
        $crate::entry!(
            concat!("scan_shared_tiles_", $name),
            $crate::scan::shared::ScanTiles<$op>
        );
        $crate::entry!(
            concat!("scan_shared_blelloch_", $name),
            $crate::scan::blelloch::Blelloch<$op>
        );
        $crate::entry!(
            concat!("scan_shared_add_", $name),
            $crate::scan::shared::AddOffsets<$op>
        );
        $crate::entry!(concat!("scan_tuned_", $name), $tuned);
    };
}

/// The operators that both primitives have. Signed sums and products wrap to the same bits as
/// unsigned ones, and so share their kernels.
#[cfg(any(feature = "reduce", feature = "scan"))]
macro_rules! built_in {
    ($kernels:ident) => {
        use warpladder_device::op;
        $kernels!("sum_u32", op::Sum<u32>);
        $kernels!("sum_u64", op::Sum<u64>);
        $kernels!("sum_f32", op::Sum<f32>);
        $kernels!("sum_f64", op::Sum<f64>);
        $kernels!("widesum_u32", op::Sum<u32, u64>);
        $kernels!("widesum_i32", op::Sum<i32, i64>);
        $kernels!("widesum_f32", op::Sum<f32, f64>);
        $kernels!("product_f32", op::Product<f32>);
        $kernels!("product_f64", op::Product<f64>);
        $kernels!("min_u32", op::Min<u32>);
        $kernels!("min_i32", op::Min<i32>);
        $kernels!("min_u64", op::Min<u64>);
        $kernels!("min_i64", op::Min<i64>);
        $kernels!("min_f32", op::Min<f32>);
        $kernels!("min_f64", op::Min<f64>);
        $kernels!("max_u32", op::Max<u32>);
        $kernels!("max_i32", op::Max<i32>);
        $kernels!("max_u64", op::Max<u64>);
        $kernels!("max_i64", op::Max<i64>);
        $kernels!("max_f32", op::Max<f32>);
        $kernels!("max_f64", op::Max<f64>);
    };
}

#[cfg(feature = "reduce")]
mod reduce {
    built_in!(reduce_kernels);
    reduce_kernels!("product_u32", op::Product<u32>);
    reduce_kernels!("product_u64", op::Product<u64>);
    reduce_kernels!("absmin_i32", op::AbsMin<i32>);
    reduce_kernels!("absmin_i64", op::AbsMin<i64>);
    reduce_kernels!("absmin_f32", op::AbsMin<f32>);
    reduce_kernels!("absmin_f64", op::AbsMin<f64>);
    reduce_kernels!("absmax_i32", op::AbsMax<i32>);
    reduce_kernels!("absmax_i64", op::AbsMax<i64>);
    reduce_kernels!("absmax_f32", op::AbsMax<f32>);
    reduce_kernels!("absmax_f64", op::AbsMax<f64>);
}

#[cfg(feature = "scan")]
mod scan {
    use warpladder_device::Kernel;

    use crate::scan::tuned::Scan;

    built_in!(scan_kernels);
    scan_kernels!(
        "product_u32",
        op::Product<u32>,
        Roomy<Scan<op::Product<u32>>>
    );
    scan_kernels!(
        "product_u64",
        op::Product<u64>,
        Roomy<Scan<op::Product<u64>>>
    );

    /// The same kernel with one block fewer to a multiprocessor: integer products need the registers.
    #[repr(transparent)]
    #[derive(Clone, Copy)]
    struct Roomy<K>(K);

    impl<K: Kernel> Kernel for Roomy<K> {
        const THREADS: u32 = K::THREADS;
        const RESIDENT_BLOCKS: u32 = K::RESIDENT_BLOCKS - 1;

        #[inline(always)]
        fn run(self) {
            self.0.run();
        }
    }
}
