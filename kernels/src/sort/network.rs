//! Sorting networks: fixed sequences of compare-and-swap, so that every index is a register.

/// The most items that a network takes.
pub const WIDTH: usize = 16;

/// The comparators of Batcher's odd-even merge sort. The last [`LAST_MERGE`] merge its two halves.
const COMPARATORS: [(usize, usize); 63] = {
    let (mut comparators, mut count) = ([(0, 0); 63], 0);
    let mut run = 1;
    while run < WIDTH {
        let mut distance = run;
        while distance > 0 {
            let mut low = distance % run;
            while low + distance < WIDTH {
                let high = low + distance;
                let is_paired = (low - distance % run) % (2 * distance) < distance;
                if is_paired && low / (2 * run) == high / (2 * run) {
                    comparators[count] = (low, high);
                    count += 1;
                }
                low += 1;
            }
            distance /= 2;
        }
        run *= 2;
    }
    comparators
};

const LAST_MERGE: usize = 25;

/// Sorts up to [`WIDTH`] items.
#[inline(always)]
pub fn sort<T: Copy, const N: usize>(items: &mut [T; N], precedes: impl Fn(T, T) -> bool) {
    apply::<T, N, 0>(items, precedes);
}

/// Sorts items whose first eight are in order, and the rest too.
#[inline(always)]
pub fn merge_halves<T: Copy, const N: usize>(items: &mut [T; N], precedes: impl Fn(T, T) -> bool) {
    apply::<T, N, { COMPARATORS.len() - LAST_MERGE }>(items, precedes);
}

/// Sorts items that rise and then fall, or are a rotation of such.
#[inline(always)]
pub fn merge_bitonic<T: Copy>(items: &mut [T; WIDTH], precedes: impl Fn(T, T) -> bool) {
    for step in (0..WIDTH.ilog2()).rev() {
        for low in 0..WIDTH {
            if low & 1 << step == 0 {
                order(items, low, low | 1 << step, &precedes);
            }
        }
    }
}

/// Missing items count as greater than any, so their comparators can be left out.
#[inline(always)]
fn apply<T: Copy, const N: usize, const FIRST: usize>(
    items: &mut [T; N],
    precedes: impl Fn(T, T) -> bool,
) {
    for &(low, high) in &COMPARATORS[FIRST..] {
        if high < N {
            order(items, low, high, &precedes);
        }
    }
}

#[inline(always)]
fn order<T: Copy>(items: &mut [T], low: usize, high: usize, precedes: impl Fn(T, T) -> bool) {
    let (a, b) = (items[low], items[high]);
    let swaps = precedes(b, a);
    items[low] = if swaps { b } else { a };
    items[high] = if swaps { a } else { b };
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A network that sorts every input of zeros and ones sorts every input.
    fn zeros_and_ones<const N: usize>() -> impl Iterator<Item = [u32; N]> {
        (0..1u32 << N).map(|bits| core::array::from_fn(|i| bits >> i & 1))
    }

    #[test]
    fn sort_sorts_everything() {
        for mut items in zeros_and_ones::<16>() {
            sort(&mut items, |a, b| a < b);
            assert!(items.is_sorted());
        }
    }

    #[test]
    fn merge_halves_merges_eight_with_seven() {
        let halves_sorted = |items: &[u32; 15]| items[..8].is_sorted() && items[8..].is_sorted();
        for mut items in zeros_and_ones().filter(halves_sorted) {
            merge_halves(&mut items, |a, b| a < b);
            assert!(items.is_sorted());
        }
    }

    #[test]
    fn merge_bitonic_sorts_what_turns_at_most_twice() {
        let turns = |items: &[u32; 16]| items.windows(2).filter(|pair| pair[0] != pair[1]).count();
        for mut items in zeros_and_ones().filter(|items| turns(items) <= 2) {
            merge_bitonic(&mut items, |a, b| a < b);
            assert!(items.is_sorted());
        }
    }
}
