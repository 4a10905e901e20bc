# What ci/module-systems.sh expects of each module system. It is sourced by a shell that has `module`.
# shellcheck shell=bash disable=SC2016,SC2317 # `expect` evaluates its script.
status=0

# usage: expect OUTPUT SCRIPT
expect() {
  local output
  output=$(eval "$2" 2>"$SITES/stderr" | xargs -d '\n')
  [[ $output != "$1" ]] || return 0
  printf '%s\n  printed:  %s\n  expected: %s\n' "$2" "$output" "$1"
  cat "$SITES/stderr"
  status=1
}

init() {
  eval "$("$STACKUP" module init bash --prefix "$SITES/$1")"
}

use() {
  module load rocm/6.4.1
  module load "$@"
}

# Defaults, hidden versions and deprecation.
expect 'tool 1.0p1' 'init upstream; module load tool; tool'
expect 'chosen 1' 'init upstream; module load chosen; chosen'
# Lmod 6 cannot hide a version.
[[ ${LMOD_VERSION:-} == 6.* ]] ||
  expect '0 1' 'init upstream; for version in 0.9 2.0rc1; do module avail 2>&1 | grep -c tool/$version; done'
expect 'tool 0.9' 'init upstream; module load tool/0.9; tool'
expect 1 'init upstream; module load chosen/2 2>&1 | grep -c "use version 1"'

# A bare name means the build for the loaded ROCm, although the other build has a higher version.
expect 'solver 2' 'init upstream; module load solver; solver'
expect 'solver 1 rocm' 'init upstream; use solver; solver'
expect 'solver 1 rocm' 'init upstream; module load rocm/6.4.1; init upstream; module load solver; solver'
expect 'solver 1 rocm' 'init upstream; module load rocm/6.4.1 solver; solver'
expect 'solver 2 gone' 'init upstream; use solver/2; solver; module unload solver; type -t solver || echo gone'
expect 'gone solver 2' 'init upstream; use solver; module unload solver; type -t solver || echo gone
  module unload rocm; module load solver; solver'

# MIOpen's directories are the user's own, and a value that the user chose stays.
expect '/tmp/stackup-ann/miopen-6.4.1/db mine gone mine' 'init upstream; export USER=ann MIOPEN_CUSTOM_CACHE_DIR=mine
  show() { echo "${MIOPEN_USER_DB_PATH-gone} $MIOPEN_CUSTOM_CACHE_DIR"; }
  module load rocm/6.4.1; show; module unload rocm; show'

# Dependencies, variables, functions and help.
expect 'app 1 rocm lib 1 a "b" $c hello you' 'init own; use app; app; lib; echo "$APP"; greet you'
expect 'gone' 'init own; use app; module unload app; type -t app lib greet || echo "${APP-gone}"'
expect '1 1' 'init own; module load rocm/6.4.1; for verb in help whatis; do module $verb app 2>&1 | grep -c example.org; done'

# The upstream site's modules.
expect 'shared 1 rocm solver 1 rocm tool 1.0p1' 'init own; use shared solver tool; shared; solver; tool'
expect 'same' 'init own; before=$MODULEPATH; module load rocm/6.4.1; module unload rocm; [[ $MODULEPATH == "$before" ]] && echo same'
[[ -z ${LMOD_CMD:-} ]] || expect 1 'init own; module spider shared/1 2>&1 | grep -c rocm/6.4.1'
exit $status
