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
        scope=$WORK/cache/${GITHUB_REF//\//_}
        mkdir -p "$scope" && cp -a "$FROM" "$scope/$(date +%s%N)-$KEY"
        echo "cache saved $KEY"
