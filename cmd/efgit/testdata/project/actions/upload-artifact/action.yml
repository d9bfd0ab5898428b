name: Stands in for actions/upload-artifact
inputs:
  name: {}
  path: {}
  include-hidden-files: {}
  if-no-files-found: {}
  overwrite: {}
  retention-days: {}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FROM: ${{ inputs.path }}
        HIDDEN: ${{ inputs.include-hidden-files }}
        OVERWRITE: ${{ inputs.overwrite }}
      run: |
        to=$WORK/artifacts/$GITHUB_RUN_ID/$NAME
        [[ $NAME != *[/:]* ]]
        [[ $FROM != .* || $HIDDEN = true ]]
        [[ ! -e $to || $OVERWRITE = true ]]
        rm -rf "$to" && mkdir -p "$to" && cp -rL "$FROM"/* "$to"
