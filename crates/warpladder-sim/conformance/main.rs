//! Holds the simulator to a real GPU.
//!
//! ```text
//! cargo run --example conformance -- export JOB     writes the kernels that h100.txt lacks, and their operands
//! conformance/record.sh JOB OUT                     on the GPU; then gunzip OUT/answers.gz
//! cargo run --example conformance -- import OUT     compares every answer, and adds them to h100.txt
//! ```
//!
//! `h100.txt` keeps a digest of each exact form's answers, a sample of each approximate form's, and
//! each pattern's count. The test below checks the simulator against it, and names the forms that
//! it lacks. To record something again, delete its line.

mod cooperative;
mod forms;
mod fragments;
mod operands;
mod patterns;
mod phases;
mod warpgroups;

use std::collections::HashMap;
use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use warpladder_sim::{Checks, Config, Gpu, Launch, Module, Profile};

use self::forms::{Agreement, Form};
use self::operands::{CASES, OPERANDS};
use self::patterns::Pattern;

const HEADER: &str = ".version 8.0\n.target sm_90a\n.address_size 64\n";
/// One case in this many of an approximate form is kept.
const SAMPLE_STEP: usize = 31;

/// One thread's four words.
type Answer = u128;
type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [command, job] if command == "export" => export(Path::new(job)),
        [command, recording] if command == "import" => import(Path::new(recording)),
        _ => Err("usage: conformance export JOB | import OUT".into()),
    }
}

/// The cards that were recorded on, and what is kept of each form and pattern.
fn recorded() -> (&'static str, HashMap<&'static str, &'static str>) {
    let (cards, rows) = include_str!("h100.txt")
        .split_once('\n')
        .unwrap_or_default();
    (
        cards,
        rows.lines().filter_map(|row| row.split_once(' ')).collect(),
    )
}

fn unrecorded() -> (Vec<Form>, Vec<Pattern>) {
    let (mut forms, mut patterns, (_, kept)) = (forms::all(), patterns::all(), recorded());
    forms.retain(|form| !kept.contains_key(&*form.name));
    patterns.retain(|pattern| !kept.contains_key(&*pattern.name));
    (forms, patterns)
}

fn export(job: &Path) -> Outcome {
    let (forms, patterns) = unrecorded();
    fs::create_dir_all(job)?;
    let write = |part: &str, kernels: Vec<(String, String, Vec<&str>)>| -> Outcome {
        let (mut ptx, mut list) = (HEADER.to_owned(), String::new());
        for (name, kernel, kinds) in kernels {
            let file = format!("operands-{}", kinds.join("-"));
            fs::write(job.join(&file), operands::buffer(&kinds))?;
            ptx += &kernel.replace(".entry", ".visible .entry");
            writeln!(list, "{name} {file}")?;
        }
        fs::write(job.join(format!("{part}.ptx")), ptx)?;
        Ok(fs::write(job.join(format!("{part}.txt")), list)?)
    };
    let names = |stem: &'static str| (0..).map(move |index| format!("{stem}{index}"));
    write(
        "forms",
        forms
            .into_iter()
            .zip(names("form"))
            .map(|(form, name)| (name.clone(), form.kernel(&name), form.operands))
            .collect(),
    )?;
    write(
        "patterns",
        patterns
            .iter()
            .zip(names("pattern"))
            .map(|(pattern, name)| (name.clone(), pattern.kernel(&name), Vec::new()))
            .collect(),
    )
}

fn import(recording: &Path) -> Outcome {
    let card = fs::read_to_string(recording.join("card.txt"))?;
    let mut kept = include_str!("h100.txt").to_owned();
    if !recorded().0.contains(card.trim()) {
        kept.insert_str(recorded().0.len(), &format!("; {}", card.trim()));
    }
    let (bytes, (forms, patterns)) = (fs::read(recording.join("answers"))?, unrecorded());
    if bytes.len() != forms.len() * CASES * size_of::<Answer>() {
        return Err("the recording is of other forms: export and record them again".into());
    }
    let mut failures = 0;
    for (form, hardware) in forms.iter().zip(answers(&bytes).chunks(CASES)) {
        let (simulated, input) = (simulate_form(form)?, operands::buffer(&form.operands));
        let wrong: Vec<usize> = (0..CASES)
            .filter(|&case| !agree(form.agreement, simulated[case], hardware[case]))
            .collect();
        for &case in wrong.iter().take(3) {
            let operands = input.as_chunks().0[case * OPERANDS..][..form.operands.len()]
                .iter()
                .map(|&bytes| u64::from_le_bytes(bytes));
            let operands: Vec<u64> = operands.collect();
            println!(
                "{} ({} wrong) on {operands:x?}: {:x}, not {:x}",
                form.name,
                wrong.len(),
                simulated[case],
                hardware[case]
            );
        }
        failures += usize::from(!wrong.is_empty());
        writeln!(kept, "{} {}", form.name, summary(form, hardware))?;
    }

    let counts = fs::read_to_string(recording.join("counts.csv")).unwrap_or_default();
    for (index, pattern) in patterns.iter().enumerate() {
        let metric = format!(
            "{}_op_{}.sum",
            if pattern.is_shared {
                "shared"
            } else {
                "global"
            },
            if pattern.is_store { "st" } else { "ld" }
        );
        let row = counts
            .lines()
            .find(|row| row.contains(&format!("\"pattern{index}\"")) && row.contains(&metric));
        let count: u64 = row
            .and_then(|row| row.rsplit('"').nth(1))
            .ok_or("ncu has no count for a pattern")?
            .parse()?;
        let simulated = simulate_pattern(pattern)?;
        if simulated != count {
            println!("{}: {simulated}, not {count}", pattern.name);
            failures += 1;
        }
        writeln!(kept, "{} {count}", pattern.name)?;
    }
    fs::write(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("conformance/h100.txt"),
        kept,
    )?;
    println!(
        "{} forms on {CASES} cases each and {} patterns: {failures} differ",
        forms.len(),
        patterns.len()
    );
    if failures == 0 {
        Ok(())
    } else {
        Err("the simulator differs from the hardware".into())
    }
}

