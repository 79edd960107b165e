name: Release

# A tag publishes. A run that is started by hand only builds and tests.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  CARGO_TERM_COLOR: always

jobs:
  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: The tag names the version
        if: github.event_name == 'push'
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid --locked envrig-cli | sed 's/.*[@#]//')"
      - run: >-
          rustup target add aarch64-unknown-linux-gnu {aarch64,x86_64}-unknown-linux-musl {aarch64,x86_64}-apple-darwin
          x86_64-pc-windows-gnu aarch64-pc-windows-gnullvm
      - run: scripts/packages --all
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/dist
          if-no-files-found: error

  test:
    needs: packages
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      ENVRIG_TEST_THROWAWAY_ACCOUNT: 1
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: target/packages
      - run: scripts/test-installed target/packages
      # Without CI, a test that lacks its shell or tool is skipped. ci.yml runs those.
      - run: env -u CI cargo test --locked --package envrig --package envrig-cli --all-features </dev/null
      - if: runner.os == 'Linux'
        run: rustup target add "$(uname -m)-unknown-linux-musl"
      - run: scripts/release
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.os }}
          path: target/dist/*.tar.gz
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    # npm and PyPI must know this workflow as a trusted publisher, so that no token is stored.
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: files
          merge-multiple: true
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm publish --access public ./files/envrig-*.tgz
      - run: mkdir dist && cp files/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes files/*
        env:
          GH_TOKEN: ${{ github.token }}
