# Has smith work on an issue that gets the label "smith", and keeps its patch and its session.
# Copy this file to .github/workflows/. `smith docs ci` says what to set.
name: Fix an issue with smith

on:
  issues:
    types: [labeled]

permissions:
  contents: read

jobs:
  fix:
    # Only people with triage rights can add a label, so a stranger cannot spend your money.
    if: github.event.label.name == 'smith'
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    concurrency: smith-${{ github.event.issue.number }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # Install your project's tools and dependencies here. The model's commands have no network.

      - name: Install smith
        env:
          ARCHIVE_URL: ${{ vars.SMITH_ARCHIVE_URL }}
          ARCHIVE_SHA256: ${{ vars.SMITH_ARCHIVE_SHA256 }}
        run: |
          mkdir "$RUNNER_TEMP/smith" "$RUNNER_TEMP/result"
          cd "$RUNNER_TEMP/smith"
          curl --fail --silent --show-error --location --output archive "$ARCHIVE_URL"
          echo "$ARCHIVE_SHA256  archive" | shasum --algorithm 256 --check
          tar -xf archive --strip-components=1
          echo "$PWD" >>"$GITHUB_PATH"

      - name: Run smith
        timeout-minutes: 30 # less than the job's, so that the session is still kept
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          # Anyone can write these. In the script itself they would run as shell code.
          ISSUE_TITLE: ${{ github.event.issue.title }}
          ISSUE_BODY: ${{ github.event.issue.body }}
        run: |
          # The runner obeys some lines of a step's output, and the model writes part of it.
          resume=$(openssl rand -hex 16)
          echo "::stop-commands::$resume"
          trap 'echo "::$resume::"' EXIT
          printf 'Issue: %s\n\n%s\n' "$ISSUE_TITLE" "$ISSUE_BODY" |
            smith --print --until 'make test' --max-cost 2 --session-dir "$RUNNER_TEMP/result" \
              - 'Fix this issue, and add a test for it.'

      - name: Make the patch
        run: |
          git add --all
          git diff --cached --binary "$GITHUB_SHA" >"$RUNNER_TEMP/result/fix.patch"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: smith-${{ github.event.issue.number }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/result
          retention-days: 7
