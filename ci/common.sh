# Functions shared by the CI scripts. Source this file from the root of the repository.
# shellcheck shell=bash

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# A broken third-party repository makes the update fail. Ignore that, because Debian's lists are still updated.
update_lists() {
  as_root apt-get update -qq || true
}

# Installs the named Debian packages if they are missing.
need_packages() {
  local -a missing=()
  local package
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  update_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints the URL of the Debian mirror that apt uses on this machine.
debian_mirror() {
  # shellcheck disable=SC2016 # apt expands it.
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep . ||
    { echo "Run apt-get update first." >&2 && return 1; }
}

# usage: start_run [SITE]
# Sets three variables:
#   $stackup  the binary in $STACKUP, or else a release build
#   $work     a temporary directory, which is removed at exit
#   $site     SITE, or else a directory in $work
start_run() {
  stackup=${STACKUP:-}
  if [[ -z $stackup ]]; then
    cargo build --release --locked
    stackup=$(realpath "${CARGO_TARGET_DIR:-target}/release/stackup")
  fi
  work=$(mktemp -d)
  trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
  site=${1:-$work/site}
}

two_ranks() { mpirun --allow-run-as-root --oversubscribe --timeout 300 -n 2 "$@"; }

# Runs the bash script on stdin in a clean environment, with the site's modules and `two_ranks` available.
with_modules() {
  local script
  script=$(cat)
  (cd "$work" && env -i HOME="$work" PATH=/usr/bin:/bin PROGRAMS="$OLDPWD/ci/programs" bash -euo pipefail -c "
    eval \"\$($stackup module init bash --prefix $site)\"
    $(declare -f two_ranks)
    $script")
}

# Runs `stackup install` with these arguments, and fails if it builds anything.
expect_nothing_to_build() {
  "$stackup" install --prefix "$site" "$@" 2>&1 | grep '^0 to build'
}

# usage: has_built NAME VERSION upstream|distro [ROCM]
# Fails unless the site has this build and the build passed its checks. Without ROCM, the build must not
# depend on ROCm. The scripts in ci/built and ci/modern call it as `proves`, and a test compares those
# lines with the recipes' `proof` and `built_on` keys.
has_built() {
  local receipt rocm=null
  [[ -z ${4:-} ]] || rocm=\"$4\"
  for receipt in "$site/stackup/receipts/$1-$2"-*/receipt.json; do
    grep -qs "\"sources\": \"$3\"" "$receipt" && grep -qF "\"rocm\": $rocm" "$receipt" &&
      grep -q '"checked": true' "$receipt" && echo "built: $*" && return
  done
  echo "$1 $2 was not built from $3 sources on ROCm $rocm" >&2
  return 1
}

# Waits for a server to write its address to a log, and prints it.
address_in() {
  local try
  for try in $(seq 300); do
    grep -m1 -o '127.0.0.1:[0-9]*' "$1" && return
    sleep 0.1
  done
  echo "No server started in $try tries." >&2
  return 1
}

# Installs the tools of ci/requirements.txt into target/python-tools.
need_python_tools() {
  local tools=target/python-tools
  cmp -s ci/requirements.txt $tools/requirements.txt && return
  need_packages python3-venv
  /usr/bin/python3 -m venv $tools
  $tools/bin/pip install --quiet --disable-pip-version-check --requirement ci/requirements.txt
  cp ci/requirements.txt $tools
}

# Unpacks Environment Modules into target/environment-modules. Debian's package conflicts with Lmod.
need_environment_modules() {
  local dir=target/environment-modules
  need_packages tcl
  [[ ! -d $dir/usr ]] || return 0
  mkdir -p $dir
  (cd $dir && apt-get download -qq -o APT::Sandbox::User="$(id -un)" environment-modules && dpkg -x ./*.deb .)
}

# Installs everything that the tests, ci/modules.py and ci/rehearse.py need.
need_test_dependencies() {
  need_packages \
    lmod lua5.3 tcl zsh tcsh fish \
    g++ gfortran make autoconf automake libtool ccache cmake meson ninja-build patch patchelf git python3-dev python3-pip python3-venv \
    apt-utils gpg gpg-agent gpgv openssl ca-certificates bzip2 xz-utils zstd rpm createrepo-c \
    python3-jsonschema python3-yaml clang-19 clang-tools-19 lld-19 llvm-19
  need_python_tools
  # One test reads Debian's signed index from apt's lists.
  debian_mirror &>/dev/null || update_lists
  need_environment_modules
}

current_stage='' stage_times=()

start_stage() {
  current_stage=$1 stage_start=$SECONDS
  echo "==== $1"
}

# usage: end_stage ok|FAILED
end_stage() {
  stage_times+=("$(printf '%-16s %5d s  %s' "$current_stage" $((SECONDS - stage_start)) "$1")")
  echo "==== ${stage_times[-1]}"
  current_stage=''
}

# usage: stage NAME COMMAND...
# Runs the command and records its time. Under `set -e`, a failure ends the script.
stage() {
  start_stage "$1"
  "${@:2}"
  end_stage ok
}

# Call it from an EXIT trap. A stage that has not ended is the one that stopped the script.
print_stage_times() {
  [[ -z $current_stage ]] || end_stage FAILED
  printf '%s\n' '' "${stage_times[@]}"
  printf '%-16s %5d s\n' total $SECONDS
}
