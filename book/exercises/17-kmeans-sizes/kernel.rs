use warpladder_device::{Global, GlobalMut, block, grid, shared, thread};

pub const THREADS: u32 = 128;
const MOST_CLUSTERS: u32 = 512;

pub fn kernel(labels: Global<u32>, sizes: GlobalMut<u32>) {
    let own_sizes = shared![u32; MOST_CLUSTERS];
    let (k, t) = (sizes.len() as u32, thread::index());
    if t < k {
        own_sizes.write(t, 0);
    }
    block::sync();

    let mut index = grid::thread_index();
    while let Some(label) = labels.get(index) {
        own_sizes.atomic_add(label, 1);
        index += grid::threads();
    }
    block::sync();

    for cluster in (t..k).step_by(THREADS as usize) {
        sizes.atomic_add(cluster.into(), own_sizes.read(cluster));
    }
}
