name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    # Debian 12 has the ffmpeg, Mesa and Chromium that the checks are known to pass with.
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        steps: ["", long, gpu_frames, wine, arm macos]
    container: rust:1.95-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the tools
        run: |
          rustup component add clippy rustfmt
          .ci/apt python3-venv
          git config --global --add safe.directory "$PWD"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run ${{ matrix.steps }}
