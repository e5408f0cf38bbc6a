use warpladder_device::{Global, GlobalMut, grid, warp};

pub const THREADS: u32 = 256;

pub fn kernel(input: Global<i32>, least: GlobalMut<u32>) {
    let mut own = u32::MAX;
    let mut index = grid::thread_index();
    while let Some(item) = input.get(index) {
        own = own.min(item.unsigned_abs());
        index += grid::threads();
    }
    for by in [16, 8, 4, 2, 1] {
        own = own.min(warp::shuffle_down(own, by));
    }
    if warp::lane() == 0 {
        least.atomic_min(0, own);
    }
}
