//! The forms of instruction that are held to the hardware, each as a kernel.

use crate::operands::OPERANDS;

const INTEGERS: [&str; 6] = ["u16", "s16", "u32", "s32", "u64", "s64"];
const ROUNDINGS: [&str; 4] = ["rn", "rz", "rm", "rp"];

/// How a form's results are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Agreement {
    Exact,
    /// Exact, but any NaN of two words stands for any other.
    Doubles,
    /// Exact in the low 16 bits.
    LowHalf,
    /// Floats of 32 or 64 bits, within `absolute + relative * |answer|`.
    Within {
        wide: bool,
        absolute: f64,
        relative: f64,
    },
}

pub struct Form {
    pub name: String,
    /// Reads `a16`, `a32`, `a64`, `ah` (the high word) or `ap`, likewise `b` to `g`; writes `o0` to `o3`.
    code: String,
    pub operands: Vec<&'static str>,
    pub agreement: Agreement,
}

impl Form {
    pub fn kernel(&self, name: &str) -> String {
        let load = |(index, x): (usize, char)| {
            format!(
                ".reg .b16 {x}16; .reg .b32 {x}32, {x}h; .reg .b64 {x}64; .reg .pred {x}p; ld.global.b64 {x}64, [at+{}];
                mov.b64 {{{x}32, {x}h}}, {x}64; cvt.u16.u32 {x}16, {x}32; setp.ne.u32 {x}p, {x}32, 0;\n",
                8 * index
            )
        };
        format!(
            ".entry {name}(.param .u64 input, .param .u64 output) {{
            .reg .b32 i, o<4>, r32; .reg .b64 at, to, r64; .reg .b16 r16; .reg .pred rp, q;
            mov.u32 i, %tid.x; ld.param.u64 at, [input]; ld.param.u64 to, [output];
            mad.wide.u32 at, i, {}, at; mad.wide.u32 to, i, 16, to;
            mov.b32 o0, 0; mov.b32 o1, 0; mov.b32 o2, 0; mov.b32 o3, 0;
            {}{}
            st.global.v4.b32 [to], {{o0, o1, o2, o3}};\n}}\n",
            8 * OPERANDS,
            "abcefg"
                .chars()
                .take(self.operands.len())
                .enumerate()
                .map(load)
                .collect::<String>(),
            self.code
        )
    }

    pub fn within(&mut self, absolute_log: i32, relative_log: i32) {
        let wide = self.agreement == Agreement::Doubles;
        self.agreement = Agreement::Within {
            wide,
            absolute: 2f64.powi(absolute_log),
            relative: 2f64.powi(relative_log),
        };
    }
}

#[derive(Default)]
pub struct Forms(Vec<Form>);

pub fn suffix(kind: &str) -> &'static str {
    match kind {
        "pred" => "p",
        _ if kind.ends_with("64") => "64",
        _ if kind.ends_with("16") || kind.ends_with('8') => "16",
        _ => "32",
    }
}

