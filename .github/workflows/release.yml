# Builds the binary for each platform, packs all of them into the kits, and attaches those to a release.
name: release
on:
  push:
    tags: ["v*"]

jobs:
  binary:
    strategy:
      matrix:
        # The oldest Ubuntu on offer, so that the binary needs no recent glibc.
        include:
          - { platform: linux-amd64, runner: ubuntu-22.04 }
          - { platform: linux-arm64, runner: ubuntu-22.04-arm }
          - { platform: darwin-amd64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: windows-amd64, runner: windows-2022 }
    runs-on: ${{ matrix.runner }}
    env:
      # Cargo's default, which optimizes across a crate's codegen units. See Cargo.toml.
      CARGO_PROFILE_RELEASE_LTO: "false"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      # This builds the binary, and runs the test kit's own tests on it.
      - run: mvn --batch-mode --file minicluster/kits/java --projects testkit --also-make verify
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.platform }}
          path: minicluster/kits/java/testkit/target/classes/minicluster/testkit/bin
          if-no-files-found: error
      - uses: actions/setup-python@v5
        with: { python-version: "3.10" }
      - name: Build the wheel, and run the Python kit's own tests on it
        shell: bash
        working-directory: minicluster/kits/python
        run: |
          pip install maturin pytest pytest-xdist
          maturin build --release --out wheels
          pip install wheels/*.whl
          pytest
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.platform }}
          path: minicluster/kits/python/wheels
          if-no-files-found: error

  packages:
    needs: binary
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - uses: actions/download-artifact@v4
        with: { pattern: binary-*, path: binaries, merge-multiple: true }
      - run: minicluster/kits/package -Dminicluster.binaries="$PWD/binaries"
      - uses: actions/download-artifact@v4
        with: { pattern: wheel-*, path: target/dist/python, merge-multiple: true }
      - name: Attach the packages to a release
        working-directory: target/dist
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          for directory in maven go bin/*; do
            tar --create --gzip --file "minicluster-$(basename "$directory").tar.gz" "$directory"
          done
          gh release create "$GITHUB_REF_NAME" --generate-notes ./*.tar.gz python/*.whl
