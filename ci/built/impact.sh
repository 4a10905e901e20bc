# The predictions of `impact` and `gc --protect`, compared with what then happens to real programs. It
# changes only a second site, which it restores from a cache of the shared one.
# shellcheck shell=bash disable=SC2154 # ci/catalogue.sh sets $stackup, $site and $work.

need_packages cmake
specs=(openmpi mpi4py@4.0.3)
install "${specs[@]}"
"$stackup" cache push --prefix "$site" --cache "$work/impact-cache" "${specs[@]}"

# Some builds can be restored only at a path that is no longer than their own.
site=$(mktemp -d /tmp/XXXXX) users=$work/impact-users
trap 'rm -rf "$site"' EXIT
on_site() {
  "$stackup" "$@" --prefix "$site"
}

restore_and_compile() {
  # This site has no sources, so it fails instead of compiling anything a second time.
  install "${specs[@]}" --cache "$work/impact-cache" --offline
  with_modules <<END
module load rocm openmpi
rm -rf "$users" impact-source
mkdir "$users" impact-source
cd impact-source
echo '#include <mpi.h>
int main(void) { return MPI_Init(0, 0) || MPI_Finalize(); }' >solver.c
echo 'cmake_minimum_required(VERSION 3.18)
project(solver C)
find_package(MPI REQUIRED)
add_executable(solver solver.c)
target_link_libraries(solver MPI::MPI_C)' >CMakeLists.txt
echo '#include <hip/hip_runtime.h>
__global__ void kernel() {}
int main() { int version; return hipRuntimeGetVersion(&version); }' >kernel.hip

mpicc solver.c -o "$users/mpicc"
cmake -B build >/dev/null
cmake --build build >/dev/null
cp build/solver "$users/cmake"
cc solver.c \$(mpicc --showme:compile) -L"\$(mpicc --showme:libdirs)" -lmpi -o "$users/module-mpi"
cc solver.c \$(mpicc --showme:compile) -L"\$(mpicc --showme:libdirs)" -lmpi -o "$users/stable-link" \
  -Wl,-rpath,"\$(echo "$site"/rocmplus-*/openmpi)/lib"
hipcc kernel.hip -o "$users/module-hip"
echo 'int main(void) {}' | cc -xc - -o "$users/unrelated"

module load mpi4py
/usr/bin/python3 -m venv --without-pip "$users/env-plain"
python3 -c 'import mpi4py; print(mpi4py.__path__[0] + "/..")' >"\$(echo "$users"/env-plain/lib/*/site-packages)/mpi.pth"
END
}

# Prints the names of the programs that fail. Only those called module-* run with a module loaded.
failing() {
  with_modules <<END
cd "$users"
for name in *; do
  case \$name in
    module-mpi) (module load rocm openmpi; ./\$name) ;;
    module-hip) (module load rocm; ./\$name) ;;
    env-*) timeout 300 \$name/bin/python -B -c 'from mpi4py import MPI' ;;
    *) timeout 300 ./\$name ;;
  esac &>"$work/impact-\$name.log" || echo \$name
done
END
}

# usage: predict ARGUMENT…
# Saves the report on a change, and the programs that fail already.
predict() {
  local status=0
  echo "-- impact $*"
  failing >"$work/impact-before"
  on_site impact "$users" "$@" --json >"$work/impact.json" || status=$?
  if grep -q '"breaks":true' "$work/impact.json"; then ((status == 1)); else ((status == 0)); fi
}

# usage: agrees WHEN…
# Fails unless the programs that fail are those that failed before, and those predicted for these times.
agrees() {
  /usr/bin/python3 - "$work/impact.json" "$users" "$@" <<'END' | sort -u - "$work/impact-before" >"$work/impact-predicted"
import json, pathlib, sys
report, users, *times = sys.argv[1:]
for file in json.load(open(report))["files"]:
    path = pathlib.Path(file["path"])
    if file["when"] in times and path.parent.samefile(users):
        print(path.name)
END
  failing | sort | diff "$work/impact-predicted" -
  echo "As predicted ($*), these fail: $(xargs <"$work/impact-predicted")"
}

restore_and_compile
on_site venv "$users/env-stackup" mpi4py
[[ -z $(failing) ]]

# The environment has registered, so gc keeps Open MPI for it.
predict --uninstall openmpi
on_site uninstall openmpi --dependents
agrees 'at once'
on_site gc --keep 1
agrees 'at once' 'after gc'

rm -r "$users/env-stackup"
predict --gc --keep 1 --protect "$users/mpicc"
on_site gc --keep 1 --protect "$users/mpicc"
agrees 'at once'
grep -x env-plain "$work/impact-predicted"
if grep -x mpicc "$work/impact-predicted"; then exit 1; fi

predict --gc --keep 1
on_site gc --keep 1
agrees 'at once'

restore_and_compile
[[ -z $(failing) ]]
predict --gfx gfx942
grep 'module-hip' "$work/impact.json" | grep -F '"missing_gfx":["gfx942"]' >/dev/null

# Debian 12 has one ROCm, so this checks the loss of the old one. The tests cover two side by side.
predict --rocm 6.4.1
on_site uninstall rocm --dependents
agrees 'at once'
on_site gc --keep 1
agrees 'at once' 'after gc'
