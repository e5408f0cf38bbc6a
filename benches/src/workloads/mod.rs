//! The workloads: one file per primitive.

mod galaxy;
mod kmeans;
mod kmeans_fits;
mod pipeline;
mod reduce;
mod scan;
mod segsort;
mod sort;
mod sort_data;

use std::rc::Rc;

use anyhow::{Result, ensure};

use crate::data::{Items, Sample, uniform_items};
use crate::workload::Workload;
pub use sort::MISLED;

/// The rows of the main table.
pub fn main() -> Vec<Workload> {
    let primitives = [
        reduce::workloads(),
        scan::workloads(),
        sort::workloads(),
        segsort::workloads(),
        pipeline::workloads(),
        kmeans::workloads(),
        kmeans_fits::workloads(),
        galaxy::workloads(),
    ];
    primitives.into_iter().flatten().collect()
}

/// The shared reduce and scan at every tile shape.
pub fn tiles() -> Vec<Workload> {
    vec![reduce::tiles(), scan::tiles()]
}

/// The tuned variants at each power of two and an odd size between each two, the sorts on each kind of keys, and
/// k-means at many shapes.
pub fn sizes() -> Vec<Workload> {
    let sizes = (8..=30)
        .flat_map(|log2| [1 << log2, (3 << (log2 - 1)) + 1])
        .filter(|&items| items <= 1 << 30)
        .flat_map(|items| [Some(items), (items == 4096).then_some(sort::CUB_TILE)])
        .flatten();
    let mut workloads = Vec::new();
    for (primitive, workload) in array_primitives::<u32>() {
        let at_size = |items| workload(format!("{primitive}-u32-n{items}"), items, uniform_items());
        workloads.extend(sizes.clone().map(at_size).map(Workload::tuned_only));
    }
    workloads.extend(sort::sizes());
    workloads.extend(segsort::sizes());
    workloads.extend(kmeans::sizes());
    workloads
}

/// Makes a workload with a given id, size and input.
type ArrayWorkload<T> = fn(String, usize, Items<T>) -> Workload;

/// The primitives that take any array.
fn array_primitives<T: Sample>() -> Vec<(&'static str, ArrayWorkload<T>)> {
    vec![
        ("reduce", reduce::of),
        ("scan", scan::of),
        ("sort", sort::of),
    ]
}

/// A user's array, to be measured in place of the built-in inputs.
pub struct Input {
    name: String,
    workloads: Vec<Workload>,
}

impl Input {
    /// `name` says in messages where `items` came from.
    pub fn new<T: Sample>(name: &str, items: Vec<T>) -> Self {
        let count = items.len();
        let first: Items<T> = Rc::new(move |count| items[..count].to_vec());
        let workloads = array_primitives().into_iter();
        let workloads = workloads.map(|(primitive, workload)| {
            workload(format!("{primitive}-{}", T::NAME), count, first.clone())
        });
        let pairs = sort::of_pairs(format!("sort-{}-pairs", T::NAME), count, first.clone());
        Self {
            name: name.into(),
            workloads: workloads.chain([pairs]).collect(),
        }
    }

    /// Points of `columns` values each, to be split into `clusters`.
    pub fn of_points(
        name: &str,
        values: Vec<f32>,
        columns: usize,
        clusters: usize,
    ) -> Result<Self> {
        ensure!(
            columns > 0 && values.len().is_multiple_of(columns),
            "the {} values of {name} do not make points of {columns} columns",
            values.len()
        );
        let len = values.len() / columns;
        ensure!(
            (1..=len).contains(&clusters),
            "cannot make {clusters} clusters of the {len} points of {name}"
        );
        Ok(Self {
            name: name.into(),
            workloads: vec![kmeans_fits::of(values, columns, clusters)],
        })
    }

    pub(crate) fn into_workloads(self) -> Result<Vec<Workload>> {
        ensure!(
            self.workloads.iter().all(|workload| workload.items > 0),
            "{} holds no items to measure",
            self.name
        );
        Ok(self.workloads)
    }
}

#[cfg(test)]
mod tests {
    use warpladder::Device;
    use warpladder::sim::{Checks, Config};

    use super::*;

    /// A check that passed on what `reset` leaves would pass for a kernel that does nothing.
    #[test]
    fn every_row_verifies_after_its_run_and_not_before() -> Result<()> {
        let device = Device::simulator_with(Config::default().checks(Checks::NONE));
        let input = Input::new("input", vec![2.5f64, -1.0, 0.0, -0.0]).into_workloads()?;
        for workload in main().into_iter().chain(tiles()).chain(input) {
            let mut problem = workload.prepare(&device, workload.simulated_items.min(300))?;
            for rung in &workload.rungs {
                let row = format!("{} {}", workload.id, rung.name);
                rung.take_over(&device)?;
                problem.reset(&device)?;
                let starts_sorted = ["sort-sorted-28", "sort-equal-28"].contains(&&*workload.id);
                assert_eq!(problem.verify().is_ok(), starts_sorted, "{row}");
                problem.run(&device, rung)?;
                problem.verify().map_err(|error| error.context(row))?;
            }
        }
        Ok(())
    }

    #[test]
    fn an_empty_input_is_refused_by_name() {
        let workloads = Input::new::<u32>("empty.csv", Vec::new()).into_workloads();
        assert!(workloads.is_err_and(|error| error.to_string().contains("empty.csv")));
    }
}