fn answers(bytes: &[u8]) -> Vec<Answer> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&answer| Answer::from_le_bytes(answer))
        .collect()
}

fn simulate(
    kernel: &str,
    threads: usize,
    input: &[u8],
    checks: Checks,
) -> Outcome<(Vec<Answer>, Profile)> {
    let mut gpu = Gpu::new(Config::default().checks(checks));
    let mut bytes = vec![0; CASES * size_of::<Answer>()];
    let (from, to) = (gpu.alloc(input.len())?, gpu.alloc(bytes.len())?);
    gpu.write(from, input)?;
    let module = Module::parse(&[HEADER, kernel].concat())?;
    let launch = Launch::new([1, 1, 1], [threads as u32, 1, 1]);
    let profile = gpu.launch(
        &module,
        "test",
        launch,
        &[&from.to_le_bytes(), &to.to_le_bytes()],
    )?;
    gpu.read(to, &mut bytes)?;
    Ok((answers(&bytes), profile))
}

fn simulate_form(form: &Form) -> Outcome<Vec<Answer>> {
    let run = simulate(
        &form.kernel("test"),
        CASES,
        &operands::buffer(&form.operands),
        Checks::ALL,
    );
    Ok(run.map_err(|error| format!("{}: {error}", form.name))?.0)
}

fn simulate_pattern(pattern: &Pattern) -> Outcome<u64> {
    let totals = simulate(
        &pattern.kernel("test"),
        32,
        &operands::buffer(&[]),
        Checks::NONE,
    )?
    .1
    .totals;
    Ok(if pattern.is_shared {
        totals.bank_conflicts
    } else {
        totals.sectors_moved
    })
}

fn canonical(agreement: Agreement, answer: Answer) -> Answer {
    match agreement {
        Agreement::Doubles if f64::from_bits(answer as u64).is_nan() => Answer::MAX,
        Agreement::LowHalf => answer & 0xffff,
        _ => answer,
    }
}

fn agree(agreement: Agreement, simulated: Answer, hardware: Answer) -> bool {
    let Agreement::Within {
        wide,
        absolute,
        relative,
    } = agreement
    else {
        return canonical(agreement, simulated) == canonical(agreement, hardware);
    };
    let value = |bits: Answer| {
        if wide {
            f64::from_bits(bits as u64)
        } else {
            f32::from_bits(bits as u32).into()
        }
    };
    (0..128).step_by(if wide { 64 } else { 32 }).all(|shift| {
        let (ours, theirs) = (value(simulated >> shift), value(hardware >> shift));
        let is_close =
            theirs.is_finite() && (ours - theirs).abs() <= absolute + relative * theirs.abs();
        is_close || ours == theirs || (ours.is_nan() && theirs.is_nan())
    })
}

/// What `h100.txt` keeps of a form's answers.
fn summary(form: &Form, answers: &[Answer]) -> String {
    if matches!(form.agreement, Agreement::Within { .. }) {
        return answers
            .iter()
            .step_by(SAMPLE_STEP)
            .map(|answer| format!("{answer:x}"))
            .collect::<Vec<_>>()
            .join(" ");
    }
    let bytes = answers
        .iter()
        .flat_map(|&answer| canonical(form.agreement, answer).to_le_bytes());
    let fnv = bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{fnv:016x}")
}

#[test]
fn the_simulator_gives_the_recorded_answers() -> Outcome {
    let ((_, mut recorded), mut missing) = (recorded(), Vec::new());
    for form in forms::all() {
        let (name, simulated) = (&form.name, simulate_form(&form)?);
        let Some(kept) = recorded.remove(&**name) else {
            missing.push(form.name);
            continue;
        };
        if matches!(form.agreement, Agreement::Within { .. }) {
            for (&ours, theirs) in simulated.iter().step_by(SAMPLE_STEP).zip(kept.split(' ')) {
                assert!(
                    agree(form.agreement, ours, Answer::from_str_radix(theirs, 16)?),
                    "{name}: {ours:x}, not {theirs}"
                );
            }
        } else {
            assert_eq!(summary(&form, &simulated), kept, "{name}");
        }
    }
    for pattern in patterns::all() {
        let count = simulate_pattern(&pattern)?.to_string();
        assert_eq!(
            Some(&*count),
            recorded.remove(&*pattern.name),
            "{}",
            pattern.name
        );
    }
    assert!(
        recorded.is_empty(),
        "no form is called {:?}",
        recorded.keys()
    );
    if let Some(example) = missing.first() {
        let notice = format!(
            "SKIPPED: {} forms, such as {example}, ran but are not held to a GPU: record them\n",
            missing.len()
        );
        // Straight to the stream, since the harness hides what passing tests print.
        std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes())?;
    }
    Ok(())
}
