//! Files, pipes and JSON.

use std::fs::{self, File};
use std::process::Stdio;

use serde_json::json;

use crate::run::{Folder, Outcome, npy, run_on};

#[test]
fn a_dash_is_standard_input() {
    for contents in [b"1\n2\n".to_vec(), npy("'|u1'", "False", "(2,)", &[1, 2])] {
        let folder = Folder::new().with("in", contents);
        let output = folder
            .command("reduce - --device cpu")
            .stdin(File::open(folder.path("in")).unwrap())
            .output();
        Outcome::of("stdin", output.unwrap()).prints("3");
    }
}

#[test]
fn results_read_back_exactly_from_every_format() {
    let values = "-inf|-1e300|-0.0|5e-324|0.1|0.30000000000000004|1e23";
    let folder = Folder::new().with("in", values.replace('|', "\n"));
    for name in ["out.npy", "out.CSV", "out"] {
        folder
            .run(&format!("scan in --op max --device cpu -o {name}"))
            .prints("");
        folder
            .run(&format!("scan {name} --op max --device cpu"))
            .prints(values);
    }
}

#[test]
fn a_written_array_has_numpys_layout() {
    let folder = Folder::new().with("in", "1\n2\n");
    folder.run("scan in --device cpu -o out.npy").prints("");
    let written = fs::read(folder.path("out.npy")).unwrap();
    let header = format!(
        "{:117}\n",
        "{'descr': '<i8', 'fortran_order': False, 'shape': (2,), }"
    );
    let data = [1i64, 3].map(i64::to_le_bytes).concat();
    assert_eq!(
        written,
        [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &data].concat()
    );
}

#[test]
fn a_failure_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::new().with("bad", "1\nx\n").with("out.csv", "old");
    folder
        .run("scan bad --device cpu -o out.csv")
        .refuses("line 2");
    folder
        .run("scan bad --device cpu -o nowhere/out.csv")
        .refuses("there is no folder nowhere");
    assert_eq!(
        (&folder.text("out.csv")[..], folder.file_count()),
        ("old", 2)
    );
}

#[test]
fn a_result_may_replace_its_input() {
    let folder = Folder::new().with("data.csv", "1\n2\n");
    folder
        .run("scan data.csv --device cpu -o data.csv")
        .prints("");
    assert_eq!(
        (&folder.text("data.csv")[..], folder.file_count()),
        ("1\n3\n", 1)
    );
}

#[cfg(unix)]
#[test]
fn replacing_a_file_keeps_its_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new().with("in", "1\n").with("out", "old");
    fs::set_permissions(folder.path("out"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("out", folder.path("link")).unwrap();
    folder.run("scan in --device cpu -o link").prints("");
    assert_eq!(folder.text("out"), "1\n");
    assert_eq!(
        fs::metadata(folder.path("out"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new().with("in", npy("'|u1'", "False", "(100000,)", &[9; 100_000]));
    for options in ["", "--json"] {
        let mut command = folder.command(&format!("scan in --device cpu {options}"));
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        assert_eq!(
            Outcome::of("pipe", child.wait_with_output().unwrap())
                .prints("")
                .stderr,
            ""
        );
    }
}

#[test]
fn json_spells_out_what_it_has_no_number_for() {
    let report = run_on("1.5\ninf\nnan\n", "scan in --device cpu --json").json();
    assert_eq!(report["values"], json!([1.5, "inf", "NaN"]));
}

#[test]
fn json_is_printed_whatever_file_is_written() {
    let folder = Folder::new().with("in", "1 2");
    for name in ["out.csv", "out.json"] {
        let outcome = folder.run(&format!("scan in --device cpu --json -o {name}"));
        assert_eq!(outcome.json()["values"], json!([1, 3]));
    }
    assert!(folder.text("out.json").contains("[1,3]"));
}

#[test]
fn a_missing_file_is_named() {
    Folder::new()
        .run("reduce gone.csv")
        .refuses("error: gone.csv: ");
    Folder::new().run("reduce .").refuses("folder");
}
