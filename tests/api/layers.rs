//! Holds the imports to the order of the layers in `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

/// From the top down.
const LAYERS: [&str; 10] = [
    "cli", "api", "jobs", "store", "settings", "formats", "analysis", "models", "stats", "air",
];
/// This layer and those below it run without a server.
const FIRST_PURE: &str = "analysis";

/// A module's files, without those that hold only tests.
fn sources(module: &Path) -> Vec<PathBuf> {
    let file = module.with_extension("rs");
    if module.file_stem().is_some_and(|name| name == "tests") {
        Vec::new()
    } else if module.is_dir() {
        let entries = fs::read_dir(module).unwrap();
        entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect()
    } else {
        Vec::from_iter(file.exists().then_some(file))
    }
}

#[test]
fn imports_point_down() {
    for (depth, layer) in LAYERS.iter().enumerate() {
        let above = LAYERS[..depth].iter().map(|name| format!("crate::{name}"));
        // A grouped import would hide the layers that it names.
        let mut forbidden = Vec::from_iter(above.chain(["crate::{".to_owned()]));
        if LAYERS[..=depth].contains(&FIRST_PURE) {
            forbidden.extend(["axum::", "sqlx::", "tokio::"].map(String::from));
        }
        let files = sources(&Path::new("src").join(layer));
        assert!(!files.is_empty(), "{layer} has no files");
        for file in files {
            let source = fs::read_to_string(&file).unwrap();
            for path in &forbidden {
                assert!(!source.contains(path), "{} uses {path}", file.display());
            }
        }
    }
}

#[test]
fn every_module_has_a_place_among_the_layers() {
    let root = fs::read_to_string("src/lib.rs").unwrap();
    for module in root
        .lines()
        .filter_map(|line| line.strip_prefix("pub mod "))
    {
        assert!(LAYERS.contains(&module.trim_end_matches(';')), "{module}");
    }
}
