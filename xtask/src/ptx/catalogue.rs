//! The library's kernels. `kernels/src/catalogue/choice.rs` is the compiler's side of this.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use warpladder_build::PtxBuilder;

use super::assembly::OLDEST;
use crate::shipped::{self, Kernels};

/// Room for the rest of a checkout of 11 MB.
const MOST_SHIPPED_BYTES: u64 = 6_000_000;

pub fn builder(target_directory: &Path) -> PtxBuilder {
    let builder = PtxBuilder::new(crate::root().join("kernels"));
    builder.feature("catalogue").target_dir(target_directory)
}

/// Builds and stores the primitives of the kernels that `names` choose, and returns those kernels.
/// With `only_checks` it fails where that would change a file.
pub fn update(builder: &PtxBuilder, names: &[String], only_checks: bool) -> Result<Kernels> {
    let (listed, mut built) = build(builder, names)?;
    ensure!(
        built.keys().any(|kernel| chooses(names, kernel)),
        "no kernel's name starts with any of {names:?}; the primitives are {:?}",
        BTreeSet::from_iter(listed.iter().map(|name| shipped::primitive(name)))
    );
    let mut unlisted = shipped::names()?;
    unlisted.retain(|name| !listed.contains(name));

    if only_checks {
        let changed = built
            .iter()
            .filter(|(name, ptx)| !shipped::holds(name, ptx));
        let stale = Vec::from_iter(changed.map(|(name, _)| name).chain(&unlisted));
        ensure!(
            stale.is_empty(),
            "the PTX of {stale:?} is stale. Run `cargo xtask ptx` and commit the result"
        );
        let files = listed.iter().flat_map(|it| shipped::path(it).metadata());
        let bytes: u64 = files.map(|file| file.len()).sum();
        ensure!(
            bytes <= MOST_SHIPPED_BYTES,
            "the PTX takes {bytes} bytes, over the limit of {MOST_SHIPPED_BYTES}"
        );
    } else {
        let mut changed = 0;
        for (name, ptx) in &built {
            changed += usize::from(shipped::store(name, ptx)?);
        }
        for name in &unlisted {
            std::fs::remove_file(shipped::path(name))?;
        }
        let (built, removed) = (built.len(), unlisted.len());
        eprintln!("ptx: {built} kernels built, {changed} changed, {removed} removed");
    }
    built.retain(|kernel, _| chooses(names, kernel));
    Ok(built)
}

/// Whether any of `names` chooses a kernel. None at all choose every kernel.
fn chooses(names: &[String], kernel: &str) -> bool {
    fn starts_like(text: &str, pattern: &str) -> bool {
        let Some((start, rest)) = pattern.split_once('*') else {
            return text.starts_with(pattern);
        };
        let fits = |text: &str| (0..=text.len()).any(|skip| starts_like(&text[skip..], rest));
        text.strip_prefix(start).is_some_and(fits)
    }
    names.is_empty()
        || names
            .iter()
            .any(|name| starts_like(&format!("{kernel}$"), name))
}

/// The name of every kernel in the catalogue, and the PTX of each primitive that `names` touch.
///
/// LLVM optimises a function by what all its callers pass. So a kernel's PTX repeats only if it is
/// always compiled with the same others, which are those of its primitive.
fn build(builder: &PtxBuilder, names: &[String]) -> Result<(BTreeSet<String>, Kernels)> {
    let compile = |primitive: &str, sm: u32| {
        eprintln!("ptx: {primitive} for sm_{sm}");
        // Only `wgmma` is worth a build of its own past sm_80.
        let builder = match sm {
            90 => builder.clone().for_hopper(),
            _ => builder.clone().architecture(sm),
        };
        let builder = builder.env("WARPLADDER_KERNELS", format!("{primitive}_"));
        // With its lines in the PTX, a new family would change every kernel beneath it.
        (builder.env("WARPLADDER_KERNELS_SM", sm.to_string())).build_each("/catalogue/")
    };

    // Any run lists the catalogue, so the first is one that is likely to be needed.
    let first = names
        .first()
        .map_or("grid", |name| shipped::primitive(name));
    let mut kernels = compile(first, OLDEST)?;
    let listed = BTreeSet::from_iter(kernels.iter().map(|(name, _)| name.clone()));
    let chosen = listed.iter().filter(|kernel| chooses(names, kernel));
    let runs = chosen.map(|kernel| (shipped::primitive(kernel), architecture(kernel)));
    for (primitive, sm) in BTreeSet::from_iter(runs) {
        if (primitive, sm) != (first, OLDEST) {
            kernels.extend(compile(primitive, sm)?);
        }
    }
    // An entry point that was left empty has no launch bounds.
    kernels.retain(|(_, ptx)| ptx.contains(".maxntid"));
    Ok((listed, kernels.into_iter().collect()))
}

fn architecture(kernel: &str) -> u32 {
    let mut numbers = kernel
        .split('_')
        .filter_map(|word| word.strip_prefix("sm")?.get(..2)?.parse().ok());
    numbers.next().unwrap_or(OLDEST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_a_start_unless_it_is_ended() {
        let fits = |name: &str| chooses(&["scan".into(), name.into()], "sort_pass_k32");
        assert_eq!(["*", "sort", "sort*_k32$", "*pass"].map(fits), [true; 4]);
        assert_eq!(
            ["sort$", "pass", "*k64", "sort_pass_k32_v32"].map(fits),
            [false; 4]
        );
    }

    #[test]
    fn a_name_tells_its_architecture() {
        assert_eq!(
            ["screen_sm80_f32", "screen_sm90a", "sort_small_k32"].map(architecture),
            [80, 90, 75]
        );
    }
}
