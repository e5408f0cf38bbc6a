//! Source positions, with the chain of calls that each was inlined through.
//!
//! A `.loc` names only the innermost line, which is nearly always an intrinsic's wrapper. So the
//! code refers to numbered sites, `//17`, and two tables at the end of the file define them:
//!
//! ```text
//! //@file 3 kernels/src/reduce/tuned.rs
//! //@site 17 3:19:60 5       file 3, line 19, column 60, inlined into site 5
//! ```
//!
//! Site 0 is unknown. Moving source lines changes only the tables.

use std::collections::HashMap;
use std::fmt::Write;

#[derive(Default)]
pub(crate) struct Sites {
    files: HashMap<String, usize>,
    sites: HashMap<(usize, String, usize), usize>,
    file_table: String,
    site_table: String,
}

impl Sites {
    /// Numbers a chain such as `a.rs:19:60 @[ b.rs:75:22 ]`, without the frames of foreign files.
    pub(crate) fn number(&mut self, chain: &str, is_own_file: &dyn Fn(&str) -> bool) -> usize {
        let mut caller = 0;
        for frame in chain.trim_end_matches([' ', ']']).rsplit("@[") {
            let Some((path, position)) = split_frame(frame.trim()) else {
                continue;
            };
            let path = path.replace('\\', "/");
            // Line 0 marks code that the compiler merged from several lines.
            if !position.starts_with('0') && (self.files.contains_key(&path) || is_own_file(&path))
            {
                let file = self.file(path);
                caller = self.site(file, position, caller);
            }
        }
        caller
    }

    pub(crate) fn tables(&self) -> String {
        format!("{}{}", self.file_table, self.site_table)
    }

    fn file(&mut self, path: String) -> usize {
        let next = self.files.len() + 1;
        *self.files.entry(path).or_insert_with_key(|path| {
            let _ = writeln!(self.file_table, "//@file {next} {path}");
            next
        })
    }

    fn site(&mut self, file: usize, position: &str, caller: usize) -> usize {
        let next = self.sites.len() + 1;
        *self
            .sites
            .entry((file, position.to_owned(), caller))
            .or_insert_with(|| {
                let caller = if caller == 0 {
                    String::new()
                } else {
                    format!(" {caller}")
                };
                let _ = writeln!(self.site_table, "//@site {next} {file}:{position}{caller}");
                next
            })
    }
}

/// Splits `path:line:column` after the path. LLVM leaves out a column of 0.
fn split_frame(frame: &str) -> Option<(&str, &str)> {
    let (rest, _) = frame.rsplit_once(':')?;
    let (path, line) = rest.rsplit_once(':')?;
    line.parse::<u32>().ok()?;
    Some((path, &frame[path.len() + 1..]))
}
