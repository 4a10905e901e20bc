#!/usr/bin/env bash
# Times stackup and comparable tools with no network, and prints medians, ratios and peak memory.
# It does not fail on a slow result. It needs Debian 12 and micromamba. docs/performance.md has the method.
#
# usage: ci/bench.sh [peers|scale|schedule|unpack|impact|prompt|mpi|ccache]…    (by default the first four)
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/common.sh
(($#)) || set -- peers scale schedule unpack
need_packages apt-utils curl eatmydata gpg gpg-agent iproute2 lmod make python3-venv python3-yaml time
start_run ""
cache=$(realpath target)/bench

if [[ " $* " == *' peers '* && ! -e $cache/peers/bin/pixi ]]; then
  command -v micromamba >/dev/null || { echo "Install micromamba, which is needed to install rattler-build and pixi." >&2 && exit 1; }
  /usr/bin/python3 -m venv "$cache/easybuild"
  "$cache/easybuild/bin/pip" install --quiet --disable-pip-version-check easybuild==5.4.1
  micromamba create --quiet --yes --prefix "$cache/peers" --channel conda-forge rattler-build=0.63.0 pixi=0.69.0
fi

# Repack three of Debian's ROCm libraries under AMD's paths. That takes minutes, so the result is cached.
if [[ " $* " == *' unpack '* && ! -e $cache/served/apt/dists/jammy/InRelease ]]; then
  mkdir -p "$work"/{recipes,packages/rocm-core}
  printf 'name: real\nversions: {1: {distro: {debs: [librocblas0, librccl1, librocfft0], suite: trixie}}}\n' \
    >"$work/recipes/real.yaml"
  "$stackup" fetch real --recipes "$work/recipes" --prefix "$work/fetched"
  for name in rocblas rccl rocfft; do
    dpkg -x "$work"/fetched/stackup/downloads/*/"lib$name"?_*.deb "$work/raw"
    mkdir "$work/packages/$name"
    mv "$work/raw/usr/lib" "$work/packages/$name"
    echo $name >>"$work/packages/rocm-core.depends"
  done
  COMPRESSION=xz ci/pack-rocm.sh apt "$work/packages" 5.5.1 "$cache/served"
  rm -r "$work"/{packages,fetched,raw}
fi

if [[ " $* " == *' prompt '* ]]; then
  need_packages g++ gfortran python3-dev strace
  "$stackup" mirror create "$cache/mirror" numpy --prefix "$work/none"
fi

if [[ " $* " == *' mpi '* || " $* " == *' ccache '* ]]; then
  request=(--rocm distro --gfx gfx90a --stack mpi --prefix "$work/none")
  read -ra missing < <("$stackup" plan "${request[@]}" | sed -n 's/^Missing OS packages://p') || true
  need_packages ccache libfabric-dev "${missing[@]}"
  "$stackup" mirror create "$cache/mirror" "${request[@]}"
fi

# shellcheck disable=SC2016 # The inner shell expands it.
unshare -Urn bash -ec 'ip link set lo up; exec "$@"' - env -i LANG=C.UTF-8 HOME="$work" \
  PATH="$cache/peers/bin:$cache/easybuild/bin:/usr/bin:/bin:/usr/sbin" STACKUP_OS_PACKAGES=ignore \
  /usr/bin/python3 ci/bench/run.py "$stackup" "$work" "$cache" "$@"
