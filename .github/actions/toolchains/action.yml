name: toolchains
description: Installs Rust, Python, Node and the tools that build a release.

inputs:
  target:
    description: The Rust target to build for.
    required: true

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.13"
    - uses: actions/setup-node@v5
      with:
        node-version: 22
    - shell: bash
      env:
        TARGET: ${{ inputs.target }}
      run: |
        rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update --target "$TARGET"
        python -m pip install --requirement tools/release/requirements.txt
