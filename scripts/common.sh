# shellcheck shell=bash
# What the scripts share: packages, Kokkos and the build. All of it prints to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/covey

# With these, the builds in different folders share the objects that they have in common.
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root} CCACHE_NOHASHDIR=1

library_packages=(g++ cmake ninja-build libfmt-dev librandom123-dev libxxhash-dev libsleef-dev libboost-dev libicu-dev
  libtomlplusplus-dev nlohmann-json3-dev)
app_packages=("${library_packages[@]}" ccache libcli11-dev)
cluster_packages=(libopenmpi-dev openmpi-bin libhdf5-openmpi-dev)
test_packages=(gfortran pkgconf libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev python3-pytest python3-h5py
  python3-scipy)

say() { echo "covey: $*" >&2; }
die() {
  say "$*"
  exit 1
}
on_debian() { grep -qsx 'ID=debian' /etc/os-release; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "run this as root, then try again: $*"
  fi
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

advise_on_dependencies() {
  die "covey needs a C++20 compiler, CMake 3.22, Ninja, Kokkos 4.6 or later, fmt, Random123, xxHash, SLEEF, ICU, Boost's headers,
toml++, CLI11 and nlohmann/json; its tests also need GoogleTest, Google Benchmark and pytest. Install them with your package
manager or Spack, and name their prefixes in Kokkos_ROOT and CMAKE_PREFIX_PATH. See docs/guide/building.md."
}

missing_packages() {
  on_debian || return 0
  local package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
  done
}

# On Debian, installs those of the packages that are missing. Elsewhere CMake finds out what is missing.
install_packages() {
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  ((EUID == 0)) || command -v sudo >/dev/null || die "ask an administrator for: apt-get install ${missing[*]}"
  # apt refuses to run twice at once, and two of these scripts may.
  quietly as_root flock /etc/apt apt-get update || return
  quietly as_root flock /etc/apt env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

# Prints the prefix of Debian's Kokkos of this kind (see kokkos-prefix), unpacking it if need be.
debian_kokkos() {
  on_debian || advise_on_dependencies
  # The prefix is configured for this CPU, and a home folder may serve several kinds.
  local key prefix staging
  key=$({ g++ -march=native -dM -E -x c++ /dev/null | sort && cat "$root/scripts/kokkos-prefix"; } | cksum)
  prefix=$cache/kokkos-$1-${key%% *}
  if [[ ! -d $prefix ]]; then
    hash patchelf objdump 2>/dev/null || install_packages patchelf binutils || return
    say "unpacking Debian's Kokkos ($1) into $prefix"
    mkdir -p "$cache" && staging=$(mktemp -d "$prefix.XXXXXX") || return
    quietly "$root/scripts/kokkos-prefix" "$staging" "$1" || { rm -rf "$staging" && return 1; }
    chmod 755 "$staging"
    mv -T "$staging" "$prefix" 2>/dev/null || rm -rf "$staging" # another run was quicker
  fi
  echo "$prefix"
}

# Prints a prefix with conda-forge's newest CMake and libraries. It is made afresh each month.
newest_libraries() {
  local prefix
  prefix=$cache/newest-$(date +%Y-%m)
  if [[ ! -e $prefix/complete ]]; then
    command -v micromamba >/dev/null || die "the newest libraries come from conda-forge, and need micromamba"
    say "installing the newest libraries into $prefix"
    quietly micromamba create -y -p "$prefix" -c conda-forge \
      cli11 cmake fmt 'hdf5=*=nompi*' icu nlohmann_json sleef tomlplusplus xxhash || return
    touch "$prefix/complete"
  fi
  echo "$prefix"
}

# Debian 12 builds SUNDIALS without optimisation, which triples CVODE's time, so that one comes last.
find_sundials() {
  local folder=$cache/sundials-7.9.0
  [[ -z ${SUNDIALS_ROOT:-} ]] || return 0
  if [[ -d $folder/include ]] ||
    { command -v micromamba >/dev/null && quietly micromamba create -y -p "$folder" -c conda-forge sundials=7.9.0; }; then
    export SUNDIALS_ROOT=$folder
  else
    say "warning: using the system's SUNDIALS; for a fair time, name an optimised one in SUNDIALS_ROOT"
    (install_packages libsundials-dev)
  fi
}

kokkos_is_installed() {
  local folder status=0
  folder=$(mktemp -d)
  cmake -S "$root/cmake/find-kokkos" -B "$folder" -G Ninja >/dev/null 2>&1 || status=$?
  rm -rf "$folder"
  return "$status"
}

build_folder() {
  case $1 in
    release | dev) echo "$root/build" ;;
    standalone | serial | newest | simulated | sanitize) echo "$root/build-$1" ;;
    *) die "there is no preset '$1'; the presets are release, dev, standalone, serial, newest, simulated and sanitize" ;;
  esac
}

