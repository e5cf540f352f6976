# A tag such as v0.1.0 makes a draft release. Started by hand, it only builds and tries the files.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, windows-2022, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - name: Keep the licences' links and the scripts' line ends
        run: git config --global core.symlinks true && git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - name: Install the tools
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          rustup default stable
          python -m pip install 'maturin>=1.9.4,<2'
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: .github/package.sh
        env:
          PYTHON: python
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.os }}
          path: target/dist
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Pack the nodes for ComfyUI's registry
        env:
          PUBLISHER: ${{ vars.COMFY_PUBLISHER || github.repository_owner }}
        run: python3 comfyui/pack.py velatura-*.whl --publisher "$PUBLISHER" --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum velatura-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes velatura-* SHA256SUMS
