//! `kmeans --mpi`, with real ranks on the simulator.

use crate::run::Folder;

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_it_says_how_to_get_it() {
    Folder::new()
        .run("kmeans --mpi part-{rank}.npy -k 2")
        .refuses("--features mpi");
}

#[cfg(feature = "mpi")]
mod under_mpirun {
    use std::process::Command;

    use super::*;
    use crate::run::{Outcome, npy};

    const STARTS: [usize; 5] = [0, 170, 170, 171, 300];

    /// All 300 points, and four parts of them, of which one is empty.
    fn parts() -> Folder {
        let value = |i: usize| (i / 3 % 5 * (i % 3 + 1)) as f64 + (i as f64).powi(2).sin();
        let file = |start: usize, end: usize| {
            let bytes: Vec<u8> = (3 * start..3 * end)
                .flat_map(|i| value(i).to_le_bytes())
                .collect();
            npy("'<f8'", "False", &format!("({}, 3)", end - start), &bytes)
        };
        (0..4).fold(
            Folder::new().with("all.npy", file(0, 300)),
            |folder, rank| {
                folder.with(
                    &format!("part-{rank}.npy"),
                    file(STARTS[rank], STARTS[rank + 1]),
                )
            },
        )
    }

    /// A job that hangs is ended by the time-out, with a status that no test accepts.
    fn on_four_ranks(folder: &Folder, arguments: &str) -> Outcome {
        let mut mpirun = Command::new("mpirun");
        mpirun.args(
            "--allow-run-as-root --oversubscribe --timeout 120 --mca btl self,vader -n 4"
                .split(' '),
        );
        mpirun.args([
            env!("CARGO_BIN_EXE_warpladder"),
            "kmeans",
            "--mpi",
            "--device",
            "sim",
        ]);
        mpirun
            .args(arguments.split(' '))
            .current_dir(folder.path(""));
        Outcome::of(arguments, mpirun.output().expect("mpirun is on the PATH"))
    }

    #[test]
    fn four_ranks_agree_with_one_process() {
        let (folder, options) = (parts(), "-k 8 --seed 3 --restarts 2 --json");
        let one = folder
            .run(&format!("kmeans all.npy --device sim {options}"))
            .json();
        let four = on_four_ranks(&folder, &format!("part-{{rank}}.npy {options}")).json();
        for field in ["labels", "iterations", "converged"] {
            assert_eq!(four[field], one[field], "{field}");
        }
        let numbers = |fit: &serde_json::Value| {
            let centers: Vec<Vec<f64>> = serde_json::from_value(fit["centers"].clone()).unwrap();
            [centers.concat(), vec![fit["inertia"].as_f64().unwrap()]].concat()
        };
        let (four, one) = (numbers(&four), numbers(&one));
        assert_eq!((four.len(), one.len()), (25, 25));
        assert!(
            four.iter()
                .zip(one)
                .all(|(four, one)| (four - one).abs() < 1e-9)
        );
    }

    #[test]
    fn each_rank_can_write_its_own_labels() {
        let folder = parts();
        folder
            .run("kmeans all.npy --device sim -k 5 -o all.csv")
            .prints("");
        on_four_ranks(&folder, "part-{rank}.npy -k 5 -o labels-{rank}.csv").prints("");
        let labels = [0, 1, 2, 3].map(|rank| folder.text(&format!("labels-{rank}.csv")));
        assert_eq!(labels.concat(), folder.text("all.csv"));
        assert_eq!(labels[0].lines().count(), STARTS[1]);
    }

    #[test]
    fn a_rank_that_fails_ends_the_job_with_its_message() {
        let folder = parts().with(
            "part-2.npy",
            npy(
                "'<f8'",
                "False",
                "(1, 3)",
                &[f64::NAN.to_le_bytes(); 3].concat(),
            ),
        );
        on_four_ranks(&folder, "part-{rank}.npy -k 2")
            .refuses("error: rank 2: ")
            .notes("NaN");

        let folder = parts();
        std::fs::remove_file(folder.path("part-3.npy")).unwrap();
        on_four_ranks(&folder, "part-{rank}.npy -k 2")
            .refuses("error: rank 3: ")
            .notes("part-3.npy");
        on_four_ranks(&folder, "all.npy -k 2").refuses("{rank}");
    }
}
