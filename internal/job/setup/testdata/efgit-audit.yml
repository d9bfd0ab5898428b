# Folds a database of its own from a second node, and compares every publication with it.
# Nothing else can notice a log that the hourly workflow's node left out.
name: efgit audit

on:
  schedule:
    - cron: "23 2 * * 1"
  workflow_dispatch:
    inputs:
      refold:
        description: Fold the audit's database again
        type: choice
        options: ["no", nothing]

permissions: {}

env:
  EFGIT_BRANCH: gh-pages
  EFGIT_SITE_URL: https://acme.github.io/game/publication.json
  BUNDLE: dist/processor.js
  SOURCE: deployments/base

jobs:
  audit:
    strategy:
      fail-fast: false
      matrix:
        ref: [main]
    runs-on: ubuntu-latest
    concurrency: efgit-audit-${{ matrix.ref }}
    permissions:
      contents: write
    env:
      DB: file:${{ github.workspace }}/.efgit/indexer.db
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ matrix.ref }}
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: lts/*
      - name: Build the bundle
        run: |
          npm ci && npm run build
      - name: Get the audit's database from its draft release
        id: prepare
        uses: acme/efgit@v1
        with:
          command: database prepare --audit
          label: ${{ matrix.ref }}
          refold: ${{ inputs.refold }}
          source: ${{ env.SOURCE }}
      - name: Fold
        shell: efgit database fold {0}
        env:
          ETH_NODE_URI: ${{ secrets.AUDIT_NODE_URI }}
        run: |
          npx etherfold build -p "$BUNDLE" --store sqlite --db "$DB" --override -d "$SOURCE"
      - name: Compare every publication with it
        uses: acme/efgit@v1
        with:
          command: verify --history
          db: ${{ env.DB }}
          processor: ${{ env.BUNDLE }}
      - name: Save it, even half folded
        if: ${{ !cancelled() && steps.prepare.outcome == 'success' }}
        uses: acme/efgit@v1
        with:
          command: database keep --audit
          label: ${{ matrix.ref }}
