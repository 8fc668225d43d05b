# Shared by the scripts: installs what is missing, and builds. Source it from the top of the checkout.

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }
is_installed() { [[ $(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. These packages, or their equals, are needed: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  echo "Installing from apt: ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

apt_lists() { [[ $(apt-cache show "$1" 2>/dev/null) == *Filename:* ]]; }
apt_offers() {
  command -v apt-get >/dev/null || return 1
  is_installed "$1" && return
  # A fresh system may have no lists yet.
  apt_lists bash || as_root apt-get update -qq
  apt_lists "$1"
}

# Sets `clang` to the version to use: FERRY_CLANG, else 22 or 19 where it is installed, else the newer that apt has.
choose_clang() {
  for clang in ${FERRY_CLANG:-22 19}; do command -v "clang++-$clang" >/dev/null && has_encoder && return; done
  clang=${FERRY_CLANG:-22}
  if [[ -n ${FERRY_CLANG:-} ]] || ! command -v apt-get >/dev/null || apt_lists clang-22; then return; fi
  as_root apt-get update -qq
  apt_lists clang-22 || clang=19
}
has_encoder() { [[ $clang != 19 ]] || command -v llvm-spirv-19 >/dev/null; }

# Adds to the array `packages` what a build with that version of Clang needs.
add_build_packages() {
  packages+=(clang-"$1" libclang-"$1"-dev libclang-cpp"$1"-dev llvm-"$1"-dev llvm-"$1"-tools spirv-tools
    ocl-icd-opencl-dev pocl-opencl-icd libz3-dev g++ cmake ninja-build)
  # Debian 13 has these two; Debian 12 has no translator, and the headers in spirv-tools.
  if [[ $1 == 19 ]] && apt_offers llvm-spirv-19; then packages+=(llvm-spirv-19); fi
  if apt_offers spirv-tools-dev; then packages+=(spirv-tools-dev); fi
}

# configure FOLDER VERSION CMAKE_OPTIONS...
configure() {
  mkdir -p "$1"
  CC=clang-$2 CXX=clang++-$2 cmake -S . -B "$1" -G Ninja "${@:3}" >"$1/configure.log" 2>&1 || { cat "$1/configure.log" >&2; return 1; }
}
