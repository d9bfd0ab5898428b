name: Stands in for actions/upload-pages-artifact
inputs:
  path: {}
  include-hidden-files: {}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FROM: ${{ inputs.path }}
      run: cp -a "$FROM" "$RUNNER_TEMP/artifact"
