//! The fuzzers' seeds, which have to stay readable if fuzzing is to get past a header.

#[path = "../../fuzz/readers.rs"]
mod readers;

use std::fs;

#[test]
fn every_seed_is_accepted() {
    let targets = [
        ("tables", readers::tables as fn(&[u8]) -> readers::Outcome),
        ("geography", readers::geography),
    ];
    for (target, read) in targets {
        for seed in fs::read_dir(format!("fuzz/seeds/{target}")).unwrap() {
            let path = seed.unwrap().path();
            let outcome = read(&fs::read(&path).unwrap());
            assert!(outcome.is_ok(), "{}: {outcome:?}", path.display());
        }
    }
}
