//! Prepares what the binary embeds: it watches the migrations, and bundles the web page.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use flate2::{Compression, write::GzEncoder};

/// What working on the page leaves beside its sources.
const GENERATED: [&str; 3] = ["node_modules", "dist", "schema.d.ts"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=migrations");
    if env::var_os("CARGO_FEATURE_PAGE").is_some() {
        let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
        bundle_page(&out.join("web"))?;
    }
    Ok(())
}

/// Leaves each asset in `dist`, and a gzipped copy beside it.
fn bundle_page(web: &Path) -> io::Result<()> {
    if web.exists() {
        fs::remove_dir_all(web)?;
    }
    copy_sources(Path::new("src/web"), web)?;
    npm(
        web,
        "ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund",
    );
    npm(web, "run bundle");
    for asset in fs::read_dir(web.join("dist"))?.collect::<io::Result<Vec<_>>>()? {
        let packed = fs::File::create(asset.path().with_added_extension("gz"))?;
        let mut encoder = GzEncoder::new(packed, Compression::best());
        encoder.write_all(&fs::read(asset.path())?)?;
        encoder.finish()?;
    }
    Ok(())
}

fn copy_sources(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        if GENERATED.iter().any(|generated| name == *generated) {
            continue;
        }
        if path.is_dir() {
            copy_sources(&path, &to.join(name))?;
        } else {
            println!("cargo::rerun-if-changed={}", path.display());
            fs::copy(&path, to.join(name))?;
        }
    }
    Ok(())
}

fn npm(folder: &Path, arguments: &str) {
    let status = Command::new("npm")
        .args(arguments.split(' '))
        .current_dir(folder)
        .status()
        .expect("the web page needs npm: install Node.js, or build with --no-default-features");
    assert!(status.success(), "`npm {arguments}` failed");
}
