//! Memory as the host sees it, and what a launch hands back.

use warpladder_sim::{Card, Config, Coverage, Error, FaultKind, Gpu, Launch, Module, StepKind};

use crate::harness::{kernel, run, run_ptx};

#[test]
fn running_out_of_memory_leaves_the_device_usable() {
    let mut gpu = Gpu::new(Config::default().memory_bytes(100));
    let first = gpu.alloc(60).unwrap();
    for bytes in [41, usize::MAX] {
        assert!(matches!(
            gpu.alloc(bytes),
            Err(Error::OutOfMemory { available: 40, .. })
        ));
    }
    gpu.free(first).unwrap();
    gpu.alloc(100).unwrap();
    assert_eq!(gpu.allocated_bytes(), 100);
    assert!(gpu.free(first).is_err() && gpu.write(first, &[1]).is_err());
}

#[test]
fn only_the_chosen_allocation_fails() {
    let mut gpu = Gpu::new(Config::default().failing_allocation(1));
    assert_eq!([(); 3].map(|()| gpu.alloc(4).is_ok()), [true, false, true]);
}

#[test]
fn unwritten_bytes_stay_so_through_copies() {
    let mut gpu = Gpu::new(Config::default());
    let [a, b] = [(); 2].map(|()| gpu.alloc(40).unwrap());
    gpu.write(a + 3, &[7; 30]).unwrap();
    gpu.poison(a + 20, 1).unwrap();
    gpu.fill(b, 0, 40).unwrap();
    gpu.copy(b + 1, a + 2, 32).unwrap();
    let unwritten: Vec<usize> = (0..40)
        .filter(|&at| !gpu.written(b, 40).unwrap()[at])
        .collect();
    assert_eq!(unwritten, [1, 19, 32]);

    let mut bytes = [0; 18];
    gpu.read(b + 2, &mut bytes[..17]).unwrap();
    assert_eq!(bytes[..17], [7; 17]);
    gpu.read_items(b + 2, &mut bytes, 1, false).unwrap();
    let Err(Error::Fault(report)) = gpu.read(b + 2, &mut bytes) else {
        panic!("no fault")
    };
    assert_eq!(report.findings[0].place.as_ref().unwrap().offset, 19);
    assert!(matches!(
        gpu.read(b + 30, &mut bytes),
        Err(Error::Invalid(_))
    ));
}

#[test]
fn an_unwritten_value_is_traced_back_through_launches() {
    let module = Module::parse(&kernel("ld.global.u32 %v, [%fresh];")).unwrap();
    let mut gpu = Gpu::new(Config::default());
    let [a, b, c] = [(); 3].map(|()| gpu.alloc(4).unwrap());
    gpu.label(a, "first");
    let copy = |gpu: &mut Gpu, to: u64, from: u64| {
        gpu.launch(
            &module,
            "test",
            Launch::new([1; 3], [1; 3]),
            &[&to.to_le_bytes(), &from.to_le_bytes()],
        )
    };
    copy(&mut gpu, b, a).unwrap();
    copy(&mut gpu, c, b).unwrap();
    let Err(Error::Fault(report)) = gpu.read_items(c, &mut [0; 4], 1, false) else {
        panic!("no fault")
    };
    assert_eq!(report.findings[0].place.as_ref().unwrap().buffer, "`first`");

    gpu.free(a).unwrap();
    let Err(Error::Fault(report)) = copy(&mut gpu, b, a) else {
        panic!("no fault")
    };
    assert_eq!(report.kind(), FaultKind::OutOfBounds);
    assert!(report.findings[0].message.contains("freed"));
}

#[test]
fn the_seed_decides_the_order_of_atomics() {
    let tickets = |seed, shape| {
        run_ptx(
            Config::default().seed(seed),
            shape,
            &kernel("atom.add.u32 %v, [%out+4000], 1;"),
        )
        .unwrap()
        .out
    };
    for shape in [[1, 32], [32, 1]] {
        assert_eq!(tickets(1, shape), tickets(1, shape));
        assert_ne!(tickets(1, shape), tickets(2, shape));
    }
}

const SITES: &str = "
//@file 1 crates/warpladder-device/src/shared.rs
//@file 2 scan.rs
//@site 1 2:9:1
//@site 2 2:2:5 1
//@site 3 1:40:9 2
//@site 4 2:3:5 1
//@site 5 1:50:9 4
";

