//! Sorts keys that are all within a few places of home, by small networks on overlapping windows.

use warpladder_device::warp::{self, LANES};
use warpladder_device::{Shared, block, thread};

use crate::sort::key::Key;
use crate::sort::network;

/// The keys in a window. An odd number puts the threads' windows in different banks.
const WINDOW: usize = 15;

/// The second set of windows starts this far in, so that each has 8 keys of one and 7 of the next.
const STAGGER: u32 = 7;

/// Rounds of both sets of windows, before the keys are given up. One nearly always suffices.
const ROUNDS: u32 = 3;

/// The room that [`pad`] needs after the keys.
pub const PADDING: u32 = LANES;

/// Has the block follow the keys with the greatest there is, so that every window is full.
#[inline(always)]
pub fn pad<K: Key>(keys: Shared<K>, len: u32) {
    if warp::index() == 0 {
        keys.write(len + warp::lane(), K::MAX);
    }
}

/// Has the block sort [padded](pad) keys. Returns whether [`ROUNDS`] were enough.
#[inline(always)]
pub fn sort<K: Key>(keys: Shared<K>, len: u32) -> bool {
    // Hidden from the compiler, which would write out every round.
    let mut rounds_left = thread::settle(ROUNDS);
    loop {
        for_each_window(keys, len, |window| {
            rearrange(window, |it| network::sort(it, |a, b| a < b))
        });
        block::sync();
        for_each_window(keys.skip(STAGGER), len, |window| {
            rearrange(window, |it| network::merge_halves(it, |a, b| a < b));
        });
        block::sync();

        // Each staggered window is now in order, which leaves only their seams to check.
        let mut is_out_of_order = false;
        for_each_window(keys.skip(STAGGER - 1), len, |seam| {
            is_out_of_order |= seam.read(0) > seam.read(1)
        });
        if !block::sync_any(is_out_of_order) {
            return true;
        }
        rounds_left -= 1;
        if rounds_left == 0 {
            return false;
        }
    }
}

#[inline(always)]
fn for_each_window<K: Key>(keys: Shared<K>, len: u32, mut visit: impl FnMut(Shared<K>)) {
    let mut start = thread::index_afresh() * WINDOW as u32;
    while start < len {
        visit(keys.skip(start));
        start += block::size() * WINDOW as u32;
    }
}

#[inline(always)]
fn rearrange<K: Key>(window: Shared<K>, network: impl Fn(&mut [K; WINDOW])) {
    let mut keys = [K::ZERO; WINDOW];
    for (k, key) in keys.iter_mut().enumerate() {
        *key = window.read(k as u32);
    }
    network(&mut keys);
    for (k, &key) in keys.iter().enumerate() {
        window.write(k as u32, key);
    }
}
