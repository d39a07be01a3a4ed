//! The Rust for the project's protos is committed, which spares each user a protobuf compiler's build.

use std::fs;
use std::path::Path;

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn the_clusters_generated_code_is_that_of_its_protos() -> Outcome {
    check("minicluster/proto", &["minicluster.proto", "gateway.proto"])
}

#[test]
fn the_hbase_clients_generated_code_is_that_of_its_protos() -> Outcome {
    let names = ["rpc", "client", "admin", "filter", "hfile"];
    check("minicluster/hbase-client/proto", &names.map(|name| format!("hbase/{name}.proto")))
}

fn check(directory: &str, names: &[impl AsRef<Path>]) -> Outcome {
    let protos = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(directory);
    let fresh = tempfile::tempdir()?;
    prost_build::Config::new()
        .bytes(["."])
        .out_dir(fresh.path())
        .compile_fds(protox::compile(names, [&protos])?)?;
    for file in fs::read_dir(fresh.path())? {
        let (file, committed) =
            file.map(|it| (it.path(), protos.join("generated").join(it.file_name())))?;
        if std::env::var_os("REGENERATE").is_some() {
            fs::copy(&file, &committed)?;
        }
        let advice = "is out of date; run REGENERATE=1 cargo test -p minicluster-protos";
        assert!(fs::read(&file)? == fs::read(&committed)?, "{} {advice}", committed.display());
    }
    Ok(())
}
