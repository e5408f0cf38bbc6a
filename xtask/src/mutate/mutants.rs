//! Finds what orders memory in the PTX, and takes it out.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};

const OPERATORS: [&str; 7] = [
    "sum", "widesum", "product", "min", "max", "absmin", "absmax",
];

/// How the names of types start, before their bits: `u32`, `bf16`, `k64` and so on.
const TYPES: [&str; 8] = ["u", "i", "f", "bf", "k", "v", "w", "c"];

/// What a mutant loses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    Barrier,
    WarpSync,
    Fence,
    Acquire,
    Release,
}

impl Loss {
    pub const ALL: [Self; 5] = [
        Self::Barrier,
        Self::WarpSync,
        Self::Fence,
        Self::Acquire,
        Self::Release,
    ];

    /// The line without this, or `None` if it has none to lose.
    pub fn apply(self, line: &str) -> Option<String> {
        let start = match line.starts_with('@') {
            true => line.find(' ')? + 1,
            false => 0,
        };
        let (guard, instruction) = line.split_at(start);
        let is = |opcode| instruction.starts_with(opcode);
        let weaken = |from, to| line.contains(from).then(|| line.replace(from, to));
        match self {
            Self::Barrier if is("bar.sync") || is("barrier.sync") => Some(String::new()),
            // A vote cannot outlive its barrier, so each thread gets its own answer back.
            Self::Barrier if is("bar.red.or.pred") || is("bar.red.and.pred") => {
                let (result, _) = instruction.split_once(' ')?.1.split_once(',')?;
                let (_, own) = instruction.rsplit_once(',')?;
                Some(format!("{guard}mov.pred {result},{own}"))
            }
            Self::WarpSync if is("bar.warp.sync") => Some(String::new()),
            Self::Fence if is("fence.") || is("membar.") => Some(String::new()),
            _ if is("fence.") => None,
            // An `mbarrier` acquires and releases unless it says otherwise.
            Self::Acquire if line.contains("mbarrier.") => {
                weaken("try_wait.parity.", "try_wait.parity.relaxed.cta.")
            }
            Self::Release if is("mbarrier.arrive.") => weaken(".shared.", ".relaxed.cta.shared."),
            Self::Acquire => weaken(".acq_rel.", ".release.").or(weaken(".acquire.", ".relaxed.")),
            Self::Release => weaken(".acq_rel.", ".acquire.").or(weaken(".release.", ".relaxed.")),
            _ => None,
        }
    }
}

/// A place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame<'a> {
    pub file: &'a str,
    pub line: usize,
    column: usize,
}

/// One loss at one place in the source, whatever the instance and however often it was unrolled.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mutant<'a> {
    /// The kernel's name without its operator and types.
    pub kernel: String,
    /// The calls that lead to it, outermost first.
    pub calls: Vec<Frame<'a>>,
    pub loss: Loss,
}

/// For each instance that holds a mutant's place, the lines of the PTX to change, from 0.
pub type Instances<'a> = BTreeMap<&'a str, BTreeSet<usize>>;

type Mutants<'a> = BTreeMap<Mutant<'a>, Instances<'a>>;

pub fn find<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<Mutants<'a>> {
    let mut mutants = Mutants::new();
    for ptx in texts {
        find_in(ptx, &mut mutants)?;
    }
    Ok(mutants)
}

fn find_in<'a>(ptx: &'a str, mutants: &mut Mutants<'a>) -> Result<()> {
    let sites = Sites::of(ptx);
    let (mut instance, mut site) = ("", "0");
    for (number, line) in ptx.lines().enumerate() {
        if let Some(entry) = line.strip_prefix(".visible .entry ") {
            (instance, site) = (entry.split('(').next().unwrap_or(entry), "0");
        } else if let Some(next) = line
            .strip_prefix("//")
            .filter(|it| it.parse::<u32>().is_ok())
        {
            site = next;
        }
        let losses = Loss::ALL
            .into_iter()
            .filter(|loss| loss.apply(line).is_some());
        let mut losses = losses.peekable();
        // `wgmma.fence` orders registers.
        let orders_memory = (["bar.", "barrier.", "fence."].iter()).any(|it| line.contains(it))
            && !["mbarrier.init.", "wgmma.fence."]
                .iter()
                .any(|it| line.starts_with(it));
        anyhow::ensure!(
            !orders_memory || losses.peek().is_some() || line.starts_with("//"),
            "no mutation is known for `{line}`"
        );
        for loss in losses {
            let calls = sites.calls(site);
            let mutant = Mutant {
                kernel: kernel_of(instance),
                calls: calls.with_context(|| format!("site {site} is not in the PTX's table"))?,
                loss,
            };
            let instances = mutants.entry(mutant).or_default();
            instances.entry(instance).or_default().insert(number);
        }
    }
    Ok(())
}

