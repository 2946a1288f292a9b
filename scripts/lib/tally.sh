# shellcheck shell=bash
# Runs checks, goes on after a failure, and counts.

passed=0 failed=0 skipped=0 failures=()

# Usage: check NAME COMMAND...
# A command that ends on a line like "3 passed, 1 failed" counts as that many tests, and any other as one.
check() {
  local name=$1 log status=0 started=$SECONDS last
  shift
  echo "== $name"
  log=$(mktemp)
  "$@" </dev/null 2>&1 | tee "$log" || status=$?
  last=$(tail -n 1 "$log")
  rm "$log"
  [[ $last =~ ([0-9]+)\ skipped ]] && ((skipped += BASH_REMATCH[1]))
  if [[ $last =~ ([0-9]+)\ passed ]]; then
    ((passed += BASH_REMATCH[1]))
  elif ((status == 0)); then
    ((++passed))
  fi
  if ((status != 0)); then
    failures+=("$name")
    if [[ $last =~ ([1-9][0-9]*)\ failed ]]; then ((failed += BASH_REMATCH[1])); else ((++failed)); fi
  fi
  echo "-- $name: $( ((status == 0)) && echo ok || echo FAILED) after $((SECONDS - started)) s"
  return "$status"
}

# For a check whose tools are missing. Always fails, so that the caller can return.
cannot_run() {
  echo "== $1: not run, for want of the packages named above"
  if [[ -n ${CI:-} ]]; then
    failures+=("$1 (tools missing)")
    ((++failed))
  else
    ((++skipped))
  fi
  return 1
}

# Usage: needs NAME GROUP...
needs() { require "${@:2}" || cannot_run "$1"; }

count_apart() {
  passed=0 failed=0 skipped=0 failures=()
  renice -n 19 -p $BASHPID >/dev/null
  "$@"
  printf '%s\n' "$passed" "$failed" "$skipped" "${failures[@]}" >"$background_folder/counts"
}

# Usage: start_in_background COMMAND...
# For checks that use whatever time the others leave idle. Their output and counts wait for join_background.
start_in_background() {
  background_folder=$(mktemp -d)
  # In a process group of its own, so that all of it can be stopped.
  set -m
  count_apart "$@" </dev/null >"$background_folder/log" 2>&1 &
  background=$!
  set +m
  trap 'kill -- "-$background" 2>/dev/null; rm -r "$background_folder"' EXIT
}

join_background() {
  local counts=(0 1 0 "the checks in the background, which ended early")
  tail --lines=+1 --follow --pid="$background" "$background_folder/log" &
  wait
  [[ -f $background_folder/counts ]] && mapfile -t counts <"$background_folder/counts"
  ((passed += counts[0], failed += counts[1], skipped += counts[2]))
  failures+=("${counts[@]:3}")
  rm -r "$background_folder"
  trap - EXIT
}

finish() {
  ((failed == 0)) || printf 'Failed: %s\n' "${failures[@]}"
  ((skipped == 0)) || echo "Not run here: $skipped"
  echo "$passed passed, $failed failed"
  ((failed == 0))
}
