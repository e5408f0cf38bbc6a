//! Happens-before: which earlier accesses a thread is ordered after.
//!
//! One clock ticks at every synchronisation in the launch, and each access is stamped with it.
//! Barriers and warp syncs need only the time of the last one. Releases and acquires would need a
//! vector clock as long as the grid, so instead each adds a node to a graph, in constant time, and
//! the graph is searched only when two accesses conflict and nothing simpler orders them.

use rustc_hash::FxHashMap;

use super::crowd::Effort;
use super::graph::{Graph, Knowledge, Node};
use super::horizon::Means;
use super::readers::Completions;
use super::relay::Relay;
use crate::ir::Scope;
use crate::lanes::{ALL_LANES, Mask, WARP, each, lanes, mask_where};

const MAX_NODES: usize = 1 << 25;
const MAX_TIME: u32 = u32::MAX - (1 << 26);

#[derive(Default)]
pub(crate) struct BlockOrder {
    pub(super) first_thread: u32,
    /// The time of the last barrier, or of the block's start.
    pub(super) synced: u32,
    /// What its threads had acquired, fenced and seen by then, which each of them now has.
    pooled: Pool,
    /// What its warps had heard through the [`Relay`] by then.
    pub(super) heard: Knowledge,
    /// By warpgroup.
    pub(super) completions: Vec<Completions>,
}

#[derive(Default)]
pub(super) struct WarpOrder {
    /// The time of the last sync of all lanes.
    pub synced: u32,
    /// After syncs of some lanes: `[a][b]` is the time up to which `a` follows `b`.
    partly_synced: Option<Box<[[u32; WARP]; WARP]>>,
    lanes: Option<Box<[LaneState; WARP]>>,
    /// Through the [`Relay`], since the last barrier.
    pub heard: Knowledge,
}

#[derive(Clone, Copy, Default)]
struct LaneState {
    known: Knowledge,
    /// What its relaxed writes release, thanks to an earlier fence.
    fenced: Scoped,
    /// What its relaxed reads have seen, which a later fence acquires.
    seen: Scoped,
}

/// What threads share when they sync. So one thread's flag publishes what the others have fenced,
/// as the hardware has it and CUDA programs expect.
#[derive(Clone, Copy, Default, PartialEq)]
struct Pool {
    known: Knowledge,
    fenced: Knowledge,
    seen: Knowledge,
}

/// Knowledge that counts within a block, and the part of it that counts between blocks.
#[derive(Clone, Copy, Default, PartialEq)]
struct Scoped {
    block: Knowledge,
    device: Knowledge,
}

/// What a location's release sequence offers to those who read it.
#[derive(Clone, Copy, Default)]
pub(super) struct Published {
    knowledge: Scoped,
    /// The first thread of the block that wrote last.
    by: u32,
}

impl Published {
    pub fn is_empty(&self) -> bool {
        self.knowledge == Scoped::default()
    }
}

pub(super) struct Order {
    pub now: u32,
    pub block_span: u32,
    pub means: Means,
    pub effort: Effort,
    pub relay: Relay,
    graph: Graph,
    /// When each block, known by its first thread, last released something to other blocks.
    fenced: FxHashMap<u32, u32>,
}

impl WarpOrder {
    fn lane(&self, lane: usize) -> LaneState {
        self.lanes
            .as_ref()
            .map(|lanes| lanes[lane])
            .unwrap_or_default()
    }

    fn lane_mut(&mut self, lane: usize) -> &mut LaneState {
        &mut self.lanes.get_or_insert_default()[lane]
    }

    /// Whether any of its relaxed writes could release something.
    pub fn may_have_fenced(&self, block: &BlockOrder) -> bool {
        self.lanes.is_some() || block.pooled.fenced != Knowledge::NONE
    }
}

impl Order {
    pub fn new(block_span: u32, means: Means) -> Order {
        Order {
            now: 1,
            block_span,
            means,
            effort: Effort::default(),
            relay: Relay::new(),
            graph: Graph::new(),
            fenced: FxHashMap::default(),
        }
    }

    pub fn check_limits(&self) -> Result<(), String> {
        if self.graph.size() > MAX_NODES || self.now > MAX_TIME {
            return Err(format!(
                "the race check is limited to {MAX_NODES} releases and acquires in one launch"
            ));
        }
        Ok(())
    }

