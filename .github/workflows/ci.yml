name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_TERM_COLOR: always

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - run: echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - run: rustup target add x86_64-pc-windows-gnu x86_64-pc-windows-msvc x86_64-unknown-linux-musl aarch64-apple-darwin
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # bash, zsh, dash, ksh and tcsh stay the system's own.
      - run: brew install direnv elvish fish mise nushell starship tmux xonsh
      - run: cargo clippy --locked --workspace --all-features --all-targets -- -D warnings
      # Without CI, a test that lacks its tool, such as Nix, is skipped.
      - run: env -u CI cargo test --locked --workspace --all-features --no-fail-fast </dev/null

  windows:
    runs-on: windows-2025
    timeout-minutes: 60
    env:
      ENVRIG_TEST_THROWAWAY_ACCOUNT: 1
    steps:
      - uses: actions/checkout@v4
      - run: cargo clippy --locked --workspace --all-features --all-targets -- -D warnings
      - run: cargo test --locked --workspace --all-features --no-fail-fast -- --include-ignored
