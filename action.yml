name: efgit
description: Publish an etherfold indexer's state to a pages branch, or run another efgit command.
branding:
  icon: database
  color: green

inputs:
  command:
    description: The command, such as publish, preview publish, prune, verify or wait.
    default: publish
  args:
    description: Further arguments, one a line. No shell reads them, so they take no quotes.
  tolerate:
    description: Reasons of refusal that give a warning and do not fail the step, such as older-cut. Also not-served.
  restore:
    description: If true, restore a publication that an ordinary commit has damaged, and run the command again.
  cache-binary:
    description: If true, keep efgit's binary in the Actions cache. Any job can write there, so set this only in a job that cannot write.
  token:
    description: A token for the repo input, if that is another repository.
  signing-key:
    description: The text of the private key's file, from a secret. It is EFGIT_SIGNING_KEY for efgit, and for no other step.
  github-token:
    description: The token for this repository and its pull requests.
    default: ${{ github.token }}
  site-url:
    description: The URL of production's index or of its folder. By default wait-served, or else the repository's github.io address.
  mirrors:
    description: Further repositories that get the same write, one a line. A URL may hold a token as its password.

  # Each of these is the flag of the same name.
  repo:
    description: The repository that holds the branch, as owner/name or a URL, then any mirrors, one a line. By default this one.
  branch:
    description: The pages branch. By default gh-pages.
  prefix:
    description: The publication's folder on the site.
  site-root:
    description: The folder of the branch that the host serves.
  db:
    description: The indexer's database, as a path or a libSQL URL.
  from:
    description: A directory that etherfold published to, in place of db.
  processor:
    description: The app's bundle.
  indexer:
    description: The indexer's name, if the database has several.
  history:
    description: How much history a snapshot carries, as none, all or a number of blocks.
  finality:
    description: The finality that the database was folded with.
  stream-config:
    description: The stream config as JSON, for a fold that used filters.
  seed:
    description: If true, publish the stream's seed too.
  seed-every:
    description: Leave a seed alone until it is this old.
  with-bundle:
    description: If true, store the bundle too.
  page:
    description: If true, publish the page that shows the index.
  skip-idle:
    description: Publish nothing while the rows are the same and the entry is younger than this.
  floor-every:
    description: Hold the snapshots' floor still for this long, so that a push costs only what changed.
  label:
    description: Labels, such as the ref, one a line. A publication points them at its generation, and verify checks each.
  correct:
    description: If true, publish although the database contradicts the entry, and withdraw what was wrong. Nothing is then tolerated.
  max-site-size:
    description: Refuse to grow the site past this size.
  source-commit:
    description: The commit that the bundle was built from.
  wait-served:
    description: Wait until this URL serves the publication.
  wait-timeout:
    description: How long to wait for that.
  pr:
    description: The pull request of a preview.
  comment:
    description: If true, keep a comment on the pull request up to date.
  app-url:
    description: A template for the comment's link to the app.
  older-than:
    description: Prune bodies that were superseded longer ago than this.
  fit:
    description: Prune the oldest superseded bodies until the site is no larger than this.
  url:
    description: The index to verify.
  max-age:
    description: Fail verification if the newest entry, or that of any label, is older than this.
  key:
    description: The project's public keys, one a line.
  source:
    description: The app's source file or deployments folder.
  refold:
    description: Make database fetch or prepare start again, from the seed, from nothing or from the last good copy.
  result:
    description: The json output of the publish step, for database keep.
  cache-key:
    description: The start of a database's keys in the Actions cache, for the database commands.
  artifact:
    description: The artifact that has brought a database, for database receive.
  dry-run:
    description: If true, write nothing.

outputs:
  outcome:
    description: For a publication, one of published, unchanged, skipped, refused and failed.
    value: ${{ steps.efgit.outputs.outcome }}
  reason:
    description: The stable reason of a refusal or a failure.
    value: ${{ steps.efgit.outputs.reason }}
  generation:
    description: The generation's digest.
    value: ${{ steps.efgit.outputs.generation }}
  commit:
    description: The commit on the pages branch.
    value: ${{ steps.efgit.outputs.commit }}
  compared:
    description: True if the database was compared with the entry, and agrees with it.
    value: ${{ steps.efgit.outputs.compared }}
  mirrors:
    description: The result at each mirror, as a JSON list.
    value: ${{ steps.efgit.outputs.mirrors }}
  index-url:
    description: The URL of the index, for the app.
    value: ${{ steps.efgit.outputs.index-url }}
  json:
    description: All that the command prints with --json.
    value: ${{ steps.efgit.outputs.json }}

# efgit is built from this very checkout, so the binary is the one that the "uses" line pins.
runs:
  using: composite
  steps:
    - name: Name the build after its source
      id: build
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find . \( -name .git -o -name node_modules \) -prune -o -type f -print0 |
          sort -z | xargs -0 git hash-object -- | git hash-object --stdin)
        key=efgit-$RUNNER_OS-$RUNNER_ARCH-$digest
        echo "key=$key" >>"$GITHUB_OUTPUT"
        echo "dir=$RUNNER_TEMP/$key" >>"$GITHUB_OUTPUT"
        [ -d "$RUNNER_TEMP/$key" ] || echo "absent=true" >>"$GITHUB_OUTPUT"
    - id: cache
      if: steps.build.outputs.absent && inputs.cache-binary == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.build.outputs.key }}
        path: ${{ steps.build.outputs.dir }}
    - if: steps.build.outputs.absent && steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
      with:
        go-version: stable
        cache: false
    - name: Build efgit
      id: compile
      if: steps.build.outputs.absent && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        DIR: ${{ steps.build.outputs.dir }}
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$DIR/" ./cmd/efgit
    - if: steps.compile.outcome == 'success' && inputs.cache-binary == 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.build.outputs.key }}
        path: ${{ steps.build.outputs.dir }}
    - name: Run efgit
      id: efgit
      shell: bash
      env:
        DIR: ${{ steps.build.outputs.dir }}
        EFGIT_ACTION_INPUTS: ${{ toJSON(inputs) }}
        EFGIT_TOKEN: ${{ inputs.token || env.EFGIT_TOKEN }}
        EFGIT_SIGNING_KEY: ${{ inputs.signing-key || env.EFGIT_SIGNING_KEY }}
        EFGIT_SITE_URL: ${{ inputs.site-url || env.EFGIT_SITE_URL }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
      run: |
        echo "$DIR" >>"$GITHUB_PATH"
        exec "$DIR/efgit" action
