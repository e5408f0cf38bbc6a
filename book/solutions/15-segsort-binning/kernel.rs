use warpladder_device::{Global, GlobalMut, grid, warp};

pub const THREADS: u32 = 128;
const NO_BIN: u32 = 33;

pub fn kernel(offsets: Global<u32>, cursors: GlobalMut<u32>, order: GlobalMut<u32>) {
    let segment = grid::thread_index();
    let bin = match offsets.get(segment + 1) {
        Some(end) => 32 - (end - offsets.read(segment)).leading_zeros(),
        None => NO_BIN,
    };

    let peers = warp::match_bits::<6>(bin);
    let rank = (peers & warp::lanes_below()).count_ones();
    let mut first = 0;
    if rank == 0 && bin != NO_BIN {
        first = cursors.fetch_add(bin.into(), peers.count_ones());
    }
    let place = warp::shuffle_from(first, peers.trailing_zeros()) + rank;
    if bin != NO_BIN {
        order.write(place.into(), segment as u32);
    }
}
