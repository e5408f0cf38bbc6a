//! `reduce` and `scan`.

use serde_json::json;

use crate::run::{back_ends, npy, run_on};

#[test]
fn every_operation_gives_its_result_on_every_back_end() {
    for on in back_ends() {
        for (command, expected) in [
            ("reduce", "-3"),
            ("reduce --op product --init -1", "-756"),
            ("reduce --op min", "-9"),
            ("reduce --op max --dtype f32", "7.0"),
            ("reduce --op absmin --dtype i32", "3"),
            ("reduce --op absmax --dtype f64", "9.0"),
            ("scan", "-4|-1|-10|-3"),
            ("scan --exclusive --init 10 --dtype f32", "10.0|6.0|9.0|0.0"),
            ("scan --op product --dtype i32", "-4|-12|108|756"),
            ("scan --op min", "-4|-4|-9|-9"),
            ("scan --op max --exclusive --dtype f64", "-inf|-4.0|3.0|3.0"),
        ] {
            run_on("-4\n3\n-9\n7\n", &format!("{command} in {on}")).prints(expected);
        }
    }
}

#[test]
fn integer_sums_widen() {
    for on in back_ends() {
        let report = run_on(
            "4294967295 2",
            &format!("reduce in --dtype u32 --json {on}"),
        )
        .json();
        assert_eq!(
            report,
            json!({"op": "sum", "dtype": "u64", "count": 2, "value": 4_294_967_297u64})
        );
        run_on("-2147483648 -1", &format!("scan in --dtype i32 {on}"))
            .prints("-2147483648|-2147483649");
    }
}

#[test]
fn an_empty_input_has_a_sum_but_no_minimum() {
    for on in back_ends() {
        run_on("", &format!("reduce in {on}"))
            .prints("0")
            .notes("there are no values");
        run_on("", &format!("reduce in --op min {on}")).refuses("--init");
        run_on("", &format!("reduce in --op min --init 5 {on}")).prints("5");
        run_on("# nothing\n", &format!("scan in {on}")).prints("");
    }
}

#[test]
fn an_initial_value_must_fit_the_result() {
    run_on("1\n", "reduce in --init 0.5 --device cpu").refuses("--init \"0.5\" does not fit i64");
    run_on("1.0\n", "reduce in --init -inf --device cpu").prints("-inf");
}

#[test]
fn the_variants_group_floats_in_their_own_ways() {
    let items: Vec<_> = (1..5000u16)
        .flat_map(|n| (f32::from(n).sin() * 1e4).to_le_bytes())
        .collect();
    let file = npy("'<f4'", "False", "(4999,)", &items);
    let mut scans: Vec<_> = back_ends()
        .map(|on| run_on(&file, &format!("scan in {on}")).stdout)
        .collect();
    scans.sort();
    scans.dedup();
    assert_eq!(scans.len(), 4, "--variant or --device has no effect");
}
