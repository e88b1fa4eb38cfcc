# Builds every package for every platform. A tag such as v0.1.0 also drafts a release of them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUST_VERSION: "1.95"

jobs:
  build:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # Linux builds run in the PyPA images, so that all they make runs on an old libc.
        include:
          - { platform: linux-gnu-x86_64, runner: ubuntu-24.04, image: manylinux_2_28_x86_64 }
          - { platform: linux-gnu-arm64, runner: ubuntu-24.04-arm, image: manylinux_2_28_aarch64 }
          - { platform: linux-musl-x86_64, runner: ubuntu-24.04, image: musllinux_1_2_x86_64 }
          - { platform: linux-musl-arm64, runner: ubuntu-24.04-arm, image: musllinux_1_2_aarch64 }
          - { platform: macos-x86_64, runner: macos-15-intel }
          - { platform: macos-arm64, runner: macos-15 }
    env:
      PLATFORM: ${{ matrix.platform }}
      IMAGE: ${{ matrix.image }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - run: mkdir dist

      - name: Build and try the wheel, the C library and the command (Linux)
        if: runner.os == 'Linux'
        run: >-
          docker run --rm --volume "$PWD:/src" --workdir /src --env PLATFORM --env RUST_VERSION
          --env PYTHON=python3.12 "quay.io/pypa/$IMAGE" sh .github/workflows/build-release.sh
      - name: Build and try the wheel, the C library and the command (macOS)
        if: runner.os == 'macOS'
        run: PYTHON=python3 sh .github/workflows/build-release.sh

      - name: Pack the addon
        run: |
          node bindings-node/build.js "target/release/libwiderow_node.$SUFFIX"
          mv "$(npm pack --ignore-scripts --silent)" "dist/widerow-node-$PLATFORM.tgz"
        env:
          SUFFIX: ${{ runner.os == 'macOS' && 'dylib' || 'so' }}
      - name: Try the addon
        run: |
          mkdir "$RUNNER_TEMP/addon" && cd "$RUNNER_TEMP/addon"
          npm install --ignore-scripts "$GITHUB_WORKSPACE/dist/widerow-node-$PLATFORM.tgz"
          echo 'require("widerow").connect("data").then((db) => db.close())' > try.js
          case $PLATFORM in
            *musl*) docker run --rm --volume "$PWD:/addon" --workdir /addon node:24-alpine node try.js ;;
            *) node try.js ;;
          esac

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/
          if-no-files-found: error

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup default "$RUST_VERSION"
      - run: pipx run maturin sdist --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist/
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [build, source]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sha256sum widerow* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes widerow* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
