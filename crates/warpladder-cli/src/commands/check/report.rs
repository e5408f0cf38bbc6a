//! What `check` prints.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Style};
use warpladder_sim::{Counters, Finding, Profile};

use super::run::Difference;
use crate::message::counted;

pub struct Report<'a> {
    pub kernel: &'a str,
    pub schedules: u64,
    pub fault: Option<warpladder_sim::Report>,
    pub differences: Vec<Difference>,
    pub profile: Option<Profile>,
}

impl Report<'_> {
    pub fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<'a> {
            kernel: &'a str,
            schedules: u64,
            seed: Option<u64>,
            findings: &'a [Finding],
            differences: &'a [Difference],
            profile: Option<&'a Profile>,
        }
        Json {
            kernel: self.kernel,
            schedules: self.schedules,
            seed: self.fault.as_ref().map(|fault| fault.seed),
            findings: self.fault.as_ref().map_or(&[], |fault| &fault.findings),
            differences: &self.differences,
            profile: self.profile.as_ref(),
        }
    }

    /// Quotes the source where it is found: as the PTX names it, or beside the PTX.
    pub fn write(&self, out: &mut dyn Write, ptx: &Path) -> io::Result<()> {
        let source = |file: &str| {
            let beside = ptx.with_file_name(Path::new(file).file_name()?);
            fs::read_to_string(
                [Path::new(file), &beside]
                    .into_iter()
                    .find(|path| path.is_file())?,
            )
            .ok()
        };
        match &self.fault {
            Some(fault) => writeln!(out, "{}", fault.render(source))?,
            None => writeln!(
                out,
                "no fault in kernel `{}` under {}",
                self.kernel,
                counted(self.schedules as usize, "schedule")
            )?,
        }
        for Difference {
            argument,
            seeds: [one, other],
            first_item,
            items,
        } in &self.differences
        {
            writeln!(
                out,
                "warning: results differ between schedules: seeds {one} and {other} disagree on {} of argument {argument}, \
                 first on item {first_item}",
                counted(*items, "item")
            )?;
        }
        self.profile
            .as_ref()
            .map_or(Ok(()), |profile| write_profile(out, profile))
    }
}

fn write_profile(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    let row = |name: String, counters: &Counters| {
        let lanes = counters.active_lanes as f64 / counters.warp_instructions.max(1) as f64;
        let counts = [
            counters.sectors_moved,
            counters.sectors_needed,
            counters.bank_conflicts,
            counters.atomics,
            counters.barriers,
        ];
        let start = [
            name,
            counters.warp_instructions.to_string(),
            format!("{lanes:.1}"),
        ];
        start
            .into_iter()
            .chain(counts.map(|count| count.to_string()))
    };
    let mut table = tabled::builder::Builder::new();
    table.push_record([
        "line",
        "warp\ninstructions",
        "active\nlanes",
        "sectors\nmoved",
        "sectors\nneeded",
        "bank\nconflicts",
        "atomics",
        "barriers",
    ]);
    for line in &profile.lines {
        table.push_record(row(line.source.to_string(), &line.counters));
    }
    table.push_record(row("total".into(), &profile.totals));
    let mut table = table.build();
    table
        .with(Style::psql())
        .modify(Columns::new(1..), Alignment::right());
    writeln!(out, "\nCounts from the simulator, not times:\n\n{table}")
}
