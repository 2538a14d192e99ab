name: Install
description: Python, and fedshift in .venv with PyTorch's CPU build

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
        cache: pip
        cache-dependency-path: .ci/known-good.txt
    - run: make install TORCH_BUILD=cpu
      shell: bash