# Configures a preset, unless it is configured already for the same compiler and Kokkos.
configure() {
  local preset=$1 folder=$2 options=() kind='' kokkos
  local choice="${Kokkos_ROOT:-} ${Kokkos_DIR:-} ${CMAKE_PREFIX_PATH:-} ${CXX:-}"
  kokkos=$(sed -n 's/^Kokkos_DIR:[A-Z]*=//p' "$folder/CMakeCache.txt" 2>/dev/null || true)
  if [[ ! -d $kokkos || $(cat "$folder/scripts.choice" 2>/dev/null) != "$choice" ]]; then
    rm -rf "$folder"/{CMakeCache.txt,CMakeFiles,scripts.configured.*}
  fi
  [[ ! -e $folder/scripts.configured.$preset ]] || return 0

  case $preset in
    serial | simulated) kind=serial ;;
    newest) kind=generic ;;
    standalone) [[ -n ${Kokkos_ROOT:-}${Kokkos_DIR:-} ]] || kind=portable ;;
    *) [[ -n ${Kokkos_ROOT:-}${Kokkos_DIR:-} ]] || kokkos_is_installed || kind=openmp ;;
  esac
  if [[ -n $kind ]]; then
    kokkos=$(debian_kokkos "$kind")
    options+=("-DKokkos_DIR=$kokkos/lib/cmake/Kokkos" "-DKokkosKernels_DIR=$kokkos/lib/cmake/KokkosKernels")
  fi
  if command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  quietly cmake -S "$root" --preset "$preset" "${options[@]}" || advise_on_dependencies
  echo "$choice" >"$folder/scripts.choice"
  touch "$folder/scripts.configured.$preset"
}

# build PRESET [TARGET...]: sets up what is missing, and builds.
build() (
  local preset=$1 folder
  shift
  folder=$(build_folder "$preset")
  install_packages "${app_packages[@]}"
  (install_packages "${cluster_packages[@]}") || say "going on with whatever MPI and HDF5 CMake finds"
  [[ $preset == release || $preset == standalone ]] || install_packages "${test_packages[@]}"
  [[ $preset != simulated ]] || install_packages libboost-context-dev
  hash cmake ninja 2>/dev/null || advise_on_dependencies
  mkdir -p "$folder"
  exec 9>"$folder/scripts.lock"
  if command -v flock >/dev/null; then flock 9; fi
  configure "$preset" "$folder"

  local command=(cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}"
    --target "${@:-all}")
  [[ -e $folder/bin/covey ]] || say "building in $folder; the first build takes a few minutes"
  if [[ -t 2 && ! -e $folder/bin/covey ]]; then "${command[@]}" >&2; else quietly "${command[@]}"; fi
)

# install_python_package PYTHON VENV [VENV OPTIONS]: builds a wheel beside the environment, and installs it there.
# The environments share one build folder, so the library is compiled once for all of them.
install_python_package() {
  local python=$1 venv=$2 wheels=$2-wheels folder=$root/build-python/venv-build
  shift 2
  install_packages "${library_packages[@]}" libhdf5-dev python3-venv python3-dev
  [[ -x $venv/bin/pip ]] || quietly "$python" -m venv "$@" "$venv"
  say "building the Python package in $folder"
  quietly "$venv/bin/pip" install scikit-build-core nanobind numpy auditwheel patchelf
  rm -rf "$wheels"
  PATH=$venv/bin:$PATH quietly "$venv/bin/pip" wheel --no-deps --no-build-isolation \
    --config-settings "build-dir=$folder" --wheel-dir "$wheels" "$root"
  quietly "$venv/bin/pip" install --no-deps --force-reinstall "$wheels"/covey-*.whl
}

# Prints a prefix with these packages of conda-forge.
conda_prefix() {
  local prefix=$cache/$1
  shift
  if [[ ! -e $prefix/complete ]]; then
    command -v micromamba >/dev/null || die "$1 comes from conda-forge, and needs micromamba"
    say "installing $1 into $prefix"
    quietly micromamba create -y -p "$prefix" -c conda-forge "$@"
    touch "$prefix/complete"
  fi
  echo "$prefix"
}

# run_beside_peers "PACKAGE..." PROGRAM [ARGUMENT...]: runs a Python program that needs covey and those packages.
run_beside_peers() {
  local venv=$root/build-python/peers packages
  read -ra packages <<<"$1"
  # Packing a wheel takes a quarter of a minute, even where nothing is compiled.
  if [[ ! -e $venv/installed || -n $(find "$root"/{src,cmake,CMakeLists.txt,pyproject.toml} -newer "$venv/installed" -print -quit) ]]; then
    install_python_package python3 "$venv"
    touch "$venv/installed"
  fi
  quietly "$venv/bin/pip" install --constraint "$root/bench/peers/requirements.txt" "${packages[@]}"
  COVEY_COMPILE=${COVEY_COMPILE:-always} NUMBA_CACHE_DIR=$venv/cache PYTHONPATH=$root/bench PYTHONDONTWRITEBYTECODE=1 \
    "$venv/bin/python" "$root/$2" "${@:3}"
}

# Prints the option that has nvcc optimise as little as it can, if there is an nvcc that has it.
low_nvcc_effort() {
  [[ $(nvcc --help 2>/dev/null) != *--Ofast-compile* ]] || echo --Ofast-compile=max
}

# Prints the reason of each skip in a log of pytest or GoogleTest.
skipped_tests() {
  sed -n -e 's/^SKIPPED \[[0-9]*\] [^ ]* //p' -e '/: Skipped$/{n;p}' "$1"
}
