//! The source of every seeded choice. It is SplitMix64, spelt out so that a seed replays the same
//! run under any version of any dependency.

#[derive(Clone, Debug)]
pub(crate) struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(seed)
    }

    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (((self.next() >> 32) * bound as u64) >> 32) as usize
    }

    /// Fills `bytes` with rubbish at the speed of a copy.
    pub fn scribble(&mut self, bytes: &mut [u8]) {
        let (mut word, step) = (self.next(), self.next() | 1);
        let (words, tail) = bytes.as_chunks_mut::<8>();
        for chunk in words {
            *chunk = word.to_le_bytes();
            word = word.wrapping_add(step);
        }
        tail.copy_from_slice(&word.to_le_bytes()[..tail.len()]);
    }
}
