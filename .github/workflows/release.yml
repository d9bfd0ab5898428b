name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"] # not the moving v1 that users of the Action follow

permissions: {}

jobs:
  # Not "go test" on the runner itself, whose Ubuntu does not let Chromium make its sandbox.
  check:
    uses: ./.github/workflows/ci.yml
    permissions:
      contents: read

  release:
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # for the changelog
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false # nothing that another workflow could have written goes into a release
      - uses: goreleaser/goreleaser-action@v7
        with:
          version: "~> v2"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
          GORELEASER_CURRENT_TAG: ${{ github.ref_name }}
