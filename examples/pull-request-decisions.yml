# Checks a pull request for dead ends, and keeps its decisions in its description.
#
# Copy this to .github/workflows/, and set the repository variable HISTORIAN_SOURCE to what pip
# should install: `git+` and the address of Historian's repository, then `@` and a commit.
name: Decisions

on:
  pull_request:
    types: [opened, reopened, synchronize, edited]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: decisions-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - name: Install Historian
        env:
          SOURCE: ${{ vars.HISTORIAN_SOURCE }}
        run: pipx install "${SOURCE:?Set the repository variable HISTORIAN_SOURCE}"

      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false

      - name: Look for dead ends
        env:
          BASE: ${{ github.event.pull_request.base.ref }}
        run: historian check "origin/$BASE..HEAD"

  describe:
    # A fork's run gets a token that cannot edit the description.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Install Historian
        env:
          SOURCE: ${{ vars.HISTORIAN_SOURCE }}
        run: pipx install "${SOURCE:?Set the repository variable HISTORIAN_SOURCE}"

      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false

      # The description and the entries pass from file to file, and never through the shell.
      - name: Update the description
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
          BASE: ${{ github.event.pull_request.base.ref }}
        run: |
          old="$RUNNER_TEMP/old.md" new="$RUNNER_TEMP/new.md"
          gh pr view "$NUMBER" --json body --template '{{.body}}' > "$old"
          cp "$old" "$new"
          historian summary --pr "origin/$BASE" --into "$new"
          cmp -s "$old" "$new" || gh pr edit "$NUMBER" --body-file "$new"
