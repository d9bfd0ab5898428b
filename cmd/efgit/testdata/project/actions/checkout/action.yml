name: Stands in for actions/checkout
inputs:
  ref: {}
  persist-credentials: {}
outputs:
  commit:
    value: ${{ steps.fetch.outputs.commit }}
runs:
  using: composite
  steps:
    - id: fetch
      shell: bash
      env:
        REF: ${{ inputs.ref || github.ref }}
      run: |
        git init -q
        git fetch -q "$WORK/forge/$GITHUB_REPOSITORY" "$REF"
        git checkout -q FETCH_HEAD
        echo "commit=$(git rev-parse HEAD)" >>"$GITHUB_OUTPUT"
