//! The `--kernel` option.

use anyhow::{Result, bail, ensure};
use warpladder_sim::Module;

use crate::message::{listed, quoted};

/// The kernel called `wanted`, in the PTX or else in C++. With no name, the only kernel.
pub fn choose<'a>(module: &'a Module, wanted: Option<&str>) -> Result<&'a str> {
    let all: Vec<_> = module.kernels().collect();
    ensure!(
        !all.is_empty(),
        "there is no kernel (`.entry`) in this file"
    );
    let is_exact = all.iter().any(|&kernel| Some(kernel) == wanted);
    let is_wanted = |&kernel: &&str| match wanted {
        None => true,
        Some(wanted) if is_exact => kernel == wanted,
        Some(wanted) => plain_name(kernel) == Some(wanted),
    };
    let found: Vec<_> = all.iter().copied().filter(is_wanted).collect();
    let names = |kernels: &[&str]| listed(kernels.iter().map(|&kernel| kernel.into()));
    match found[..] {
        [kernel] => Ok(kernel),
        [] => bail!(
            "there is no kernel {}; the kernels are {}",
            quoted(wanted.unwrap_or_default()),
            names(&all)
        ),
        _ => bail!("choose a kernel with --kernel: {}", names(&found)),
    }
}

/// A C++ function's own name. Mangling writes each name after its length: `_Z3addPf`, or within
/// namespaces, `_ZN4math3addEPf`. An `L` before it marks a static function.
fn plain_name(mangled: &str) -> Option<&str> {
    let path = mangled.strip_prefix("_Z")?;
    let Some(mut rest) = path.strip_prefix('N') else {
        return first_name(path).map(|(name, _)| name);
    };
    let mut last = None;
    while let Some((name, after)) = first_name(rest) {
        (last, rest) = (Some(name), after);
    }
    last
}

fn first_name(path: &str) -> Option<(&str, &str)> {
    let path = path.strip_prefix('L').unwrap_or(path);
    let (length, rest) = path.split_at(path.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}
