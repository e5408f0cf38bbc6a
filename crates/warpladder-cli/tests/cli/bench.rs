//! `warpladder bench`, on the simulator.

use crate::run::{Folder, run_on};

#[test]
fn the_simulator_gives_counts_and_saves_no_times() {
    let folder = Folder::new().with("in", "3\n1\n2\n");
    let outcome = folder.run("bench reduce --input in --device sim --results .");
    assert_eq!(outcome.status, Some(0), "{outcome:#?}");
    assert!(outcome.stdout.contains("not times"), "{outcome:#?}");
    let rows = outcome.stdout.matches("reduce-i64").count();
    assert_eq!((rows, folder.file_count()), (3, 1), "{outcome:#?}");
}

#[test]
fn points_of_ones_own_are_fitted() {
    let folder = Folder::new().with("in", "0,0\n0,1\n9,0\n9,1\n");
    let outcome = folder.run("bench --input in --clusters 2 --device sim");
    assert_eq!(outcome.status, Some(0), "{outcome:#?}");
    assert!(outcome.stdout.contains("kmeans-fit"), "{outcome:#?}");
    (folder.run("bench --input in --clusters 5 --device sim"))
        .refuses("5 clusters of the 4 points");
}

#[test]
fn bad_choices_are_named() {
    run_on("1", "bench --device sim sorting").refuses("`sorting`");
    run_on("1", "bench --device sim --variant fast").refuses("`fast`");
    run_on("1", "bench --device cpu").refuses("not cpu");
    run_on("1", "bench --device sim --input in --sweep").refuses("--input");
}

#[test]
#[ignore = "it is slow, so `cargo xtask ci` runs it"]
fn every_workload_is_verified_on_the_simulator() {
    let outcome = Folder::new().run("bench --device sim");
    assert_eq!(outcome.status, Some(0), "{outcome:#?}");
    for id in ["reduce-u32-28", "sort-zipf", "topk-rows", "galaxy-17"] {
        assert!(outcome.stdout.contains(id), "{outcome:#?}");
    }
}
