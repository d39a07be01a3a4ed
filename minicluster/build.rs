//! Generates the RPC clients and services. protox parses the `.proto` file, so no `protoc` is needed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    tonic_prost_build::configure()
        .build_transport(false)
        .use_arc_self(true)
        .bytes(".")
        .compile_fds(protox::compile(["minicluster.proto"], ["proto"])?)?;
    Ok(())
}
