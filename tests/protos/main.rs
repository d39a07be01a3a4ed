//! The Rust for `minicluster/proto` is committed, which spares each user a protobuf compiler's build.

use std::fs;
use std::path::Path;

const PROTOS: [&str; 7] = [
    "minicluster.proto",
    "gateway.proto",
    "hbase/rpc.proto",
    "hbase/client.proto",
    "hbase/admin.proto",
    "hbase/filter.proto",
    "hbase/hfile.proto",
];

#[test]
fn the_generated_code_is_that_of_the_protos() -> Result<(), Box<dyn std::error::Error>> {
    let (protos, fresh) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../minicluster/proto"),
        tempfile::tempdir()?,
    );
    tonic_prost_build::configure()
        .build_transport(false)
        .emit_rerun_if_changed(false)
        .use_arc_self(true)
        .bytes(".")
        .out_dir(fresh.path())
        .compile_fds(protox::compile(PROTOS, [&protos])?)?;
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
