//! Source positions: nvcc's `.file` table, and the `//@file` and `//@site` tables of `warpladder-build`.

use rustc_hash::FxHashMap;

/// Paths that hold one of these are the layers beneath a kernel, not its author's code.
const LIBRARIES: [&str; 9] = [
    "warpladder-device",
    "/library/core/",
    "/library/stdarch/",
    "/include/cub/",
    "/include/cuda/",
    "/include/cccl/",
    "/include/thrust/",
    "-linux/include/",
    "/bin/../include/",
];

/// One link of an inline chain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub file: u32,
    pub line: u32,
    /// The frame that this one is inlined into, or zero.
    pub caller: u32,
}

pub(crate) struct Sources {
    /// Each path, and whether it is a library's.
    files: FxHashMap<u32, (String, bool)>,
    sites: FxHashMap<u32, Frame>,
}

impl Sources {
    pub fn parse(text: &str, declared: &FxHashMap<u32, String>) -> Sources {
        let rows = |tag: &'static str| {
            memchr::memmem::find_iter(text.as_bytes(), tag).filter_map(move |at| {
                let (number, rest) = text[at + tag.len()..].lines().next()?.split_once(' ')?;
                Some((number.parse::<u32>().ok()?, rest.trim()))
            })
        };
        let files = declared
            .iter()
            .map(|(&number, path)| (number, path.as_str()))
            .chain(rows("\n//@file "));
        let describe = |path: &str| {
            (
                path.to_owned(),
                LIBRARIES.iter().any(|part| path.contains(part)),
            )
        };
        let frame = |row: &str| {
            let mut fields = row.split([':', ' ']).map(|field| field.parse().ok());
            let (file, line) = (fields.next()??, fields.next()??);
            Some(Frame {
                file,
                line,
                caller: fields.nth(1).flatten().unwrap_or(0),
            })
        };
        Sources {
            files: files
                .map(|(number, path)| (number, describe(path)))
                .collect(),
            sites: rows("\n//@site ")
                .filter_map(|(number, row)| Some((number, frame(row)?)))
                .collect(),
        }
    }

    pub fn site(&self, number: u32) -> Option<Frame> {
        self.sites.get(&number).copied()
    }

    pub fn path(&self, file: u32) -> &str {
        self.files.get(&file).map_or("<unknown>", |(path, _)| path)
    }

    pub fn is_library(&self, file: u32) -> bool {
        self.files
            .get(&file)
            .is_none_or(|&(_, is_library)| is_library)
    }
}
