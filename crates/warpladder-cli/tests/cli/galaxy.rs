//! `galaxy`, with its PDB files.

use crate::run::{Folder, Outcome, back_ends, run_on};

const TRIANGLE: &str = "0 0 0\n3 0 0\n0 4 0\n";

fn compare(a: &str, b: &str, options: &str) -> Outcome {
    Folder::new()
        .with("a", a)
        .with("b", b)
        .run(&format!("galaxy a b {options}"))
}

fn atom(record: &str, location: char, residue: u32, [x, y, z]: [f64; 3]) -> String {
    format!("{record:6}    1  CA {location}GLY A{residue:4}    {x:8.3}{y:8.3}{z:8.3}  1.00  0.00\n")
}

#[test]
fn a_triangle_against_its_double_on_every_back_end() {
    for on in back_ends() {
        let report = compare(
            TRIANGLE,
            "name,x,y,z\np,0,0,0\nq,6,0,0\nr,0,8,0\n",
            &format!("--json {on}"),
        )
        .json();
        for (field, exact) in [("similarity", 50.0f64 / 6.0), ("drmsd", 50.0 / 3.0)] {
            assert!(
                (report[field].as_f64().unwrap() - exact.sqrt()).abs() < 1e-5,
                "{on}: {report}"
            );
        }
    }
}

#[test]
fn a_set_far_from_the_origin_keeps_its_digits() {
    compare(
        TRIANGLE,
        "1e9 0 0\n1000000003 0 0\n1e9 4 0\n",
        "--device sim",
    )
    .prints("0.0");
}

#[test]
fn a_pdb_file_gives_its_first_model_and_first_locations() {
    let pdb = [
        "HEADER    A TRIANGLE\nMODEL        1\n",
        &atom("ATOM", ' ', 1, [-100.0, -200.0, -300.0]),
        &atom("ATOM", 'B', 2, [-97.0, -200.0, -300.0]),
        &atom("ATOM", 'C', 2, [9.0; 3]),
        "TER\n",
        &atom("HETATM", 'A', 3, [-100.0, -196.0, -300.0]),
        "ENDMDL\nMODEL        2\n",
        &atom("ATOM", ' ', 1, [9.0; 3]),
    ]
    .concat();
    compare(TRIANGLE, &pdb, "--device cpu")
        .prints("0.0")
        .notes("1 alternate location")
        .notes("the first model");
    run_on(&pdb, "scan in --columns x --device cpu").prints("-100.0|-197.0|-297.0");
    compare(TRIANGLE, &pdb.replace("-97.000", "-97.0x0"), "").refuses("b: line 4, columns 31-38");
}

#[test]
fn sets_that_cannot_be_compared_are_refused() {
    for on in ["--device cpu", "--device sim"] {
        compare(TRIANGLE, "0 0 0\n1 1 1\n", on).refuses("a has 3 points, but b has 2");
        compare("0 0 0", "1 1 1", on).refuses("at least 2 points");
        compare(TRIANGLE, "0 0\n1 1\n2 2\n", on).refuses("b: a point needs x, y and z");
        compare(TRIANGLE, "0 0 0\n1 1 nan\n2 2 2\n", on)
            .refuses("b: point 1 has NaN in dimension 2");
        compare(TRIANGLE, "0 0 0\n1 1 1e60\n2 2 2\n", on).refuses("does not fit f32");
    }
}
