//! One instruction of one warp: the sectors that it moves, or the banks that it asks.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use warpladder::sim::{SourceLine, StepKind, TraceStep};

use super::svg::{Svg, WIDTH};
use crate::counts::{is_quotable, quote};
use crate::workload::Workload;

const TRACED_STEPS: usize = 30_000;
const WORDS_IN_SECTOR: u32 = 8;
const BANKS: u32 = 32;

/// For each sector or bank, its words that are asked for, and the first lane to ask for each.
type Groups = BTreeMap<u32, BTreeMap<u32, u32>>;

fn group_words(step: &TraceStep, group_of: fn(u32) -> u32) -> Groups {
    let mut groups = Groups::new();
    for lane in &step.lanes {
        for word in lane.offset / 4..(lane.offset + step.bytes).div_ceil(4) {
            let group = groups.entry(group_of(word)).or_default();
            group.entry(word).or_insert(lane.thread % 32);
        }
    }
    groups
}

fn by_sector(step: &TraceStep) -> Groups {
    group_words(step, |word| word / WORDS_IN_SECTOR)
}

fn by_bank(step: &TraceStep) -> Groups {
    group_words(step, |word| word % BANKS)
}

fn passes(banks: &Groups) -> usize {
    banks.values().map(BTreeMap::len).max().unwrap_or(0)
}

/// The sectors that a typical access of the kernel's costliest line moves.
pub fn sectors(workload: &str, variant: &str, kernel: &str, kind: &str) -> Result<String> {
    let mut steps = accesses(workload, variant, kernel, kind)?;
    steps.retain(|step| !step.is_shared);
    let step = typical(steps, |step| by_sector(step).len())?;
    let sectors = by_sector(&step);

    const PER_ROW: usize = 4;
    const SIZE: (f32, f32) = (11.0, 17.0);
    let mut svg = Svg::default();
    let mut bottom = 0.0;
    for (place, (sector, words)) in sectors.iter().enumerate() {
        let left = (place % PER_ROW) as f32 * WIDTH / PER_ROW as f32 + 4.0;
        let top = (place / PER_ROW) as f32 * 33.0 + 13.0;
        svg.text("note", (left, top - 6.0), &format!("byte {}", sector * 32));
        for word in 0..WORDS_IN_SECTOR {
            let at = (left + word as f32 * SIZE.0, top);
            match words.get(&(sector * WORDS_IN_SECTOR + word)) {
                Some(lane) => svg.cell(class(&step), at, SIZE, &lane.to_string()),
                None => svg.cell("idle", at, SIZE, ""),
            }
        }
        bottom = top + SIZE.1 + 2.0;
    }

    let used: usize = sectors.values().map(BTreeMap::len).sum();
    let summary = format!(
        "One {kind} by {} lanes moves {} for {} bytes: {}% of what moves is used.",
        step.lanes.len(),
        counted(sectors.len(), "sector", "sectors"),
        used * 4,
        used * 100 / (sectors.len() * WORDS_IN_SECTOR as usize)
    );
    figure(svg, bottom, &summary, &step)
}

/// The banks that a typical 4-byte access of the kernel's costliest line asks.
pub fn banks(workload: &str, variant: &str, kernel: &str, kind: &str) -> Result<String> {
    let mut steps = accesses(workload, variant, kernel, kind)?;
    steps.retain(|step| step.is_shared && step.bytes == 4);
    let step = typical(steps, |step| passes(&by_bank(step)))?;
    let banks = by_bank(&step);

    const SIZE: (f32, f32) = (11.0, 11.0);
    const CORNER: (f32, f32) = (31.0, 14.0);
    let mut svg = Svg::default();
    svg.text("note", (0.0, 7.0), "bank");
    for pass in 0..passes(&banks) {
        let top = CORNER.1 + pass as f32 * SIZE.1;
        svg.text("note", (0.0, top + 6.0), &format!("pass {}", pass + 1));
        for bank in 0..BANKS {
            let at = (CORNER.0 + bank as f32 * SIZE.0, top);
            if pass == 0 {
                svg.text("note middle", (at.0 + 5.5, 7.0), &bank.to_string());
            }
            match banks.get(&bank).and_then(|words| words.values().nth(pass)) {
                Some(lane) => svg.cell(class(&step), at, SIZE, &lane.to_string()),
                None => svg.cell("idle", at, SIZE, ""),
            }
        }
    }

    let summary = format!(
        "One {kind} by {} lanes asks {}, and takes {}.",
        step.lanes.len(),
        counted(banks.len(), "bank", "banks"),
        counted(passes(&banks), "pass", "passes")
    );
    let height = CORNER.1 + passes(&banks) as f32 * SIZE.1 + 2.0;
    figure(svg, height, &summary, &step)
}

/// The loads or stores of the first launch whose name holds `kernel`.
fn accesses(workload: &str, variant: &str, kernel: &str, kind: &str) -> Result<Vec<TraceStep>> {
    let kind = match kind {
        "load" => StepKind::Load,
        "store" => StepKind::Store,
        _ => bail!("an access is a `load` or a `store`"),
    };
    let profiles = Workload::named(workload)?.profiles(variant, TRACED_STEPS)?;
    let launch = profiles.into_iter().find(|it| it.kernel.contains(kernel));
    let mut steps = launch.context("it launches no such kernel")?.trace;
    steps.retain(|step| step.kind == kind && is_quotable(&step.source));
    Ok(steps)
}

/// Of the source line whose accesses cost the most in all, the access at which, from the
/// cheapest up, half of that cost is reached.
fn typical(steps: Vec<TraceStep>, cost: impl Fn(&TraceStep) -> usize) -> Result<TraceStep> {
    let mut lines = BTreeMap::<SourceLine, Vec<(usize, TraceStep)>>::new();
    for step in steps {
        let line = lines.entry(step.source.clone()).or_default();
        line.push((cost(&step), step));
    }
    let total = |line: &Vec<(usize, _)>| line.iter().map(|(cost, _)| cost).sum::<usize>();
    let line = lines.into_values().max_by_key(total);
    let mut line = line.context("the kernel makes no such access")?;
    line.sort_by_key(|(cost, _)| *cost);
    let (half, mut so_far) = (total(&line) / 2, 0);
    let median = line.iter().map(|(cost, _)| *cost).find(|cost| {
        so_far += cost;
        so_far > half
    });

    // Of those that cost the same, the fullest warp with the lowest addresses reads best.
    let tied = line.into_iter().filter(|(cost, _)| Some(*cost) == median);
    let steps = tied.map(|(_, step)| step);
    let best = steps.min_by_key(|step| (32 - step.lanes.len(), step.lanes[0].offset));
    best.context("the line makes no access")
}

fn class(step: &TraceStep) -> &'static str {
    match step.kind {
        StepKind::Load => "read",
        _ => "written",
    }
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn figure(svg: Svg, height: f32, summary: &str, step: &TraceStep) -> Result<String> {
    Ok(format!(
        r#"<figure class="trace access">{}<figcaption>{summary}<br>{}</figcaption></figure>"#,
        svg.finish(height, summary),
        quote(&step.source)?
    ))
}
