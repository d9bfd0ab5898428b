name: Stands in for actions/setup-node
inputs:
  node-version: {}
  node-version-file: {}
  package-manager-cache: {}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FILE: ${{ inputs.node-version-file }}
      run: '[ -z "$FILE" ] || echo "Node.js $(<"$FILE")"'
