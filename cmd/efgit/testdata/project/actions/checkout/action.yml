name: Stands in for actions/checkout
inputs:
  ref: {}
  sparse-checkout: {}
  sparse-checkout-cone-mode: {}
  token:
    default: ${{ github.token }}
  persist-credentials:
    default: "true"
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
        ONLY: ${{ inputs.sparse-checkout }}
        KEPT: ${{ inputs.persist-credentials == 'true' && inputs.token || '' }}
      run: |
        git init -q
        git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        [ -z "$KEPT" ] || git config checkout.token "$KEPT"
        [ -z "$ONLY" ] || git sparse-checkout set --no-cone "$ONLY"
        git fetch -q "$WORK/forge/$GITHUB_REPOSITORY" "$REF"
        git checkout -q FETCH_HEAD
        echo "commit=$(git rev-parse HEAD)" >>"$GITHUB_OUTPUT"
