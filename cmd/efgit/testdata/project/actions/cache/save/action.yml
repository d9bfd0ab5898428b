name: Stands in for actions/cache/save
description: Makes a folder named by the time and the key, so that the newest sorts last.
inputs:
  path: {}
  key: {}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FROM: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
      run: |
        mkdir -p "$WORK/cache" && cp -a "$FROM" "$WORK/cache/$(date +%s%N)-$KEY"
        echo "cache saved $KEY"
