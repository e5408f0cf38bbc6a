//! The rest of a pipeline in one CUDA graph, with each call's count feeding the next.

use std::cmp::Reverse;

use warpladder::{
    Counted, Keep, KeyOptions, ScanOptions, SearchOptions, Segments, TopKOptions, op,
};

use super::graphs::Graph;
use crate::harness::{Outcome, alone, device, enter_context, only_on_a_gpu};

const LEN: usize = 9000;
const VALUES: usize = 64;
const TOP: usize = 5;

#[test]
fn a_captured_chain_of_counts_replays_on_new_data() -> Outcome {
    only_on_a_gpu!();
    alone(|| {
        enter_context()?;
        let stream = device().new_stream()?;
        let zeros = |len| stream.zeros::<u32>(len);
        let (mut input, mut kept, mut rest) = (zeros(LEN)?, zeros(LEN)?, zeros(LEN)?);
        let (mut unique, mut lengths, mut sums) = (zeros(LEN)?, zeros(LEN)?, zeros(LEN)?);
        let (mut count, mut runs, mut most, mut place) =
            (zeros(1)?, zeros(1)?, zeros(1)?, zeros(1)?);
        let (mut top, mut at, mut modes, mut starts) =
            (zeros(TOP)?, zeros(TOP)?, zeros(TOP)?, zeros(TOP)?);
        let mut bins = zeros(VALUES)?;

        let mut calls = || {
            let keep = Keep::below(&input, VALUES as u32);
            stream.partition(keep, &input, &mut kept, &mut rest, &mut count)?;
            stream.sort(Counted::new(&mut kept, &count))?;
            let (sorted, by) = (|| Counted::new(&kept, &count), KeyOptions::new);
            stream.histogram(sorted(), &mut bins)?;
            stream.run_lengths(sorted(), &mut unique, &mut lengths, &mut runs, by())?;
            let lengths = || Counted::new(&lengths, &runs);
            stream.argmax(lengths(), &mut most, &mut place, by())?;
            stream.top_k(lengths(), &mut top, &mut at, TopKOptions::new())?;
            stream.gather(&at, &unique, &mut modes)?;
            stream.lower_bound(sorted(), &modes, &mut starts, SearchOptions::new())?;
            let rows = Segments::rows(3, LEN / 3);
            stream.scan_segments(op::Sum, &input, rows, &mut sums, ScanOptions::new())
        };
        stream.reserve_for(&mut calls)?;
        let (graph, enqueued) = Graph::capture(&stream, calls)?;
        enqueued?;

        for modulus in [101, 23, 997] {
            let items = Vec::from_iter((0..LEN as u32).map(|i| i * i / 7 % modulus));
            input.copy_from(&items)?;
            graph.replay()?;

            let below = |value: u32| items.iter().filter(|&&item| item < value).count() as u32;
            let counts = Vec::from_iter((0..VALUES as u32).map(|it| below(it + 1) - below(it)));
            let mut ranked = Vec::from_iter(0..VALUES as u32);
            ranked.sort_by_key(|&value| Reverse(counts[value as usize]));
            assert_eq!(bins.to_vec()?, counts);
            assert_eq!(most.to_vec()?, [counts[ranked[0] as usize]]);
            assert_eq!(modes.to_vec()?, ranked[..TOP]);
            assert_eq!(
                starts.to_vec()?,
                Vec::from_iter(ranked[..TOP].iter().map(|&it| below(it)))
            );
            assert_eq!(
                sums.to_vec()?[LEN - 1],
                items[LEN - LEN / 3..].iter().sum::<u32>()
            );
        }
        Ok(())
    })
}
