//! Sixteen keys in one thread's registers.

use core::marker::PhantomData;

use warpladder_device::{Item, warp};

use crate::sort::key::Key;
use crate::sort::network::{self, WIDTH};

/// A key, and the slot that it came from. The slot breaks ties, which makes a network stable, and
/// it finds the key's value afterwards. Without values it is never read, and the compiler drops it.
type Card<K> = (K, u32);

/// Up to [`WIDTH`] keys whose values, of type `V`, stay where they are until the keys are sorted.
pub struct Hand<K, V> {
    cards: [Card<K>; WIDTH],
    count: u32,
    value: PhantomData<V>,
}

impl<K: Key, V: Item> Hand<K, V> {
    #[inline(always)]
    fn precedes(a: Card<K>, b: Card<K>) -> bool {
        if size_of::<V>() == 0 {
            a.0 < b.0
        } else if K::BITS == 32 {
            let joined = |(key, slot): Card<K>| key.into() << 32 | u64::from(slot);
            joined(a) < joined(b)
        } else {
            (a.0 < b.0) | ((a.0 == b.0) & (a.1 < b.1))
        }
    }

    /// Picks up `count` keys, from slot `first` on. Padding comes from later slots, so it sorts last.
    #[inline(always)]
    pub fn take(first: u32, count: u32, key_at: impl Fn(u32) -> K) -> Self {
        let mut cards = [(K::MAX, 0); WIDTH];
        for (k, card) in cards.iter_mut().enumerate() {
            card.1 = first + k as u32;
            if (k as u32) < count {
                card.0 = key_at(card.1);
            }
        }
        Self {
            cards,
            count,
            value: PhantomData,
        }
    }

    /// Sorts this thread's keys.
    #[inline(always)]
    pub fn sort(&mut self) {
        network::sort(&mut self.cards, Self::precedes);
    }

    /// Merges sorted runs of `lanes / 2` hands into runs of `lanes`. The whole warp calls it.
    #[inline(always)]
    pub fn merge_across(&mut self, lanes: u32) {
        // Comparing one run with the other's mirror image leaves two bitonic halves.
        let keeps_lesser = warp::lane() & (lanes / 2) == 0;
        for low in 0..WIDTH / 2 {
            let (first, last) = (self.cards[low], self.cards[WIDTH - 1 - low]);
            self.cards[low] = Self::trade(first, last, lanes - 1, keeps_lesser);
            self.cards[WIDTH - 1 - low] = Self::trade(last, first, lanes - 1, keeps_lesser);
        }

        let mut distance = lanes / 4;
        while distance > 0 {
            let keeps_lesser = warp::lane() & distance == 0;
            for card in &mut self.cards {
                *card = Self::trade(*card, *card, distance, keeps_lesser);
            }
            distance /= 2;
        }
        network::merge_bitonic(&mut self.cards, Self::precedes);
    }

    /// Shows `shown` to another lane, and keeps either `own` or the card shown in return.
    #[inline(always)]
    fn trade(own: Card<K>, shown: Card<K>, flip: u32, keeps_lesser: bool) -> Card<K> {
        let key = warp::shuffle_xor(shown.0, flip);
        if size_of::<V>() == 0 && K::BITS == 32 {
            // The hardware has one instruction for this.
            return (
                if keeps_lesser {
                    own.0.min(key)
                } else {
                    own.0.max(key)
                },
                0,
            );
        }
        let other = (
            key,
            if size_of::<V>() == 0 {
                0
            } else {
                warp::shuffle_xor(shown.1, flip)
            },
        );
        if Self::precedes(other, own) == keeps_lesser {
            other
        } else {
            own
        }
    }

    /// Fetches the keys' values, and hands the pairs to `put` in order. The whole warp calls it.
    #[inline(always)]
    pub fn give(self, value_at: impl Fn(u32) -> V, put: impl Fn(u32, (K, V))) {
        let mut values = [V::zeroed(); WIDTH];
        for (k, value) in values.iter_mut().enumerate() {
            if (k as u32) < self.count {
                *value = value_at(self.cards[k].1);
            }
        }
        // `put` may overwrite a value that another lane is fetching.
        warp::sync();
        for (k, &value) in values.iter().enumerate() {
            if (k as u32) < self.count {
                put(k as u32, (self.cards[k].0, value));
            }
        }
    }
}
