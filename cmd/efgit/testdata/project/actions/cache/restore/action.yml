name: Stands in for actions/cache/restore
description: >
  Takes the newest entry whose key starts with the key, or else with each of the others in turn: first among the run's
  own ref's entries, and then the default branch's. While $WORK/cache-is-down exists, it only warns, as the real one does.
inputs:
  path: {}
  key: {}
  restore-keys: {}
outputs:
  cache-hit:
    value: ${{ steps.restore.outputs.cache-hit }}
  cache-primary-key:
    value: ${{ inputs.key }}
runs:
  using: composite
  steps:
    - id: restore
      shell: bash
      env:
        TO: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
        OTHERS: ${{ inputs.restore-keys }}
      run: |
        shopt -s nullglob extglob
        [ ! -e "$WORK/cache-is-down" ] || { echo "::warning::Failed to restore"; exit; }
        for scope in "${GITHUB_REF//\//_}" refs_heads_main; do
          for prefix in "$KEY" $OTHERS; do
            entries=("$WORK/cache/$scope"/+([0-9])-"$prefix"*)
            [ ${#entries[@]} != 0 ] || continue
            found=${entries[-1]##*/}
            mkdir -p "$TO" && cp -a "${entries[-1]}/." "$TO"
            echo "cache restored ${found#*-}"
            [ "${found#*-}" != "$KEY" ] || echo cache-hit=true >>"$GITHUB_OUTPUT"
            exit
          done
        done