impl Forms {
    pub fn code(&mut self, name: &str, operands: &[&'static str], code: &str) -> &mut Form {
        self.0.push_mut(Form {
            name: name.to_owned(),
            code: code.to_owned(),
            operands: operands.to_vec(),
            agreement: Agreement::Exact,
        })
    }

    /// One instruction with a result and plain operands.
    fn add(&mut self, opcode: &str, result: &str, operands: &[&'static str]) -> &mut Form {
        let last = opcode.rsplit('.').next().unwrap_or_default();
        let width = |kind: &str| suffix(if kind == "divisor" { last } else { kind });
        let sources: String = operands
            .iter()
            .zip("abcefg".chars())
            .map(|(kind, x)| format!(", {x}{}", width(kind)))
            .collect();
        let keep = match suffix(result) {
            "p" => "selp.b32 o0, 1, 0, rp;",
            "16" => "cvt.u32.u16 o0, r16;",
            "32" => "mov.b32 o0, r32;",
            _ => "mov.b64 {o0, o1}, r64;",
        };
        let form = self.code(
            opcode,
            operands,
            &format!("{opcode} r{}{sources}; {keep}", suffix(result)),
        );
        if result == "f64" {
            form.agreement = Agreement::Doubles;
        }
        form
    }

    /// Instructions whose result and `count` operands all have one type.
    fn same(&mut self, opcodes: &str, types: &[&'static str], count: usize) {
        for (opcode, &ty) in opcodes
            .split(' ')
            .flat_map(|opcode| types.iter().map(move |ty| (opcode, ty)))
        {
            self.add(&format!("{opcode}.{ty}"), ty, &vec![ty; count]);
        }
    }

    fn integers(&mut self) {
        self.same("add sub mul.lo mul.hi min max", &INTEGERS, 2);
        self.same("mad.lo mad.hi sad", &INTEGERS, 3);
        self.same("abs neg", &["s16", "s32", "s64"], 1);
        self.same("add.sat sub.sat", &["s32"], 2);
        self.same("mul24.lo mul24.hi", &["u32", "s32"], 2);
        self.same(
            "mad24.lo mad24.hi dp4a.u32 dp4a.s32 dp2a.lo.u32 dp2a.hi.s32",
            &["u32", "s32"],
            3,
        );
        for (ty, wide) in INTEGERS.into_iter().zip(&INTEGERS[2..]) {
            self.add(&format!("mul.wide.{ty}"), wide, &[ty, ty]);
            self.add(&format!("mad.wide.{ty}"), wide, &[ty, ty, wide]);
        }
        for ty in INTEGERS {
            self.add(&format!("div.{ty}"), ty, &[ty, "divisor"]);
            self.add(&format!("rem.{ty}"), ty, &[ty, "divisor"]);
            self.add(&format!("shr.{ty}"), ty, &[ty, "amount"]);
        }
        for op in ["add", "sub"] {
            let code =
                format!("{op}.cc.u32 o0, a32, b32; {op}c.cc.u32 o1, ah, bh; {op}c.u32 o2, 0, 0;");
            self.code(&format!("{op}.cc.u32"), &["u64"; 2], &code);
            let code = format!(
                "{op}.cc.s64 r64, a64, b64; {op}c.s64 r64, r64, 0; mov.b64 {{o0, o1}}, r64;"
            );
            self.code(&format!("{op}.cc.s64"), &["u64"; 2], &code);
        }
        let code =
            "mad.lo.cc.u32 o0, a32, b32, c32; madc.hi.cc.u32 o1, a32, b32, ch; addc.u32 o2, 0, 0;";
        self.code("mad.cc.u32", &["u32", "u32", "u64"], code);
    }

    fn bits(&mut self) {
        self.same("and or xor", &["pred", "b16", "b32", "b64"], 2);
        self.same("not mov", &["pred", "b16", "b32", "b64"], 1);
        self.same("cnot", &["b16", "b32", "b64"], 1);
        self.same("brev", &["b32", "b64"], 1);
        self.same("prmt", &["b32"], 3);
        for ty in ["b16", "b32", "b64"] {
            self.add(&format!("shl.{ty}"), ty, &[ty, "amount"]);
            self.add(&format!("selp.{ty}"), ty, &[ty, ty, "pred"]);
            self.add(&format!("slct.{ty}.s32"), ty, &[ty, ty, "s32"]);
            self.add(&format!("slct.{ty}.f32"), ty, &[ty, ty, "f32"]);
        }
        for ty in ["b32", "b64"] {
            self.add(&format!("popc.{ty}"), "u32", &[ty]);
            self.add(&format!("clz.{ty}"), "u32", &[ty]);
            self.add(&format!("bfi.{ty}"), ty, &[ty, ty, "position", "position"]);
        }
        for ty in &INTEGERS[2..] {
            self.add(&format!("bfe.{ty}"), ty, &[ty, "position", "position"]);
            self.add(&format!("bfind.{ty}"), "u32", &[ty]);
            self.add(&format!("bfind.shiftamt.{ty}"), "u32", &[ty]);
        }
        for mode in ["wrap", "clamp"] {
            self.add(
                &format!("shf.l.{mode}.b32"),
                "b32",
                &["b32", "b32", "amount"],
            );
            self.add(
                &format!("shf.r.{mode}.b32"),
                "b32",
                &["b32", "b32", "amount"],
            );
            self.add(&format!("bmsk.{mode}.b32"), "b32", &["amount", "amount"]);
        }
        self.add("fns.b32", "b32", &["b32", "lane", "step"]);
        self.code(
            "lop3.b32",
            &["b32"; 3],
            "lop3.b32 o0, a32, b32, c32, 0x1b; lop3.b32 o1, a32, b32, c32, 0xe4;",
        );
        let code = ".reg .b16 h<4>; mov.b64 {h0, h1, h2, h3}, a64; mov.b32 o0, {h3, h0}; mov.b64 r64, {h2, h1, h0, h3}; mov.b64 {o1, o2}, r64;";
        self.code("mov.packed", &["b64"], code);
    }

    fn comparisons(&mut self) {
        let ordered = "eq ne lt le gt ge";
        let floats = ["f16", "bf16", "f32", "f64"]
            .map(|ty| (ty, "eq ne lt le gt ge equ neu ltu leu gtu geu num nan"));
        for (ty, relations) in INTEGERS.map(|ty| (ty, ordered)).into_iter().chain(floats) {
            for relation in relations.split(' ') {
                self.add(&format!("setp.{relation}.{ty}"), "pred", &[ty, ty]);
            }
        }
        self.add("setp.lt.ftz.f32", "pred", &["f32"; 2]);
        self.add("set.lt.u32.f32", "u32", &["f32"; 2]);
        for (half, pair) in [("f16", "f16x2"), ("bf16", "bf16x2")] {
            // ptxas 13.0 leaves out the zero extension of the f16 result.
            self.add(&format!("set.le.{half}.{half}"), half, &[half; 2])
                .agreement = Agreement::LowHalf;
            self.add(&format!("set.ltu.{pair}.{pair}"), pair, &[pair; 2]);
            self.add(&format!("set.gt.u32.{pair}"), "u32", &[pair; 2]);
            let code = format!(
                "setp.ge.{pair} rp|q, a32, b32; selp.b32 o0, 1, 0, rp; selp.b32 o1, 1, 0, q;"
            );
            self.code(&format!("setp.ge.{pair}"), &[pair; 2], &code);
        }
        self.add("set.ge.or.f32.s32", "f32", &["s32", "s32", "pred"]);
        for logic in ["and", "or", "xor"] {
            let code = format!(
                "setp.lo.{logic}.u32 rp|q, a32, b32, !cp; selp.b32 o0, 1, 0, rp; selp.b32 o1, 1, 0, q;"
            );
            self.code(
                &format!("setp.lo.{logic}.u32"),
                &["u32", "u32", "pred"],
                &code,
            );
        }
        for class in [
            "finite",
            "infinite",
            "number",
            "notanumber",
            "normal",
            "subnormal",
        ] {
            self.add(&format!("testp.{class}.f32"), "pred", &["f32"]);
            self.add(&format!("testp.{class}.f64"), "pred", &["f64"]);
        }
    }

    fn floats(&mut self) {
        let operations = [
            ("add", 2),
            ("sub", 2),
            ("mul", 2),
            ("div", 2),
            ("fma", 3),
            ("sqrt", 1),
            ("rcp", 1),
        ];
        for (round, (op, count)) in ROUNDINGS
            .iter()
            .flat_map(|round| operations.map(|op| (round, op)))
        {
            self.same(&format!("{op}.{round}"), &["f32", "f64"], count);
            self.same(&format!("{op}.{round}.ftz"), &["f32"], count);
        }
        let halves = ["f16", "f16x2", "bf16", "bf16x2"];
        self.same("add.rn sub.rn mul.rn min max min.NaN max.NaN", &halves, 2);
        self.same("fma.rn fma.rn.relu", &halves, 3);
        self.same("abs neg", &halves, 1);
        self.same("abs neg", &["f32", "f64"], 1);
        self.same("abs.ftz neg.ftz", &["f32", "f16"], 1);
        self.same("min max copysign", &["f32", "f64"], 2);
        self.same("min.ftz max.ftz min.NaN max.NaN", &["f32"], 2);
        self.same("add.sat mul.sat add.ftz", &["f32", "f16"], 2);
        self.same("fma.rn.sat mad.rn", &["f32"], 3);

        // Each is allowed the error that the ISA states for it, and the least normal number.
        for flush in ["", ".ftz"] {
            for (op, relative) in [("sqrt", -22), ("rsqrt", -22), ("rcp", -22), ("ex2", -21)] {
                self.add(&format!("{op}.approx{flush}.f32"), "f32", &["f32"])
                    .within(-126, relative);
            }
            self.add(&format!("lg2.approx{flush}.f32"), "f32", &["f32"])
                .within(-22, -22);
            self.add(&format!("sin.approx{flush}.f32"), "f32", &["angle"])
                .within(-20, -99);
            self.add(&format!("cos.approx{flush}.f32"), "f32", &["angle"])
                .within(-20, -99);
            self.add(&format!("div.approx{flush}.f32"), "f32", &["f32"; 2])
                .within(-126, -21);
            self.add(&format!("div.full{flush}.f32"), "f32", &["f32"; 2])
                .within(-126, -21);
            self.add(&format!("rsqrt.approx{flush}.f64"), "f64", &["f64"])
                .within(-1022, -19);
        }
        self.add("rcp.approx.ftz.f64", "f64", &["f64"])
            .within(-1022, -19);
        self.add("tanh.approx.f32", "f32", &["f32"])
            .within(-126, -11);
        for (op, ty, absolute, relative) in [
            ("ex2.approx", "f16", -24, -9),
            ("tanh.approx", "f16", -10, -99),
            ("ex2.approx.ftz", "bf16", -126, -7),
            ("tanh.approx", "bf16", -8, -99),
        ] {
            let code = format!("{op}.{ty} r16, a16; cvt.f32.{ty} o0, r16;");
            self.code(&format!("{op}.{ty}"), &[ty], &code)
                .within(absolute, relative);
        }
    }

    fn conversions(&mut self) {
        let integers = [&["u8", "s8"], &INTEGERS[..]].concat();
        let mut convert = |modifiers: &str, to: &str, from: &'static str| {
            self.add(
                &format!("cvt{modifiers}.{to}.{from}"),
                to,
                &vec![from; 1 + usize::from(to.ends_with("x2"))],
            );
        };
        for &integer in &integers {
            for &from in &integers {
                convert("", integer, from);
            }
            if !integer.ends_with("64") {
                convert(".sat", integer, "s64");
                convert(".sat", integer, "u64");
            }
            for (round, float) in ROUNDINGS
                .iter()
                .flat_map(|round| ["f16", "f32", "f64"].map(|float| (round, float)))
            {
                convert(&format!(".{round}"), float, integer);
                convert(&format!(".{round}i"), integer, float);
            }
        }
        for round in ROUNDINGS {
            for (to, from) in [
                ("f32", "f64"),
                ("f16", "f64"),
                ("f16", "f32"),
                ("bf16", "f32"),
            ] {
                convert(&format!(".{round}"), to, from);
            }
            for float in ["f16", "f32", "f64"] {
                convert(&format!(".{round}i"), float, float);
            }
            convert(&format!(".{round}i.ftz"), "s32", "f32");
            for integer in ["s32", "u64"] {
                convert(&format!(".{round}"), "bf16", integer);
                convert(&format!(".{round}i"), integer, "bf16");
            }
            convert(&format!(".{round}.ftz"), "f32", "f64");
        }
        for (to, from) in [
            ("f32", "f16"),
            ("f64", "f16"),
            ("f32", "bf16"),
            ("f64", "f32"),
        ] {
            convert("", to, from);
        }
        for to in ["f16x2", "bf16x2"] {
            [".rn", ".rz", ".rn.relu"]
                .into_iter()
                .for_each(|modifiers| convert(modifiers, to, "f32"));
        }
        [".sat", ".ftz"]
            .into_iter()
            .for_each(|modifiers| convert(modifiers, "f32", "f32"));
        [".rna", ".rn", ".rz"]
            .into_iter()
            .for_each(|modifiers| convert(modifiers, "tf32", "f32"));
        convert(".ftz", "f64", "f32");
        convert(".rn", "bf16", "f64");
    }
}

pub fn all() -> Vec<Form> {
    let mut forms = Forms::default();
    let families = [
        Forms::integers,
        Forms::bits,
        Forms::comparisons,
        Forms::floats,
        Forms::conversions,
        Forms::atomics,
        Forms::warps,
        Forms::matrices,
        Forms::fragments,
        Forms::phases,
        Forms::warpgroups,
    ];
    families.iter().for_each(|family| family(&mut forms));
    forms.0
}
