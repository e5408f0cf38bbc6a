//! `kmeans`.

use serde_json::json;

use crate::run::{Folder, back_ends, run_on};

fn folder() -> Folder {
    Folder::new()
        .with("points", "id,x,y\n7,0,0\n8,9,0\n9,0,2\n5,9,4\n6,9,2\n")
        .with("start", "1 1\n8 1\n")
}

const FROM_START: &str = "kmeans points --columns x,y -k 2 --init start";

#[test]
fn given_centers_lead_to_the_same_fit_on_every_back_end() {
    let folder = folder();
    let lists = [
        "--device sim,sim --dtype f32".into(),
        format!("--device {}", ["sim"; 7].join(",")),
    ];
    for on in back_ends().chain(lists) {
        assert_eq!(
            folder.run(&format!("{FROM_START} --json {on}")).json(),
            json!({
                "inertia": 10.0, "iterations": 2, "converged": true,
                "centers": [[0.0, 1.0], [9.0, 2.0]], "labels": [0, 1, 0, 1, 1],
            }),
            "{on}"
        );
    }
}

#[test]
fn labels_are_printed_and_centers_saved() {
    let folder = folder().with("start", "id,x,y\n7,0,0\n8,9,0\n");
    folder
        .run(&format!("{FROM_START} --device cpu --centers c.csv"))
        .prints("0|1|0|1|1")
        .notes("inertia 10.0; converged");
    assert_eq!(folder.text("c.csv"), "0.0,1.0\n9.0,2.0\n");
}

#[test]
fn the_options_reach_the_fit() {
    let squares: String = (0..40).map(|i| format!("{}\n", i * i % 97)).collect();
    let folder = Folder::new().with("in", squares);
    for on in ["--device cpu", "--device sim"] {
        let fit = |options: &str| {
            folder
                .run(&format!("kmeans in -k 6 --json {options} {on}"))
                .json()
        };
        let inertia = |options| fit(options)["inertia"].as_f64().unwrap();
        assert_ne!(fit("--seed 1")["centers"], fit("--seed 2")["centers"]);
        assert!(inertia("--restarts 8") < inertia(""));
        assert_eq!(fit("--max-iter 1")["converged"], false);
        let loose = fit("--tol 1e9");
        assert_eq!(
            (&loose["iterations"], &loose["converged"]),
            (&json!(1), &json!(true))
        );
    }
}

#[test]
fn too_few_distinct_points_give_a_warning() {
    for on in ["--device cpu", "--device sim"] {
        run_on("1\n1\n1\n8\n8\n", &format!("kmeans in -k 3 {on}"))
            .notes("inertia 0.0")
            .notes("warning: 1 cluster left empty");
    }
}

#[test]
fn the_plot_shows_every_point_and_iteration() {
    for (points, axis) in [
        ("5\n5\n5\n", "value"),
        ("0 0\n1 1\n9 9\n", "second column"),
        ("0 0 1\n1 1 1\n9 9 1\n", "principal"),
    ] {
        let folder = Folder::new().with("in", points);
        let report = folder
            .run("kmeans in -k 2 --device cpu --plot out.svg --json")
            .json();
        let svg = folder.text("out.svg");
        assert_eq!(
            svg.matches("<circle").count() as u64,
            3 + 1 + report["iterations"].as_u64().unwrap()
        );
        assert!(
            svg.contains(axis)
                && svg.contains("Inertia by iteration")
                && svg.trim_end().ends_with("</svg>")
        );
    }
}

#[test]
fn what_cannot_be_clustered_is_refused() {
    for on in ["--device cpu", "--device sim"] {
        run_on("2\n5\n9\n", &format!("kmeans in -k 4 {on}"))
            .refuses("k = 4")
            .notes("n = 3");
        run_on("1 2\n3 inf\n", &format!("kmeans in -k 1 {on}"))
            .refuses("in: point 1 has inf in dimension 1");
        run_on("1e200\n-1e200\n", &format!("kmeans in -k 1 {on}")).refuses("overflow");
    }
    for (options, message) in [
        ("-k 0", "-k"),
        ("-k 2 --tol -1", "at least 0"),
        ("-k 2 --dtype i32", "f32 or f64"),
        (
            "-k 3 --init start",
            "start: -k 3 needs 3 rows of 3 numbers, but there are 2 of 2",
        ),
        ("-k 2 --device sim,cpu", "cannot be part of a list"),
        ("-k 2 --plot out.png", ".svg"),
        (
            "-k 2 --restarts 1000000000 --device sim",
            "use --device cpu",
        ),
    ] {
        folder()
            .run(&format!("kmeans points {options}"))
            .refuses(message);
    }
}
