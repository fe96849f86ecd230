name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      # The runner has Chrome, and Ubuntu's own Chromium is a snap.
      CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/registry
            .tools
            target
          key: tests-${{ hashFiles('Cargo.lock', 'tools/setup.sh') }}
          restore-keys: tests-
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      - run: PATH="$PATH:$CONDA/condabin" tests/run
