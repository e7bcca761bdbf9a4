# shellcheck shell=bash disable=SC2154
# The steps that .ci/run and scripts/check-release are made of. They run in the root, after common.sh.

step() {
  local start=$SECONDS
  echo "== $*"
  "$@"
  echo "== $* took $((SECONDS - start)) s"
}

# refuse_other_skips BUILD LOG: a test that lacks a package must not pass for one that ran.
refuse_other_skips() {
  local reasons reason
  reasons=$(skipped_tests "$2")
  while IFS= read -r reason; do
    [[ -z $reason ]] || grep -qxF -e "$1: $reason" -e "any: $reason" .ci/expected-skips ||
      die "the $1 build skipped a test that it should run: $reason"
  done <<<"$reasons"
}

test_preset() {
  scripts/test "$1"
  refuse_other_skips "${1%-*}" "$(build_folder "${1%-*}")/Testing/Temporary/LastTest.log"
}

test_python() {
  scripts/test-python "$1" | tee "build/test-python-$1.log"
  refuse_other_skips "python $1" "build/test-python-$1.log"
}
