//! The benchmark with no GPU: small inputs on the simulator, which counts but does not time.

use anyhow::{Context, Result, ensure};
use warpladder::Device;
use warpladder::sim::{Checks, Config, Counters};

use crate::selection::Suite;
use crate::table::{Table, bytes_text};
use crate::workload::{Problem, Rung, count_text};

pub fn run(suite: &Suite) -> Result<()> {
    let device = Device::simulator_with(Config::default().checks(Checks::NONE).count(true));
    let mut table = Table::default();
    let mut failures = 0;
    for (index, workload) in suite.workloads.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, suite.workloads.len(), workload.id);
        let items = workload.simulated_items;
        let mut problem = workload
            .prepare(&device, items)
            .with_context(|| workload.id.clone())?;
        for rung in &workload.rungs {
            table
                .row()
                .text("Workload", &workload.id)
                .text("Variant", &rung.name)
                .number("Items", count_text(items));
            if let Err(error) = count(&device, &mut *problem, rung, &mut table) {
                eprintln!("{} {}: {error:#}", workload.id, rung.name);
                table.text("Note", "FAILED");
                failures += 1;
            }
        }
    }
    println!(
        "Simulated counts on small inputs, not times. Results are verified. Times need a GPU.\n"
    );
    println!("{}\n", table.render());
    println!(
        "Instructions are counted per warp. Sectors are the 32-byte pieces of global memory moved."
    );
    ensure!(failures == 0, "{failures} variants failed");
    Ok(())
}

/// Runs and verifies one rung, and adds its counts to the table's last row.
fn count(device: &Device, problem: &mut dyn Problem, rung: &Rung, table: &mut Table) -> Result<()> {
    rung.take_over(device)?;
    problem.reset(device)?;
    device.take_profiles();
    problem.run(device, rung)?;
    device.synchronize()?;
    let profiles = device.take_profiles();
    problem.verify()?;

    let totals: Counters = profiles.iter().map(|profile| profile.totals).sum();
    let lanes = 100.0 * totals.active_lanes as f64 / (32 * totals.warp_instructions.max(1)) as f64;
    (table.number("Launches", profiles.len()))
        .number("Instructions", totals.warp_instructions)
        .number("Active lanes", format!("{lanes:.0}%"))
        .number("Sectors", totals.sectors_moved)
        .number("Bank conflicts", totals.bank_conflicts)
        .number("Barriers", totals.barriers)
        .number("Atomics", totals.atomics)
        .number("Scratch", bytes_text(device.scratch_bytes()));
    Ok(())
}
