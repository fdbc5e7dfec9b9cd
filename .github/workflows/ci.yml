name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Install PyTorch's CPU build, in place of gigabytes of CUDA
        run: |
          python -m venv .venv
          pipx run uv pip install --python .venv --torch-backend cpu "$(grep '^torch==' constraints.txt)"
      - run: bash .ci/run

  core:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.x" }
          - { os: macos-latest, python: "3.12" }
          - { os: windows-latest, python: "3.12" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - run: git config --global core.autocrlf false # fixtures are compared byte for byte
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install . hypothesis pytest pytest-timeout
      - run: combiner demo -o demo
      - run: python -X utf8 -m pytest tests/test_promises.py tests/combiner/model tests/combiner/rules tests/combiner/tuning tests/features/metrics
