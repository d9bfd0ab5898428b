name: Stands in for actions/deploy-pages
runs:
  using: composite
  steps:
    - shell: bash
      run: rm -rf "$WORK/pages" && mv "$RUNNER_TEMP/artifact" "$WORK/pages"
