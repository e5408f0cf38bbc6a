use std::path::PathBuf;

use warpladder_build::PtxBuilder;

fn main() {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    if let Err(error) = PtxBuilder::new("kernels")
        .copy_to(out.join("kernels.ptx"))
        .build()
    {
        eprintln!("{error}");
        std::process::exit(1);
    }
}
