//! `wgmma`. But for the forms that test rounding, items are small whole numbers, so that every sum is exact.

use crate::forms::{Form, Forms};

const PLAIN: &str = "da, db, 1, 1, 1, 0, 0";

impl Forms {
    pub fn warpgroups(&mut self) {
        for (swizzle, mode) in [(0, 0u64), (32, 3), (64, 2), (128, 1)] {
            let mut add = |name: &str, [shift, base]: [u64; 2], transposes: &str| {
                let name = format!("swizzle{swizzle}.{name}");
                let operands = format!("da, db, 1, 1, 1, {transposes}");
                let fields = mode << 62 | base << 49 | shift >> 4;
                self.wgmma(&name, (72, "whole.f16"), fields, &operands);
            };
            add("plain", [0, 0], "0, 0");
            add("trans-a", [0, 0], "1, 0");
            add("trans-b", [0, 0], "0, 1");
            add("shifted", [384, 0], "0, 1");
            if swizzle != 0 {
                add("base-offset", [384, 3], "0, 1");
            }
            if swizzle > 32 {
                add("second-step", [32, 0], "0, 0");
            }
        }
        // None negates an A in registers: ptxas 13.0 then passes `f32` for `fh`, its other half.
        for (name, kind, operands) in [
            ("plain", "whole.bf16", PLAIN),
            ("scale-a", "whole.f16", "da, db, 0, -1, 1, 0, 0"),
            ("scale-b", "whole.f16", "da, db, q, 1, -1, 0, 0"),
            (
                "registers",
                "whole.f16",
                "{f32, fh, g32, gh}, db, 1, 1, 1, 0",
            ),
        ] {
            self.wgmma(name, (24, kind), 0, operands);
        }
        for kind in ["unit.f16", "unit.bf16"] {
            self.wgmma("rounding", (8, kind), 0, PLAIN).within(-19, -21);
        }
    }

    /// Each warpgroup multiplies its own parts of one array, and hashes its sums into four words.
    fn wgmma(
        &mut self,
        name: &str,
        (columns, kind): (usize, &'static str),
        fields: u64,
        operands: &str,
    ) -> &mut Form {
        let input = kind.rsplit('.').next().unwrap_or_default();
        let each = |line: &dyn Fn(usize) -> String| Vec::from_iter((0..columns / 2).map(line));
        let opcode = format!("m64n{columns}k16.f32.{input}.{input}");
        let code = format!(
            ".reg .b32 s<36>, own, group; .reg .b64 da, db; .shared .align 1024 .b8 tiles[32768];
            mov.u32 own, tiles; shr.u32 group, i, 7; mad.lo.u32 r32, group, 1024, own; mad.lo.u32 own, i, 32, own;
            st.shared.v2.b64 [own], {{a64, b64}}; st.shared.v2.b64 [own+16], {{c64, e64}};
            fence.proxy.async; bar.sync 0; setp.lt.u32 q, group, 5;
            bfe.u32 r32, r32, 4, 14; cvt.u64.u32 da, r32; add.u64 da, da, {}; add.u64 db, da, 512; {}
            wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.{opcode} {{{}}}, {operands};
            wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; {}",
            fields | 1024 << 28 | 2048 << 12,
            each(&|at| format!("rem.u32 r32, i, {}; cvt.rn.f32.u32 s{at}, r32;", at + 2)).concat(),
            each(&|at| format!("s{at}")).join(", "),
            each(&|at| format!("shf.l.wrap.b32 o{0}, o{0}, o{0}, 11; add.u32 o{0}, o{0}, s{at};", at % 4)).concat(),
        );
        self.code(&format!("wgmma.{opcode}.{name}"), &[kind; 6], &code)
    }
}
