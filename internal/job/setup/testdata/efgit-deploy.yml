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
      - uses: acme/efgit@v1
        with:
          command: export
          args: _site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _site
          include-hidden-files: true
      - uses: actions/deploy-pages@v5
        id: deploy
