name: Stands in for actions/setup-go
inputs:
  go-version: {}
  cache: {}
runs:
  using: composite
  steps:
    - shell: bash
      run: "true"
