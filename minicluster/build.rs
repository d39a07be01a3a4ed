//! Generates the RPC clients and services. protox parses the `.proto` files, so no `protoc` is needed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut files = vec!["minicluster.proto"];
    if cfg!(feature = "net") {
        files.push("gateway.proto");
    }
    if cfg!(feature = "hbase") {
        files.extend(["hbase/rpc.proto", "hbase/client.proto", "hbase/admin.proto"]);
        files.push("hbase/filter.proto");
    }
    tonic_prost_build::configure()
        .build_transport(false)
        .use_arc_self(true)
        .bytes(".")
        .compile_fds(protox::compile(files, ["proto"])?)?;
    Ok(())
}
