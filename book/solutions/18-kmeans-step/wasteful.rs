use warpladder_device::{Global, GlobalMut, grid};

pub const THREADS: u32 = 128;

fn squared_distance(a: u32, b: u32) -> u32 {
    let gap = |shift: u32| (a >> shift & 255).abs_diff(b >> shift & 255);
    gap(0).pow(2) + gap(8).pow(2) + gap(16).pow(2)
}

pub fn kernel(pixels: Global<u32>, centres: Global<u32>, totals: GlobalMut<u32>) {
    // Both the centres and the totals stay in global memory.
    let mut index = grid::thread_index();
    while let Some(pixel) = pixels.get(index) {
        let distance = |&centre: &u64| squared_distance(pixel, centres.read(centre));
        let label = (0..centres.len()).min_by_key(distance).unwrap_or(0);
        let [red, green, blue, _] = pixel.to_le_bytes();
        for (word, part) in (0..).zip([red, green, blue, 1]) {
            totals.atomic_add(4 * label + word, part.into());
        }
        index += grid::threads();
    }
}
