# An image that runs `minicluster up` for HBase's clients on the host. See docs/command-line.md.
#
#   docker build --tag minicluster .
#   docker run --rm -p 127.0.0.1:2181:2181 -p 127.0.0.1:7070-7071:7070-7071 \
#       -p 127.0.0.1:16020-16024:16020-16024 minicluster
FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package minicluster

FROM debian:bookworm-slim
COPY --from=build /source/target/release/minicluster /usr/local/bin/
USER nobody
EXPOSE 2181 7070 7071 16020-16024
# Further arguments override these.
ENTRYPOINT ["minicluster", "up", "--bind=0.0.0.0", "--advertise=localhost", "--hbase-ports=16020"]
