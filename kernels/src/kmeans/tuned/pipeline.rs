//! Brings the packed centers into two buffers of shared memory in turn. While the block works on
//! one stage, the next is on its way into registers.

use warpladder_device::{Global, Shared, block, thread};

use super::pack::Stages;
use super::rounded::TILE as THREADS;

/// The most vectors that a thread copies for one stage.
const MOST_COPIES: usize = 5;

pub(super) struct Pipeline<const STEPS: usize, const TILES: usize> {
    rest: Global<u32>,
    buffers: [Shared<u32>; 2],
    arriving: [[u32; 4]; MOST_COPIES],
}

impl<const STEPS: usize, const TILES: usize> Pipeline<STEPS, TILES> {
    const VECTORS: u32 = Stages {
        steps: STEPS as u32,
        tiles: TILES as u32,
    }
    .vectors();
    const COPIES: usize = Self::VECTORS.div_ceil(THREADS) as usize;

    /// `storage` has room for two stages.
    #[inline(always)]
    pub(super) fn start(packed: Global<u32>, storage: Shared<u32>) -> Self {
        const { assert!(Self::COPIES <= MOST_COPIES) };
        let buffers = [storage, storage.skip(Self::VECTORS * 4)];
        let mut pipeline = Self {
            rest: packed,
            buffers,
            arriving: [[0; 4]; MOST_COPIES],
        };
        pipeline.fetch();
        pipeline
    }

    /// The next stage. Every thread calls it. One barrier is enough, because whoever passed the
    /// last one had finished with the buffer that is overwritten here.
    #[inline(always)]
    pub(super) fn advance(&mut self) -> Shared<u32> {
        let [stage, other] = self.buffers;
        for copy in 0..Self::COPIES {
            if let Some(word) = Self::word(copy) {
                stage.write_vector(word, &self.arriving[copy]);
            }
        }
        block::sync();
        if !self.rest.is_empty() {
            self.fetch();
        }
        self.buffers = [other, stage];
        stage
    }

    #[inline(always)]
    fn fetch(&mut self) {
        for copy in 0..Self::COPIES {
            if let Some(word) = Self::word(copy) {
                self.rest.read_vector(word.into(), &mut self.arriving[copy]);
            }
        }
        self.rest = self.rest.skip((Self::VECTORS * 4).into());
    }

    /// Where this thread's copy number `copy` lies in a stage, if the stage is that long.
    #[inline(always)]
    fn word(copy: usize) -> Option<u32> {
        let vector = copy as u32 * THREADS + thread::index();
        (copy + 1 < Self::COPIES || vector < Self::VECTORS).then_some(vector * 4)
    }
}