#[test]
fn a_report_shows_the_authors_lines_and_folds_repeats() {
    let body = "//3\nst.shared.u32 [%cell], %t;\n//5\nld.shared.u32 %r0, [%tile];";
    let Err(Error::Fault(report)) =
        run_ptx(Config::default().seed(5), [1, 32], &(kernel(body) + SITES))
    else {
        panic!("no fault")
    };
    let source = |path: &str| {
        (path == "scan.rs").then(|| "fn step() {\n  tile.set(t, t);\n  tile.get(0);".to_owned())
    };
    let expected = "\
race: two lanes of one warp read and write the same bytes, and nothing orders them
  at byte 0 of shared array `tile` (1024 bytes), which is 4-byte item 0 of 256
  thread 0 of block 0 writes 4 bytes
    --> scan.rs:2
     |  tile.set(t, t);
        called from scan.rs:9
  thread 1 of block 0 reads 4 bytes
    --> scan.rs:3
     |  tile.get(0);
        called from scan.rs:9
  seen 31 times
  help: lanes need not move in step: put a warp sync or a barrier between the two accesses

in kernel `test`; seed 5 replays this run";
    assert_eq!(report.render(source), expected);
}

#[test]
fn a_trace_holds_the_first_steps_with_their_values() {
    let body = "st.shared.u32 [%cell], %t; bar.sync 0; ld.shared.u32 %v, [%tile+8];";
    assert!(run([1, 4], body).profile.trace.is_empty());
    let trace = run_ptx(Config::default().trace(3), [1, 4], &kernel(body))
        .unwrap()
        .profile
        .trace;
    assert_eq!(
        trace.iter().map(|step| step.kind).collect::<Vec<_>>(),
        [StepKind::Store, StepKind::Barrier, StepKind::Load]
    );
    let (store, load) = (&trace[0].lanes[3], &trace[2].lanes[3]);
    assert_eq!((store.thread, store.offset, store.value[0]), (3, 12, 3));
    assert_eq!((load.thread, load.offset, load.value[0]), (3, 8, 2));
}

