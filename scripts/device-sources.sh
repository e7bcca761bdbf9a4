# shellcheck shell=bash disable=SC2154
# The sources that check-cuda and check-hip give to a GPU's compiler. They run in the root, after `build dev`, and
# write into the folder $out.

# typed_source DECK [KEY VALUE]...: writes the C++ of its equations, and prints the path.
typed_source() {
  local file
  file=$out/model-$(basename "$1" .toml)-$(cksum <<<"$*" | cut -d' ' -f1).cpp
  build/bin/covey_print_gpu_source "$@" >"$file"
  realpath --relative-to=. "$file"
}

# kokkos_units FILE: prints a unit for each top folder, which includes its files that see Kokkos, except FILE
# and those that only a CPU build has. Most of a compiler's time on a file goes to Kokkos's headers.
kokkos_units() {
  local headers sources k folder
  local -A units
  headers=$(sed -n 's|^Kokkos_DIR:[A-Z]*=\(.*\)/lib[^/]*/.*|\1/include|p' build/CMakeCache.txt)
  [[ -d $headers ]] || die "found no Kokkos in build/CMakeCache.txt"
  mapfile -t sources < <(grep -F '"command":' build/compile_commands.json | grep -F "$headers" |
    grep -vF covey_tables.dir |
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
