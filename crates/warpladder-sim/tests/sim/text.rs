//! Numbers as PTX spells them, and as `printf` writes them.

use warpladder_sim::{Config, Error, Gpu, Launch, Module};

use crate::harness::{kernel, run, run_ptx};

#[test]
fn numbers_are_read_in_each_form_that_ptxas_takes() {
    let bits = |body: String| {
        let out = run([1, 1], &format!("{body}; st.global.b64 [%out + 8], %d0;")).out;
        u64::from(out[3]) << 32 | u64::from(out[2])
    };
    assert_eq!(bits("mov.u64 %d0, 017U".into()), 15);
    // In hexadecimal an `e` is a digit, so a sign after it is no part of the number.
    assert_eq!(bits("mov.u64 %d0, 0x1e".into()), 30);
    let single = "mov.f32 %r0, 0f3F80000e; cvt.u64.u32 %d0, %r0";
    assert_eq!(bits(single.into()), 0x3f80_000e);
    for (body, complaint) in [
        ("mov.u64 %d0, 0x1e+4;", "found `+`"),
        ("mov.f32 %r0, 0f3F80000e-1;", "found `-`"),
    ] {
        let result = run_ptx(Config::default(), [1, 1], &kernel(body));
        assert!(
            result.is_err_and(|error| error.to_string().contains(complaint)),
            "{body}"
        );
    }
    for (text, expected) in [
        ("1.", 1.0),
        ("1.5e-3", 1.5e-3),
        ("1e-5", 1e-5),
        ("2E+3", 2e3),
        ("-.25e1", -2.5),
    ] {
        let found = f64::from_bits(bits(format!("mov.f64 %d0, {text}")));
        assert_eq!(found, expected, "{text}");
    }
}

const PRINT: &str = ".version 7.8 .target sm_75 .address_size 64
    .extern .func (.param .b32 count) vprintf(.param .b64 pattern, .param .b64 arguments);
    .entry print(.param .u64 pattern, .param .u64 arguments) {
        .reg .b64 %d<2>; .param .b64 first; .param .b64 second; .param .b32 count;
        ld.param.u64 %d0, [pattern]; ld.param.u64 %d1, [arguments];
        st.param.b64 [first], %d0; st.param.b64 [second], %d1;
        call.uni (count), vprintf, (first, second);
    }";

/// The address of a copy of `bytes`, which is null if there are none.
fn pointer_to(gpu: &mut Gpu, bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut address = 0;
    if !bytes.is_empty() {
        address = gpu.alloc(bytes.len())?;
        gpu.write(address, bytes)?;
    }
    Ok(address.to_le_bytes().to_vec())
}

#[test]
fn the_corners_of_printf_come_out_as_in_c() -> Result<(), Error> {
    let (module, mut gpu) = (
        Module::parse(PRINT)?,
        Gpu::new(Config::default().echo(false)),
    );
    let text = pointer_to(&mut gpu, b"text\0")?;
    let ints = |values: &[i32]| values.iter().flat_map(|it| it.to_le_bytes()).collect();
    let real = |value: f64| value.to_le_bytes().to_vec();
    let rows: [(&str, Vec<u8>, &str); 18] = [
        ("%*d", ints(&[4, 7]), "   7"),
        ("%0*d", ints(&[-4, 7]), "7   "),
        ("%.*f", [ints(&[-1, 0]), real(0.5)].concat(), "0.500000"),
        ("%#x", ints(&[0]), "0"),
        ("%#06X", ints(&[255]), "0X00FF"),
        ("%#o", ints(&[0]), "0"),
        ("%#o", ints(&[8]), "010"),
        ("%#.3o", ints(&[8]), "010"),
        ("%+.0d", ints(&[0]), "+"),
        ("%05.3d", ints(&[7]), "  007"),
        ("%hhd", ints(&[0x1ff]), "-1"),
        ("%05f", real(f64::INFINITY), "  inf"),
        ("%#.0f", real(2.0), "2."),
        ("%#.0e", real(2.0), "2.e+00"),
        ("%#g", real(1.5), "1.50000"),
        ("%s", text.clone(), "text"),
        ("%-4.2s", text, "te  "),
        ("%d", Vec::new(), "%?"),
    ];
    for (pattern, bytes, expected) in rows {
        let first = pointer_to(&mut gpu, format!("{pattern}\0").as_bytes())?;
        let (second, launch) = (pointer_to(&mut gpu, &bytes)?, Launch::new([1; 3], [1; 3]));
        let profile = gpu.launch(&module, "print", launch, &[&first, &second])?;
        assert_eq!(profile.printed, expected, "{pattern}");
    }
    Ok(())
}
