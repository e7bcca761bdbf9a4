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

# Prints the files that see Kokkos, except those that only a CPU build has.
kokkos_sources() {
  local headers file
  headers=$(sed -n 's|^Kokkos_DIR:[A-Z]*=\(.*\)/lib[^/]*/.*|\1/include|p' build/CMakeCache.txt)
  [[ -d $headers ]] || die "found no Kokkos in build/CMakeCache.txt"
  grep -F '"command":' build/compile_commands.json | grep -F "$headers" |
    grep -vF -e covey_tables.dir -e covey_peer_kokkos_bdf.dir |
    sed -E 's|.* -c \\?"?(.*\.c[px]{2})\\?"?",$|\1|' |
    while read -r file; do
      if [[ $file == */Unity/* ]]; then sed -n 's/^#include "\(.*\)"$/\1/p' "$file"; else echo "$file"; fi
    done | sed "s|^$root/||" | sort -u
}

# Reads a list of files, and prints a unit for each top folder, which includes its files.
# Most of a compiler's time on a file goes to Kokkos's headers.
write_units() {
  local sources k folder
  local -A units
  mapfile -t sources
  ((${#sources[@]} > 0)) || die "found no file that sees Kokkos in build/compile_commands.json"
  for k in "${!sources[@]}"; do
    folder=${sources[k]#build/}
    folder=${folder%%/*}
    units[$folder]+="#define main main_$k"$'\n'"#include \"$root/${sources[k]}\""$'\n#undef main\n'
  done
  for folder in $(printf '%s\n' "${!units[@]}" | sort -r); do
    printf '%s' "${units[$folder]}" >"$out/$folder.cpp"
    realpath --relative-to=. "$out/$folder.cpp"
  done
}

mpi_include_flags() { grep -o -- '-isystem [^ ]*mpi[^ ]*' build/compile_commands.json | sort -u | xargs; }