    pub fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now
    }

    fn add(
        &mut self,
        parents: [Knowledge; 2],
        before: u32,
        first_thread: u32,
        lanes: Mask,
    ) -> Knowledge {
        self.graph.add(Node {
            parents,
            created: self.now,
            before,
            first_thread,
            lanes,
        })
    }

    pub fn join(&mut self, a: Knowledge, b: Knowledge) -> Knowledge {
        self.graph.join(a, b, self.now)
    }

    /// Adds to `start` one part of the state of each of the lanes `on`.
    fn join_lanes(
        &mut self,
        start: Knowledge,
        warp: &WarpOrder,
        on: Mask,
        part: fn(&LaneState) -> Knowledge,
    ) -> Knowledge {
        let Some(states) = &warp.lanes else {
            return start;
        };
        let (mut all, mut last) = (start, Knowledge::NONE);
        for next in lanes(on).map(|lane| part(&states[lane])) {
            if std::mem::replace(&mut last, next) != next {
                all = self.join(all, next);
            }
        }
        all
    }

    fn pool(&mut self, start: Pool, warp: &WarpOrder, on: Mask) -> Pool {
        Pool {
            known: self.join_lanes(start.known, warp, on, |lane| lane.known),
            fenced: self.join_lanes(start.fenced, warp, on, |lane| lane.fenced.device),
            seen: self.join_lanes(start.seen, warp, on, |lane| lane.seen.device),
        }
    }

    pub fn start_block(&mut self, first_thread: u32) -> BlockOrder {
        BlockOrder {
            first_thread,
            synced: self.tick(),
            ..BlockOrder::default()
        }
    }

    pub fn sync_block<'w>(
        &mut self,
        block: &mut BlockOrder,
        warps: impl Iterator<Item = &'w mut WarpOrder>,
    ) {
        block.synced = self.tick();
        for warp in warps {
            block.pooled = self.pool(block.pooled, warp, ALL_LANES);
            (warp.partly_synced, warp.lanes) = (None, None);
            let heard = std::mem::take(&mut warp.heard);
            block.heard = self.relay.join(block.heard, heard, self.now);
        }
    }

    pub fn sync_warp(&mut self, warp: &mut WarpOrder, on: Mask) {
        let now = self.tick();
        let pool = self.pool(Pool::default(), warp, on);
        for lane in lanes(if pool == Pool::default() { 0 } else { on }) {
            let state = warp.lane_mut(lane);
            (state.known, state.fenced.device, state.seen.device) =
                (pool.known, pool.fenced, pool.seen);
        }
        if on == ALL_LANES {
            (warp.synced, warp.partly_synced) = (now, None);
            return;
        }
        let follows = warp.partly_synced.get_or_insert_default();
        let mut merged = [0; WARP];
        for lane in lanes(on) {
            merged = each(|other| merged[other].max(follows[lane][other]));
        }
        lanes(on).for_each(|lane| merged[lane] = now);
        lanes(on).for_each(|lane| follows[lane] = merged);
    }

    /// What every lane of the warp follows.
    fn common(&mut self, first_thread: u32, block: &BlockOrder, warp: &WarpOrder) -> Knowledge {
        let parents = [block.pooled.known, Knowledge::NONE];
        let of_block = self.add(parents, block.synced, block.first_thread, 0);
        if warp.synced <= block.synced {
            return of_block;
        }
        self.add(
            [of_block, Knowledge::NONE],
            warp.synced,
            first_thread,
            ALL_LANES,
        )
    }

    /// Adds to `common` what the lanes `on` have done and seen.
    fn with_own(
        &mut self,
        mut common: Knowledge,
        on: Mask,
        first_thread: u32,
        warp: &WarpOrder,
    ) -> Knowledge {
        if let Some(follows) = &warp.partly_synced {
            let times: [u32; WARP] = each(|other| {
                lanes(on)
                    .map(|lane| follows[lane][other])
                    .max()
                    .unwrap_or(0)
            });
            let mut left = mask_where(|other| times[other] != 0);
            while let Some(before) = lanes(left).next().map(|other| times[other]) {
                let same = mask_where(|other| times[other] == before);
                common = self.add([common, Knowledge::NONE], before, first_thread, same);
                left &= !same;
            }
        }
        let parents = [
            common,
            self.join_lanes(Knowledge::NONE, warp, on, |lane| lane.known),
        ];
        self.add(parents, self.now, first_thread, on)
    }

    /// All that the lanes `on` have done and seen.
    pub fn release(
        &mut self,
        on: Mask,
        first_thread: u32,
        block: &BlockOrder,
        warp: &WarpOrder,
    ) -> Knowledge {
        self.tick();
        let common = self.common(first_thread, block, warp);
        self.with_own(common, on, first_thread, warp)
    }

    pub fn acquire(&mut self, knowledge: Knowledge, on: Mask, warp: &mut WarpOrder) {
        if knowledge == Knowledge::NONE {
            return;
        }
        let mut last = (Knowledge::NONE, knowledge);
        for lane in lanes(on) {
            let known = &mut warp.lane_mut(lane).known;
            if *known != last.0 {
                last = (*known, self.join(*known, knowledge));
            }
            *known = last.1;
        }
    }

    pub fn fence(
        &mut self,
        scope: Scope,
        on: Mask,
        first_thread: u32,
        block: &BlockOrder,
        warp: &mut WarpOrder,
    ) {
        self.tick();
        if scope == Scope::Device {
            self.fenced.insert(block.first_thread, self.now);
            self.acquire(block.pooled.seen, on, warp);
        }
        let common = self.common(first_thread, block, warp);
        for lane in lanes(on) {
            let seen = &mut warp.lane_mut(lane).seen;
            let from_afar = if scope == Scope::Device {
                std::mem::take(&mut seen.device)
            } else {
                Knowledge::NONE
            };
            let acquired = self.join(std::mem::take(&mut seen.block), from_afar);
            self.acquire(acquired, 1 << lane, warp);

            let released = self.with_own(common, 1 << lane, first_thread, warp);
            let fenced = &mut warp.lane_mut(lane).fenced;
            fenced.block = released;
            if scope == Scope::Device {
                fenced.device = released;
            }
        }
    }

    /// A strong read by `lane` of a location that offers `published`.
    pub fn observe(
        &mut self,
        published: Published,
        (scope, acquires): (Scope, bool),
        lane: usize,
        block: &BlockOrder,
        warp: &mut WarpOrder,
    ) {
        let near = if published.by == block.first_thread {
            published.knowledge.block
        } else {
            Knowledge::NONE
        };
        let far = if scope == Scope::Device {
            published.knowledge.device
        } else {
            Knowledge::NONE
        };
        if acquires {
            self.acquire(near, 1 << lane, warp);
            self.acquire(far, 1 << lane, warp);
        } else {
            let seen = &mut warp.lane_mut(lane).seen;
            *seen = Scoped {
                block: self.join(seen.block, near),
                device: self.join(seen.device, far),
            };
        }
    }

    /// What a location offers after a strong write by `thread`. An atomic continues `earlier`.
    pub fn publish(
        &mut self,
        earlier: Published,
        (scope, releases): (Scope, bool),
        thread: u32,
        block: &BlockOrder,
        warp: &WarpOrder,
    ) -> Published {
        let lane = thread as usize % WARP;
        let mut new = warp.lane(lane).fenced;
        if releases {
            new.block = self.release(1 << lane, thread - lane as u32, block, warp);
            new.device = new.block;
            if scope == Scope::Device {
                self.fenced.insert(block.first_thread, self.now);
            }
        } else {
            new.device = self.join(new.device, block.pooled.fenced);
        }
        let far = if scope == Scope::Device {
            new.device
        } else {
            Knowledge::NONE
        };
        let near = if earlier.by == block.first_thread {
            earlier.knowledge.block
        } else {
            Knowledge::NONE
        };
        let knowledge = Scoped {
            block: self.join(near, new.block),
            device: self.join(earlier.knowledge.device, far),
        };
        Published {
            knowledge,
            by: block.first_thread,
        }
    }

    /// Whether the block of `thread` has released anything to other blocks after `time`.
    pub fn has_fenced_since(&self, thread: u32, time: u32) -> bool {
        self.fenced.get(&(thread - thread % self.block_span)) > Some(&time)
    }

    /// Whether a fence would make `me` follow what `thread` did at `time`.
    pub fn has_seen(
        &mut self,
        me: u32,
        (thread, time): (u32, u32),
        block: &BlockOrder,
        warp: &WarpOrder,
    ) -> bool {
        let roots = [block.pooled.seen, warp.lane(me as usize % WARP).seen.device];
        self.graph.holds(
            (roots, false),
            thread - thread % self.block_span,
            thread,
            time,
        )
    }

    /// Whether `me` follows what `thread` did at `time`, by a partial warp sync or by acquiring it.
    pub fn follows(
        &mut self,
        me: u32,
        (thread, time): (u32, u32),
        block: &BlockOrder,
        warp: &WarpOrder,
    ) -> bool {
        let (lane, other) = (me as usize % WARP, thread as usize % WARP);
        if (me ^ thread) < WARP as u32
            && warp
                .partly_synced
                .as_ref()
                .is_some_and(|follows| time < follows[lane][other])
        {
            return true;
        }
        let their_block = thread - thread % self.block_span;
        self.graph.holds(
            ([block.pooled.known, warp.lane(lane).known], true),
            their_block,
            thread,
            time,
        )
    }
}
