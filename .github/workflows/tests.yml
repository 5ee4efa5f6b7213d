# The tests on each system, against the installed package. .ci/run has the checks of style and types.
# Tests of public data are skipped, as they are for anyone who has not set CUELEARN_DATA.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    name: ${{ matrix.os }}, ${{ matrix.resolution }} versions
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        resolution: [lowest-direct, highest]
        include:
          - resolution: lowest-direct
            python: "3.11"
          - resolution: highest
            python: "3.14"
    env:
      MPLBACKEND: Agg
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true
      - if: runner.os == 'Linux'
        run: Rscript -e 'install.packages("reticulate")'
      - run: python -m pip install uv
      - name: Install cuelearn
        run: >-
          python -m uv pip install --system --resolution ${{ matrix.resolution }}
          --requirements pyproject.toml --extra test .
      - run: python -m pytest -n auto -rs