#[test]
fn coverage_adds_up_across_runs() {
    let folder = tempfile::tempdir().unwrap();
    let ptx = kernel("setp.eq.u32 %p0, %nctaid.x, 1;\n@%p0 mov.u32 %v, 1;\n@!%p0 mov.u32 %v, 2;");
    let missed_after = |blocks| {
        run_ptx(Config::default().coverage(folder.path()), [blocks, 1], &ptx).unwrap();
        let coverage = &Coverage::read(folder.path(), &Module::parse(&ptx).unwrap()).unwrap()[0];
        assert_eq!(coverage.instructions, 13);
        coverage
            .missed
            .iter()
            .map(|&(line, _)| ptx.lines().nth(line as usize - 1).unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(missed_after(1), ["@!%p0 mov.u32 %v, 2;"]);
    assert!(missed_after(2).is_empty());
    let other = Module::parse(&kernel("")).unwrap();
    assert_eq!(
        Coverage::read(folder.path(), &other).unwrap()[0].executed,
        0
    );
}

#[test]
fn the_manuals_example_runs() -> Result<(), Error> {
    let ptx = ".version 7.8 .target sm_75 .entry kernel(.param .u64 out) {
        .reg .b32 i; .reg .b64 at; mad.lo.u32 i, %ctaid.x, 256, %tid.x;
        ld.param.u64 at, [out]; mad.wide.u32 at, i, 4, at; st.global.u32 [at], i; }";
    // ANCHOR: usage
    let module = Module::parse(ptx)?;
    let mut gpu = Gpu::new(Config::default().card(Card::T4).seed(7));
    let out = gpu.alloc(4096)?;
    gpu.label(out, "out");

    let launch = Launch::new([4, 1, 1], [256, 1, 1]);
    let profile = gpu.launch(&module, "kernel", launch, &[&out.to_le_bytes()])?;
    println!("{profile}");

    let mut bytes = [0; 4096];
    gpu.read(out, &mut bytes)?;
    // ANCHOR_END: usage
    assert_eq!(bytes[4092..], 1023u32.to_le_bytes());
    let table = profile.to_string();
    let totals: Vec<&str> = table.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(totals[..4], ["128", "32.0", "128", "128"]);
    Ok(())
}

#[test]
fn a_modules_variables_keep_their_values_between_launches() -> Result<(), Error> {
    let ptx = ".version 7.8 .target sm_75 .global .u32 count = 5; .entry step() { red.global.add.u32 [count], 1; }";
    let (module, mut gpu) = (Module::parse(ptx)?, Gpu::new(Config::default()));
    for _ in 0..2 {
        gpu.launch(&module, "step", Launch::new([1; 3], [3, 1, 1]), &[])?;
    }
    let (count, mut bytes) = (gpu.variable(&module, "count")?, [0; 4]);
    gpu.read(count, &mut bytes)?;
    assert_eq!(u32::from_le_bytes(bytes), 11);
    Ok(())
}

#[test]
fn a_pointer_to_a_variable_leads_there_from_any_module() -> Result<(), Error> {
    let module = |value: u32| {
        Module::parse(&format!(
            ".version 7.8 .target sm_75 .address_size 64
             .global .u32 own = {value}; .global .u64 pointer = generic(own);
             .entry publish(.param .u64 to) {{
                 .reg .b64 %to, %at; ld.param.u64 %to, [to];
                 cvta.global.u64 %at, own; st.global.u64 [%to], %at;
                 ld.global.u64 %at, [pointer]; st.global.u64 [%to+8], %at;
             }}
             .entry follow(.param .u64 from) {{
                 .reg .b64 %from, %at; .reg .b32 %value; ld.param.u64 %from, [from];
                 ld.global.u64 %at, [%from]; ld.u32 %value, [%at]; st.global.u32 [%from], %value;
             }}"
        ))
    };
    let (seven, nine) = (module(7)?, module(9)?);
    // The second device loads the modules in the other order.
    for modules in [[(&seven, 7), (&nine, 9)], [(&nine, 9), (&seven, 7)]] {
        let mut gpu = Gpu::new(Config::default());
        let (words, one) = (gpu.alloc(16)?, Launch::new([1; 3], [1; 3]));
        for (index, (owner, value)) in modules.into_iter().enumerate() {
            let mut bytes = [0; 16];
            gpu.launch(owner, "publish", one, &[&words.to_le_bytes()])?;
            gpu.read(words, &mut bytes)?;
            let address = gpu.variable(owner, "own")?.to_le_bytes();
            assert_eq!(bytes, [address; 2].as_flattened());

            gpu.launch(modules[1 - index].0, "follow", one, &[&words.to_le_bytes()])?;
            gpu.read(words, &mut bytes)?;
            assert_eq!(bytes[..4], u32::to_le_bytes(value));
        }
    }
    Ok(())
}

#[test]
fn an_array_from_inline_assembly_is_named_by_its_source_line() {
    let body = "//3\n{ .shared .align 4 .b8 storage[8]; mov.u32 %r0, storage; }\n//5\nst.shared.u32 [%r0+8], 1;";
    let Err(Error::Fault(report)) = run_ptx(Config::default(), [1, 1], &(kernel(body) + SITES))
    else {
        panic!("no fault")
    };
    assert_eq!(
        report.findings[0].message,
        "an access is outside the shared array from scan.rs:2"
    );
}

#[test]
fn a_load_of_unwritten_memory_is_remembered_only_while_its_value_lasts() -> Result<(), Error> {
    let module = Module::parse(
        ".version 7.8 .target sm_75 .address_size 64
        .entry copy(.param .u64 to, .param .u64 from) {
            .reg .b64 %at; .reg .b32 %word;
            ld.param.u64 %at, [from]; ld.global.u32 %word, [%at];
            ld.param.u64 %at, [to]; st.global.u32 [%at], %word;
        }",
    )?;
    let mut gpu = Gpu::new(Config::default());
    let (unwritten, kept, reused) = (gpu.alloc(4)?, gpu.alloc(4)?, gpu.alloc(4)?);
    for lap in 0..1000 {
        gpu.label(unwritten, &format!("lap {lap}"));
        let to = if lap == 7 { kept } else { reused };
        let (to, from) = (to.to_le_bytes(), unwritten.to_le_bytes());
        gpu.launch(&module, "copy", Launch::new([1; 3], [1; 3]), &[&to, &from])?;
    }
    assert!(gpu.load_sites_kept() < 300);
    for (buffer, source) in [(kept, "`lap 7`"), (reused, "`lap 999`")] {
        let report = gpu.read(buffer, &mut [0; 4]).unwrap_err().to_string();
        assert!(report.contains(source), "{report}");
    }
    Ok(())
}
