//! No text makes the simulator panic or hang.

#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = exercise::parse_and_run(text);
});
