//! k-means.

mod anchors;
mod case;
mod codebooks;
mod fits;
mod known_answers;
mod naive_steps;
mod one_step;
mod refusals;
mod screens;
mod seeding;
mod shards;
mod sources;
mod underflow;
mod walks;

pub use case::Noise;
