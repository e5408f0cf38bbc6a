//! Sixteen keys in one thread's registers.

use core::marker::PhantomData;

use warpladder_device::{Item, thread, warp};

use crate::block::network;
use crate::key::Key;
use crate::order::Order;

/// The keys in a hand.
pub const WIDTH: usize = 16;

/// A key, and the slot that it came from. The slot breaks ties, which makes a network stable, and
/// it finds the key's value afterwards. Without values it is never read, and the compiler drops it.
type Tagged<K> = (K, u32);

/// Up to [`WIDTH`] keys whose values, of type `V`, stay where they are until the keys are sorted.
pub struct Hand<K, V> {
    keys: [Tagged<K>; WIDTH],
    count: u32,
    value: PhantomData<V>,
}

impl<K: Key, V: Item> Hand<K, V> {
    #[inline(always)]
    fn precedes(a: Tagged<K>, b: Tagged<K>) -> bool {
        if size_of::<V>() == 0 {
            a.0 < b.0
        } else if K::BITS == 32 {
            let joined = |(key, slot): Tagged<K>| key.into() << 32 | u64::from(slot);
            joined(a) < joined(b)
        } else {
            (a.0 < b.0) | ((a.0 == b.0) & (a.1 < b.1))
        }
    }

    #[inline(always)]
    fn order(a: Tagged<K>, b: Tagged<K>) -> (Tagged<K>, Tagged<K>) {
        if size_of::<V>() == 0 {
            let (least, greatest) = network::by_key(a.0, b.0);
            return ((least, 0), (greatest, 0));
        }
        let swaps = Self::precedes(b, a);
        (if swaps { b } else { a }, if swaps { a } else { b })
    }

    /// Picks up `count` keys, from slot `first` on. Padding comes from later slots, so it sorts last.
    #[inline(always)]
    pub fn take(first: u32, count: u32, order: Order<K>, key_at: impl Fn(u32) -> K) -> Self {
        let mut keys = [(K::MAX, 0); WIDTH];
        // Or the compiler would pack a flag for each key into a register, which costs more than to
        // compare again in `give`.
        let taken = thread::settle(count);
        for (k, key) in keys.iter_mut().enumerate() {
            key.1 = first + k as u32;
            if (k as u32) < taken {
                key.0 = order.with_values::<V>().ties.apply(key_at(key.1));
            }
        }
        Self {
            keys,
            count,
            value: PhantomData,
        }
    }

    /// Sorts this thread's keys.
    #[inline(always)]
    pub fn sort(&mut self) {
        network::sort(&mut self.keys, Self::order);
    }

    /// Merges sorted runs of `lanes / 2` hands into runs of `lanes`. The whole warp calls it.
    #[inline(always)]
    pub fn merge_across(&mut self, lanes: u32) {
        // Comparing one run with the other's mirror image leaves two bitonic halves.
        let keeps_lesser = warp::lane() & (lanes / 2) == 0;
        for low in 0..WIDTH / 2 {
            let (first, last) = (self.keys[low], self.keys[WIDTH - 1 - low]);
            self.keys[low] = Self::trade(first, last, lanes - 1, keeps_lesser);
            self.keys[WIDTH - 1 - low] = Self::trade(last, first, lanes - 1, keeps_lesser);
        }

        let mut distance = lanes / 4;
        while distance > 0 {
            let keeps_lesser = warp::lane() & distance == 0;
            for key in &mut self.keys {
                *key = Self::trade(*key, *key, distance, keeps_lesser);
            }
            distance /= 2;
        }
        network::merge_bitonic(&mut self.keys, Self::order);
    }

    /// Shows `shown` to another lane, and keeps either `own` or the one shown in return.
    #[inline(always)]
    fn trade(own: Tagged<K>, shown: Tagged<K>, flip: u32, keeps_lesser: bool) -> Tagged<K> {
        let key = warp::shuffle_xor(shown.0, flip);
        if size_of::<V>() == 0 && K::BITS == 32 {
            // The hardware has one instruction for this.
            let [least, greatest] = [own.0.min(key), own.0.max(key)];
            return (if keeps_lesser { least } else { greatest }, 0);
        }
        let other = match size_of::<V>() {
            0 => (key, 0),
            _ => (key, warp::shuffle_xor(shown.1, flip)),
        };
        if Self::precedes(other, own) == keeps_lesser {
            other
        } else {
            own
        }
    }

    /// Hands the pairs to `put` in order. Keys that tie may differ, so with values they are fetched
    /// too. The whole warp calls it.
    #[inline(always)]
    pub fn give(self, pair_at: impl Fn(u32) -> (K, V), put: impl Fn(u32, (K, V))) {
        let count = thread::settle(self.count);
        let mut pairs = self.keys.map(|(key, _)| (key, V::zeroed()));
        for (k, pair) in pairs.iter_mut().enumerate() {
            if size_of::<V>() > 0 && (k as u32) < count {
                *pair = pair_at(self.keys[k].1);
            }
        }
        // `put` may overwrite a pair that another lane is fetching.
        warp::sync();
        for (k, &pair) in pairs.iter().enumerate() {
            if (k as u32) < count {
                put(k as u32, pair);
            }
        }
    }
}
