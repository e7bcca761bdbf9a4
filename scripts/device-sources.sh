# shellcheck shell=bash disable=SC2154
# The sources that check-cuda and check-hip give to a GPU's compiler. They run in the root, after `build dev`, and
# write into the folder $out.

# typed_source DECK [OPTIONS]: prints the path of its equations' C++, which a failed compilation leaves in the cache.
typed_source() {
  local models
  models=$out/models-$(basename "$1" .toml)
  rm -rf "$models"
  COVEY_CXX=false COVEY_CACHE_DIR=$models build/bin/covey compile "$@" >/dev/null 2>&1 || true
  realpath -e --relative-to=. "$models"/*.cpp
}

# kokkos_units FILE: prints a unit for each top folder, which includes its files that see Kokkos, except FILE.
# Most of a compiler's time on a file goes to Kokkos's headers, which it reads several times.
kokkos_units() {
  local headers sources k folder
  local -A units
  headers=$(sed -n 's|^Kokkos_DIR:[A-Z]*=\(.*\)/lib[^/]*/.*|\1/include|p' build/CMakeCache.txt)
  [[ -d $headers ]] || die "found no Kokkos in build/CMakeCache.txt"
  mapfile -t sources < <(grep -F '"command":' build/compile_commands.json | grep -F "$headers" |
    sed -E 's|.* -c \\?"?(.*\.c[px]{2})\\?"?",$|\1|' | sed "s|^$root/||" | sort -u)
  ((${#sources[@]} > 0)) || die "found no file that sees Kokkos in build/compile_commands.json"
  for k in "${!sources[@]}"; do
    folder=${sources[k]#build/}
    folder=${folder%%/*}
    [[ ${sources[k]} != "$1" ]] || continue
    units[$folder]+="#define main main_$k"$'\n'"#include \"$root/${sources[k]}\""$'\n#undef main\n'
  done
  for folder in $(printf '%s\n' "${!units[@]}" | sort -r); do
    printf '%s' "${units[$folder]}" >"$out/$folder.cpp"
    realpath --relative-to=. "$out/$folder.cpp"
  done
}

mpi_include_flags() { grep -o -- '-isystem [^ ]*mpi[^ ]*' build/compile_commands.json | sort -u | xargs; }
