# A tag such as v0.1.0 makes a draft release with an archive and a wheel for each system, and the sdist.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid rlit | sed 's/.*[#@]//')"
      - uses: actions/upload-artifact@v4
        with:
          name: dist-source
          path: dist

  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
          - { runner: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      ARCHIVE: rlit-${{ github.ref_name }}-${{ matrix.target }}
      # So that the programs need no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -Ctarget-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          # Built in a container with glibc 2.17. A musl build would have no warm starts.
          manylinux: "2014"
          args: --release --strip --out wheels
      - name: Install the wheel, and run tests with it
        run: |
          python -m pip install --no-index wheels/*.whl
          mkdir "$RUNNER_TEMP/suite" && cd "$RUNNER_TEMP/suite"
          printf '%s\n' 'import lit.formats' 'config.suffixes, config.test_format = [".test"], lit.formats.ShTest()' > lit.cfg.py
          printf '%s\n' 'RUN: git --version | FileCheck %s' 'CHECK: git version' > a.test
          rlit -v .
          python "$(dirname "$(command -v rlit)")/rlit-launcher.py" -v .
          git --version | FileCheck a.test
      - name: Put the wheel's programs in an archive
        run: |
          mkdir dist "$ARCHIVE"
          cp wheels/*.whl dist/
          python -m zipfile --extract wheels/*.whl unpacked
          install unpacked/*.data/scripts/* "$ARCHIVE"
          cp -R README.md LICENSE docs "$ARCHIVE"
          if [ "$RUNNER_OS" = Windows ]; then
            python -m zipfile --create "dist/$ARCHIVE.zip" "$ARCHIVE"
          else
            tar -czf "dist/$ARCHIVE.tar.gz" "$ARCHIVE"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.target }}
          path: dist

  # The only job that can write, and it builds and runs nothing of the project.
  draft:
    needs: [sdist, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum rlit-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes rlit-* SHA256SUMS
