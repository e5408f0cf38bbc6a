//! Builds a learner's file to PTX, inside a small crate that is written for the purpose.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use warpladder_build::{Error, PtxBuilder};

use crate::case::Value;
use crate::draw::Draw;
use crate::exercise::{Exercise, root};
use crate::launch::{MOST_ARGUMENTS, WORDS};

/// The learner's file, as the PTX and the compiler's messages name it.
pub const KERNEL: &str = "learners_kernel.rs";

/// The PTX of `source`, or what the compiler has against it. Broken tools are the outer error.
pub fn compile(exercise: &Exercise, source: &[u8]) -> Result<Result<String, String>> {
    let folder = root().join("target/exercises/crate");
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    // Another marker, perhaps one that is watching, may want the crate too.
    let lock = File::create(folder.join("in-use"))?;
    lock.lock()?;

    write(&folder.join("Cargo.toml"), MANIFEST.as_bytes())?;
    write(&folder.join("entry.rs"), entry(exercise)?.as_bytes())?;
    write(&folder.join(KERNEL), source)?;
    // The workspace's versions are already downloaded.
    write(
        &folder.join("Cargo.lock"),
        &fs::read(root().join("Cargo.lock"))?,
    )?;

    match PtxBuilder::new(folder)
        .target_dir(root().join("target"))
        .build()
    {
        Ok(ptx) => Ok(Ok(ptx)),
        Err(Error::Rejected { output, .. }) if output.contains("could not compile `exercise`") => {
            // What comes before the first error is a warning about our own flags.
            let errors = output.lines().skip_while(|line| !line.starts_with("error"));
            Ok(Err(errors.collect::<Vec<_>>().join("\n")))
        }
        Err(error @ Error::Unresolved(_)) => Ok(Err(error.to_string())),
        Err(error) => Err(error.into()),
    }
}

const MANIFEST: &str = r#"[package]
name = "exercise"
edition = "2024"

[lib]
path = "entry.rs"

[dependencies]
warpladder-device.path = "../../../crates/warpladder-device"

[workspace]
"#;

/// An entry point that unpacks the words of [`launch`](crate::launch) and calls the learner.
fn entry(exercise: &Exercise) -> Result<String> {
    let case = (exercise.check.case)(&mut Draw::new(1, true), 1);
    ensure!(
        case.arguments.len() <= MOST_ARGUMENTS,
        "{} has more than {MOST_ARGUMENTS} arguments",
        exercise.folder
    );
    let (mut lets, mut names) = (String::new(), Vec::new());
    for (index, argument) in case.arguments.iter().enumerate() {
        let (name, rust_type, word) = (argument.name, &argument.rust_type, 2 * index);
        let value = match argument.value {
            Value::Number(_) => format!("self.0[{word}] as u32"),
            Value::Array(_) => format!("<{rust_type}>::new(self.0[{word}], self.0[{word} + 1])"),
        };
        lets += &format!("        let {name} = {value};\n");
        names.push(name);
    }
    let (threads, names) = (exercise.check.threads, names.join(", "));
    Ok(format!(
        r#"#![no_std]
#![allow(unused)]
use warpladder_device::{{Global, GlobalMut, Kernel, entry}};

#[path = "{KERNEL}"]
mod answer;

const _: () = assert!(answer::THREADS == {threads}, "this exercise has blocks of {threads} threads");

#[repr(C)]
#[derive(Clone, Copy)]
struct Parameters([u64; {WORDS}]);

impl Kernel for Parameters {{
    const THREADS: u32 = {threads};

    fn run(self) {{
{lets}        answer::kernel({names});
    }}
}}

entry!("kernel", Parameters);
"#
    ))
}

/// Writes a file, unless it already holds `bytes`: cargo goes by the time of the last change.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(path, bytes))
        .with_context(|| format!("cannot write {}", path.display()))
}
