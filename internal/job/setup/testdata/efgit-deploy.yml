# Made from efgit.toml by efgit init, which keeps this file up to date until you edit it. 09a5b4b7f0d7d631
# Deploys the branch to Pages as an artifact. The other efgit workflows start it.
name: efgit deploy

on: workflow_dispatch

permissions: {}

env:
  EFGIT_BRANCH: gh-pages

jobs:
  deploy:
    runs-on: ubuntu-latest
    concurrency: pages
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    permissions:
      contents: read
      pages: write
      id-token: write
    steps:
      - uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: export
          args: _site
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: _site
          include-hidden-files: true
      - uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
        id: deploy
