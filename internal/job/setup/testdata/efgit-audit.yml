# Made from efgit.toml by efgit init, which keeps this file up to date until you edit it. 7a16b7476b23af39
# Folds a database of its own from a second node, and compares every publication with it.
# Nothing else can notice a log that the hourly workflow's node left out.
name: efgit audit

on:
  schedule:
    - cron: "23 2 * * 1"
  workflow_dispatch:
    inputs:
      ref:
        description: The ref that the rest applies to
        type: choice
        options: [main]
        default: main
      refold:
        description: Fold the audit's database again
        type: choice
        options: ["no", nothing]
        default: "no"

concurrency: efgit-audit

permissions: {}

env:
  EFGIT_SITE_URL: https://acme.github.io/game/publication.json
  DB: file:${{ github.workspace }}/.efgit/indexer.db

jobs:
  fetch:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {ref: main, artifact: efgit-db-main}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - name: Take efgit.toml, and nothing else, from the default branch
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          sparse-checkout: /efgit.toml
          sparse-checkout-cone-mode: false
          persist-credentials: false
      - name: Check that it is there
        id: settings
        run: test -f efgit.toml || { echo "::error::The default branch has no efgit.toml."; exit 1; }
      - name: Get the audit's database from its draft release
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: database fetch --audit
          label: ${{ matrix.ref }}
          refold: ${{ inputs.ref == matrix.ref && inputs.refold || '' }}
      - name: Hand it over
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.artifact }}
          path: .efgit
          include-hidden-files: true
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  fold:
    needs: fetch
    strategy:
      fail-fast: false
      matrix:
        include:
          - {ref: main, artifact: efgit-db-main}
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      BUNDLE: ${{ github.workspace }}/dist/processor.js
      SOURCE: ${{ github.workspace }}/deployments/base
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ matrix.ref }}
          persist-credentials: false
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: lts/*
          package-manager-cache: false
      - name: Build the bundle
        run: |
          npm ci
          npm run build
      - name: Take the database
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: ${{ matrix.artifact }} # unlike a name, it may match nothing
          merge-multiple: true
          path: .efgit
      - name: Check the database, and make room in it
        id: trim
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: database trim
          cache-binary: true
          source: ${{ env.SOURCE }}
      - name: Fold
        id: fold
        if: steps.trim.outputs.outcome == 'prepared'
        shell: efgit database fold {0} # bash, stopped at a limit, or after 10 minutes without a write
        run: |
          npm exec --no -- etherfold build -p "$BUNDLE" --store sqlite --db "$DB" --override -d "$SOURCE"
        env:
          ETH_NODE_URI: ${{ secrets.AUDIT_NODE_URI }}
      - name: Add the bundle and its commit
        if: steps.fold.outcome == 'success'
        run: cp "$BUNDLE" .efgit/processor.js && git rev-parse HEAD >.efgit/commit
      - name: Hand it over, even half folded
        if: ${{ !cancelled() && steps.trim.outcome == 'success' }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.artifact }}
          path: .efgit
          include-hidden-files: true
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  compare:
    needs: fold
    if: ${{ !cancelled() && needs.fold.result != 'skipped' }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {ref: main, artifact: efgit-db-main}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      actions: write # to delete the artifact
    steps:
      - name: Take efgit.toml, and nothing else, from the default branch
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          sparse-checkout: /efgit.toml
          sparse-checkout-cone-mode: false
          persist-credentials: false
      - name: Check that it is there
        id: settings
        run: test -f efgit.toml || { echo "::error::The default branch has no efgit.toml."; exit 1; }
      - name: Take the database
        id: download
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: ${{ matrix.artifact }} # unlike a name, it may match nothing
          merge-multiple: true
          path: .efgit
      - name: See what the fold has left
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: database receive
          label: ${{ matrix.ref }}
          artifact: ${{ matrix.artifact }}
      - name: Compare every publication with it
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: verify --history
          db: ${{ env.DB }}
          processor: .efgit/processor.js
      - name: Save it, even half folded
        if: ${{ !cancelled() && steps.download.outcome == 'success' }}
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: database keep --audit
          label: ${{ matrix.ref }}
