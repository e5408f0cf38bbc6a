//! One warp's access patterns, whose counts are held to Nsight Compute's.

pub struct Pattern {
    pub name: String,
    pub is_shared: bool,
    pub is_store: bool,
    bytes: u32,
    /// The element that each lane accesses; none if the lane is idle.
    elements: [Option<u32>; 32],
}

/// The element for a lane.
type Layout = fn(u32) -> Option<u32>;

const LAYOUTS: [(&str, Layout); 14] = [
    ("consecutive", Some),
    ("shifted", |lane| Some(lane + 1)),
    ("broadcast", |_| Some(5)),
    ("pairs", |lane| Some(lane / 2)),
    ("halves-alike", |lane| Some(lane % 16)),
    ("pairs-in-conflict", |lane| Some(lane / 2 * 4)),
    ("alternate-pairs", |lane| Some(lane / 4 * 16 + lane % 2 * 3)),
    ("one-half", |lane| (lane < 16).then_some(2 * lane)),
    ("stride-2", |lane| Some(2 * lane)),
    ("stride-3", |lane| Some(3 * lane)),
    ("stride-32", |lane| Some(32 * lane)),
    ("stride-33", |lane| Some(33 * lane)),
    ("scattered", |lane| {
        Some((lane * lane * 37 + lane * 11) % 509)
    }),
    ("every-third-lane", |lane| {
        lane.is_multiple_of(3).then_some(4 * lane)
    }),
];

pub fn all() -> Vec<Pattern> {
    let accesses = [
        ("global", "ld", 4),
        ("global", "ld", 16),
        ("global", "st", 8),
    ]
    .into_iter();
    let accesses = accesses.chain([
        ("shared", "ld", 4),
        ("shared", "ld", 8),
        ("shared", "ld", 16),
        ("shared", "st", 4),
        ("shared", "st", 8),
    ]);
    let patterns = |(space, op, bytes)| {
        LAYOUTS.map(|(layout, element)| Pattern {
            name: format!("{op}.{space}.{bytes}.{layout}"),
            is_shared: space == "shared",
            is_store: op == "st",
            bytes,
            elements: std::array::from_fn(|lane| element(lane as u32)),
        })
    };
    accesses.flat_map(patterns).collect()
}

impl Pattern {
    /// The pattern is the kernel's only access. The offsets are constants, which are not counted.
    pub fn kernel(&self, name: &str) -> String {
        let offsets = self.elements.map(|element| {
            element
                .map_or(-1, |element| i64::from(element * self.bytes))
                .to_string()
        });
        let (shape, values) = match self.bytes {
            4 => ("", "x"),
            8 => (".v2", "{x, y}"),
            _ => (".v4", "{x, y, z, w}"),
        };
        let (space, base) = if self.is_shared {
            ("shared", "mov.u64 at, tile")
        } else {
            ("global", "ld.param.u64 at, [input]")
        };
        let access = if self.is_store {
            format!("st.volatile.{space}{shape}.b32 [at], {values}")
        } else {
            format!("ld.volatile.{space}{shape}.b32 {values}, [at]")
        };
        format!(
            ".const .s32 {name}_offsets[32] = {{{}}};
            .entry {name}(.param .u64 input, .param .u64 output) {{
            .reg .b32 x, y, z, w, offset; .reg .b64 at; .reg .pred idle; .shared .align 128 .b8 tile[20480];
            mov.u32 x, %tid.x; mov.u32 y, x; mov.u64 at, {name}_offsets; mad.wide.u32 at, x, 4, at; ld.const.s32 offset, [at];
            setp.lt.s32 idle, offset, 0; {base}; mad.wide.u32 at, offset, 1, at;
            @!idle {access};\n}}\n",
            offsets.join(", ")
        )
    }
}