/// `ptx` with `loss` applied to `lines`. Every line keeps its number.
pub fn mutate(ptx: &str, lines: &BTreeSet<usize>, loss: Loss) -> String {
    let mut mutant = String::with_capacity(ptx.len());
    for (number, line) in ptx.lines().enumerate() {
        let changed = lines.contains(&number).then(|| loss.apply(line)).flatten();
        mutant.extend([changed.as_deref().unwrap_or(line), "\n"]);
    }
    mutant
}

fn kernel_of(instance: &str) -> String {
    let names_instance = |word: &&str| {
        let stem = word.trim_end_matches(|last: char| last.is_ascii_digit());
        OPERATORS.contains(word) || (stem != *word && TYPES.contains(&stem))
    };
    let words = instance.split('_').take_while(|word| !names_instance(word));
    words.collect::<Vec<_>>().join("_")
}

/// The tables of source positions at the end of the PTX.
struct Sites<'a> {
    files: BTreeMap<&'a str, &'a str>,
    sites: BTreeMap<&'a str, &'a str>,
}

impl<'a> Sites<'a> {
    fn of(ptx: &'a str) -> Self {
        let table = |prefix| {
            let rows = ptx.lines().filter_map(|line| line.strip_prefix(prefix));
            rows.filter_map(|row: &str| row.split_once(' ')).collect()
        };
        Self {
            files: table("//@file "),
            sites: table("//@site "),
        }
    }

    fn calls(&self, site: &str) -> Option<Vec<Frame<'a>>> {
        if site == "0" {
            return Some(Vec::new());
        }
        let row = self.sites.get(site)?;
        let (place, caller) = row.split_once(' ').unwrap_or((row, "0"));
        let mut fields = place.split(':');
        let frame = Frame {
            file: self.files.get(fields.next()?)?,
            line: fields.next()?.parse().ok()?,
            column: fields.next()?.parse().ok()?,
        };
        let mut calls = self.calls(caller)?;
        // Every kernel is entered through the same function.
        if !frame.file.ends_with("/kernel.rs") {
            calls.push(frame);
        }
        Some(calls)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unrolled_copies_and_instances_are_one_mutant() -> Result<()> {
        let ptx = ".visible .entry fold_sum_u32(\n//2\nbar.sync 0;\nbar.sync 0;\n//3\nbar.sync 0;\n\
                   .visible .entry fold_max_f64(\n//2\nbar.sync 0;\n\
                   //@file 1 a.rs\n//@site 1 1:5:1\n//@site 2 1:9:1 1\n//@site 3 1:9:1\n";
        let ptx = &ptx.to_owned();
        let mutants = find([ptx])?;
        assert_eq!(mutants.len(), 2);
        let (first, instances) = mutants.first_key_value().unwrap();
        assert_eq!((first.kernel.as_str(), first.calls.len()), ("fold", 2));
        assert_eq!(instances.len(), 2);
        let mutant = mutate(ptx, &instances["fold_sum_u32"], first.loss);
        assert_eq!(mutant, ptx.replacen("bar.sync 0;", "", 2));
        Ok(())
    }

    #[test]
    fn each_loss_takes_only_its_own() {
        let mutants = |line| Vec::from_iter(Loss::ALL.iter().filter_map(|loss| loss.apply(line)));
        assert_eq!(
            mutants("atom.acq_rel.gpu.inc;"),
            ["atom.release.gpu.inc;", "atom.acquire.gpu.inc;"]
        );
        assert_eq!(mutants("ld.acquire.gpu.u32;"), ["ld.relaxed.gpu.u32;"]);
        assert_eq!(mutants("fence.acq_rel.gpu;"), [""]);
        assert_eq!(mutants("@%p1 bar.warp.sync -1;"), [""]);
        assert_eq!(
            mutants("bar.red.or.pred %p2, 0, %p1;"),
            ["mov.pred %p2, %p1;"]
        );
        assert_eq!(
            mutants("mbarrier.arrive.shared.b64 _,[r1];"),
            ["mbarrier.arrive.relaxed.cta.shared.b64 _,[r1];"]
        );
        assert_eq!(
            mutants("mbarrier.try_wait.parity.shared.b64"),
            ["mbarrier.try_wait.parity.relaxed.cta.shared.b64"]
        );
        assert!(mutants("ld.relaxed.gpu.u32;").is_empty());
        assert!(find([&"bar.arrive 1, 64;".to_owned()]).is_err());
    }
}
