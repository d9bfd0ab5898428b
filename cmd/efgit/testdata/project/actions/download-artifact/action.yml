name: Stands in for actions/download-artifact
description: A pattern that matches nothing is no error.
inputs:
  pattern: {}
  merge-multiple: {}
  path: {}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.pattern }}
        TO: ${{ inputs.path }}
      run: |
        from=$WORK/artifacts/$GITHUB_RUN_ID/$NAME
        [ ! -e "$from" ] || { mkdir -p "$TO" && cp -r "$from/." "$TO"; }
