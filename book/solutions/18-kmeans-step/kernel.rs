use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 128;
const MOST_CENTRES: u32 = 16;

fn squared_distance(a: u32, b: u32) -> u32 {
    let gap = |shift: u32| (a >> shift & 255).abs_diff(b >> shift & 255);
    gap(0).pow(2) + gap(8).pow(2) + gap(16).pow(2)
}

pub fn kernel(pixels: Global<u32>, centres: Global<u32>, totals: GlobalMut<u32>) {
    let (staged, own_totals) = (shared![u32; MOST_CENTRES], shared![u32; 4 * MOST_CENTRES]);
    let (k, t) = (centres.len() as u32, thread::index());
    if t < k {
        staged.write(t, centres.read(t.into()));
    }
    if t < 4 * k {
        own_totals.write(t, 0);
    }
    block::sync();

    let mut index = grid::thread_index();
    while let Some(pixel) = pixels.get(index) {
        let distance = |&centre: &u32| squared_distance(pixel, staged.read(centre));
        let label = (0..k).min_by_key(distance).unwrap_or(0);
        let [red, green, blue, _] = pixel.to_le_bytes();
        for (word, part) in (0..).zip([red, green, blue, 1]) {
            own_totals.atomic_add(4 * label + word, part.into());
        }
        index += grid::threads();
    }
    block::sync();

    if t < 4 * k {
        totals.atomic_add(t.into(), own_totals.read(t));
    }
}
