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
  echo "== $1: not run, for want of the tools named above"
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

finish() {
  ((failed == 0)) || printf 'Failed: %s\n' "${failures[@]}"
  ((skipped == 0)) || echo "Not run here: $skipped"
  echo "$passed passed, $failed failed"
  ((failed == 0))
}
