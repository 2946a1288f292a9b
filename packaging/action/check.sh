#!/usr/bin/env bash
# The action's second step: runs the commands under gpuleak, annotates the findings and writes the step's summary.
set -euo pipefail

reports=$(mktemp -d "$RUNNER_TEMP/gpuleak.XXXXXX")
read -r -d '' -a options <<<"$INPUT_OPTIONS" || true
options+=(--fail-on "$INPUT_FAIL_ON" --dir "$reports/records")
[[ -z $INPUT_BASELINE ]] || options+=(--baseline "$INPUT_BASELINE")
[[ -z $INPUT_SUPPRESSIONS ]] || options+=(--suppressions "$INPUT_SUPPRESSIONS")

status=0
"$INPUT_EXECUTABLE" run "${options[@]}" \
  --format github -o - --format markdown -o "$GITHUB_STEP_SUMMARY" \
  --format json -o "$reports/gpuleak.json" --format sarif -o "$reports/gpuleak.sarif" \
  --format junit -o "$reports/gpuleak.xml" --format html -o "$reports/gpuleak.html" \
  -- bash -eo pipefail -c "$INPUT_RUN" || status=$?

printf 'status=%s\nreports=%s\n' "$status" "$reports" >>"$GITHUB_OUTPUT"
exit "$status"
