//! The kinds of table that a page can ask for.

use anyhow::{Result, bail};

use super::plot::{self, families, family_and_size};
use super::results::{self, Results, Row, SimulatorSpeed};

/// A heading, whether the column holds numbers, and its cells.
type Column = (&'static str, bool, fn(&Row) -> String);

const ID: Column = ("Id", false, |row| format!("`{}`", row.id));
const WORKLOAD: Column = ("Workload", false, |row| row.workload.clone());
const VARIANT: Column = ("Variant", false, |row| match &row.note {
    Some(note) => format!("{} ({note})", row.variant),
    None => row.variant.clone(),
});
const TIME: Column = ("ms", true, |row| {
    if row.verified {
        figure(row.ms)
    } else {
        "wrong result".into()
    }
});
const FLOOR: Column = ("Floor ms", true, |row| figure(row.floor_ms));
const SCRATCH: Column = ("Scratch MB", true, |row| {
    format!("{:.1}", row.scratch_bytes as f64 / 1e6)
});
const PEER: Column = ("Peer", false, |row| {
    row.peer.clone().unwrap_or("skipped".into())
});
const PEER_TIME: Column = ("Peer ms", true, |row| {
    row.peer_ms.map(figure).unwrap_or_default()
});
const RATIO: Column = ("Speed-up", true, |row| {
    let ratio = row.ratio().filter(|_| row.verified);
    ratio.map(|ratio| figure(ratio) + "x").unwrap_or_default()
});
const TARGETS: Column = ("Required / goal", true, |row| {
    let Some(required) = row.required else {
        return String::new();
    };
    targets(
        required,
        row.goal,
        row.ratio().is_some_and(|ratio| ratio < required),
    )
});

/// The table for a marker's words: a kind, then prefixes of the ids to show.
pub fn table(words: &[&str]) -> Result<String> {
    let (kind, prefixes) = words.split_first().unwrap_or((&"", &[]));
    let tuned: fn(&Row) -> bool = |row| row.variant == "tuned";
    let (file, shown, columns): (_, fn(&Row) -> bool, &[Column]) = match *kind {
        "setup" => {
            return Ok(
                results::read("h100")?.map_or(NOT_MEASURED.into(), |results| setup(&results))
            );
        }
        sweep if plot::SWEEPS.contains(&sweep) => return Ok(sizes(sweep, &plot::rows(sweep)?)),
        "simulator" => {
            return Ok(results::read("simulator")?.map_or(NOT_MEASURED.into(), simulator));
        }
        "summary" => ("h100", tuned, &[WORKLOAD, TIME, PEER, PEER_TIME, RATIO]),
        "tuned" => (
            "h100",
            tuned,
            &[
                ID, WORKLOAD, TIME, FLOOR, SCRATCH, PEER, PEER_TIME, RATIO, TARGETS,
            ],
        ),
        "ladder" => (
            "h100",
            |_| true,
            &[ID, VARIANT, TIME, FLOOR, PEER_TIME, RATIO],
        ),
        "tiles" => ("h100-tiles", |_| true, &[ID, VARIANT, TIME, FLOOR]),
        _ => {
            bail!(
                "no table is called `{kind}`: there are setup, summary, tuned, ladder, tiles, sizes, kmeans-sizes and simulator"
            )
        }
    };
    let rows = results::rows(file)?;
    let asked_for = |row: &Row| {
        prefixes.is_empty() || prefixes.iter().any(|prefix| has_prefix(&row.id, prefix))
    };
    let rows: Vec<_> = rows
        .iter()
        .filter(|row| shown(row) && asked_for(row))
        .collect();
    Ok(if rows.is_empty() {
        NOT_MEASURED.into()
    } else {
        render(columns, &rows)
    })
}

const NOT_MEASURED: &str = "Not measured.\n";

/// Compares whole words, so that `segsort-2` does not pick `segsort-256`.
fn has_prefix(id: &str, prefix: &str) -> bool {
    id.strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

fn setup(results: &Results) -> String {
    let Results {
        card,
        driver,
        copy_gb_per_s,
        ..
    } = results;
    let peers = results
        .peers
        .iter()
        .map(|(name, versions)| format!(", {name} {}", versions.join(" and ")));
    let peers: String = peers.collect();
    format!(
        "{card}, driver {driver}{peers}. A device copy reads and writes {copy_gb_per_s:.0} GB/s.\n"
    )
}

/// The plot, and the size at which each family does worst.
fn sizes(sweep: &str, rows: &[Row]) -> String {
    if rows.is_empty() {
        return NOT_MEASURED.into();
    }
    let worst = |family: &[Row], ratio: fn(&Row) -> Option<f64>| {
        let ratios = family
            .iter()
            .filter_map(|row| Some((ratio(row)?, family_and_size(row))));
        let worst = ratios.min_by(|a, b| a.0.total_cmp(&b.0));
        worst.map_or(String::new(), |(ratio, (_, variable, size))| {
            format!("{}x at {variable} = {size}", figure(ratio))
        })
    };
    let mut table = format!(
        "![Time by size, beside the peer's]({sweep}.svg)\n\n\
         | Workload | Sizes | Least speed-up | By the wall clock |\n| --- | ---: | --- | --- |\n"
    );
    for family in families(rows) {
        let name = family_and_size(&family[0]).0;
        let by_events = worst(family, Row::ratio);
        let by_wall_clock = worst(family, |row| Some(row.peer_wall_ms? / row.wall_ms?));
        table += &format!(
            "| `{name}` | {} | {by_events} | {by_wall_clock} |\n",
            family.len()
        );
    }
    table
}

fn simulator(SimulatorSpeed { processor, rows }: SimulatorSpeed) -> String {
    let mut table = format!(
        "| On one core of {processor} | Measured | Against | Ratio | Required / goal |\n| --- | ---: | --- | ---: | ---: |\n"
    );
    for results::Measure {
        what,
        measured,
        against,
        ratio,
        required,
        goal,
    } in rows
    {
        let targets = required.map_or(String::new(), |most| targets(most, goal, ratio > most));
        table += &format!(
            "| {what} | {measured} | {against} | {}x | {targets} |\n",
            figure(ratio)
        );
    }
    table
}

fn targets(required: f64, goal: Option<f64>, missed: bool) -> String {
    let goal = goal.map_or("-".into(), |goal| goal.to_string());
    format!(
        "{required} / {goal}{}",
        if missed { " (missed)" } else { "" }
    )
}

fn render(columns: &[Column], rows: &[&Row]) -> String {
    let line = |cell: &dyn Fn(&Column) -> String| {
        let cells: Vec<_> = columns
            .iter()
            .map(|column| cell(column).replace('|', "\\|"))
            .collect();
        format!("| {} |\n", cells.join(" | "))
    };
    let mut table = line(&|(heading, ..)| heading.to_string());
    table += &line(&|&(_, numeric, _)| if numeric { "---:" } else { "---" }.into());
    table.extend(rows.iter().map(|row| line(&|(.., cell)| cell(row))));
    table
}

/// Three significant digits, or more before the point.
fn figure(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missed_target_and_a_wrong_result_are_shown_as_such() -> Result<()> {
        let row = |ms: f64, verified: bool| -> serde_json::Result<Row> {
            serde_json::from_value(serde_json::json!({
                "id": "a", "workload": "a", "variant": "tuned", "ms": ms, "floor_ms": 0.0, "scratch_bytes": 0,
                "peer_ms": 1.0, "required": 1.4, "goal": 2.0, "verified": verified,
            }))
        };
        let table = render(
            &[TIME, RATIO, TARGETS],
            &[&row(0.0125, true)?, &row(0.8, true)?, &row(0.1, false)?],
        );
        let rows: Vec<_> = table.lines().skip(2).collect();
        let expected = [
            "| 0.0125 | 80.0x | 1.4 / 2 |",
            "| 0.800 | 1.25x | 1.4 / 2 (missed) |",
            "| wrong result |  | 1.4 / 2 |",
        ];
        assert_eq!(rows, expected);
        Ok(())
    }
}
