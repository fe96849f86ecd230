# Builds every file of a release, tries each, and attaches them to a draft. See docs/releasing.md.
name: release

on:
  push:
    tags: ["v*"]
  # A rehearsal, which makes no draft.
  workflow_dispatch:

permissions:
  contents: read

env:
  RELEASE_TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
  RELEASE_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
  RUSTUP_TOOLCHAIN: "1.95"
  PYTHONUTF8: "1"

defaults:
  run:
    shell: bash

jobs:
  portable:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchains
        with:
          target: wasm32-unknown-unknown
      - run: source tools/setup.sh && need_node_modules
      - run: python -m tools.release build sdist npm wasm page chart
      - run: python -m tools.release smoke sdist npm wasm page chart
      - uses: actions/upload-artifact@v6
        with:
          name: portable
          path: dist

  native:
    needs: portable
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, also: image }
          - { platform: linux-arm64-gnu, target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, also: image }
          - { platform: linux-x64-musl, target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64-musl, target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, target: x86_64-apple-darwin, runner: macos-15-intel }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-15 }
          - { platform: win32-x64, target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { platform: win32-arm64, target: aarch64-pc-windows-msvc, runner: windows-11-arm }
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchains
        with:
          target: ${{ matrix.target }}
      - if: matrix.also == 'image'
        run: source tools/setup.sh && need_buildah
      # The addon is tried with the npm package.
      - uses: actions/download-artifact@v7
        with:
          name: portable
          path: dist
      - run: python -m tools.release build --platform ${{ matrix.platform }} cli wheel addon ${{ matrix.also }}
      - if: ${{ !endsWith(matrix.platform, 'musl') }}
        run: python -m tools.release smoke --platform ${{ matrix.platform }} cli wheel addon ${{ matrix.also }}
      - if: endsWith(matrix.platform, 'musl')
        run: >-
          docker run --rm --volume "$PWD:/source" --workdir /source alpine:3.22 sh -c
          'apk add --quiet python3 npm && python3 -B -m tools.release smoke --platform ${{ matrix.platform }} cli wheel addon'
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: |
            dist/*.whl
            dist/*${{ matrix.platform }}*

  draft:
    needs: native
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: python3 -m tools.release build index
      - run: python3 -m tools.release smoke index
      - if: github.ref_type == 'tag'
        run: gh release create "$RELEASE_TAG" --draft --verify-tag --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
