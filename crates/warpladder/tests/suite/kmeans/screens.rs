//! Every screen, on both architectures that it is compiled for and with both kinds of load.

use anyhow::ensure;
use warpladder::sim::Card;
use warpladder::{KMeans, Points, Tuning};
use warpladder_oracle::kmeans::verify_label;

use super::case::{Value, blobs};
use crate::harness::{Machine, Outcome, Rig, settings};

fn check<T: Value>(card: Card, d: usize) -> Outcome {
    let machine = Machine {
        card,
        ..Machine::scheduled(settings().seed)
    };
    let (rig, n, k) = (Rig::on(machine, Tuning::default())?, 70, 9);
    let values = blobs::<T>(k + n, d, k, 1);
    let (centers, points) = values.split_at(k * d);
    let placed = rig.place(points, 0)?;
    let assignment = KMeans::new(k).predict(Points::new(placed.slice(), d)?, centers)?;
    let labels = assignment.labels()?;
    ensure!(labels.len() == n, "there are {} labels", labels.len());
    for (index, (point, label)) in points.chunks(d).zip(labels).enumerate() {
        verify_label(index, point, centers, label)?;
    }
    Ok(())
}

#[test]
fn each_labels_like_the_oracle() -> Outcome {
    for card in [Card::T4, Card::H100] {
        // Only rows of a multiple of four values are read as vectors.
        for d in [31, 32, 127, 128, 259, 260] {
            check::<f32>(card, d)?;
            check::<f64>(card, d)?;
        }
    }
    Ok(())
}
