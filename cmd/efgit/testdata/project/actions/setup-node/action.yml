name: Stands in for actions/setup-node
inputs:
  node-version: {}
runs:
  using: composite
  steps:
    - shell: bash
      run: "true"
