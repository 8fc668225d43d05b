# Shared by the scripts: installs what is missing, and builds. Source it from the top of the checkout.

build_packages=(clang-22 libclang-22-dev libclang-cpp22-dev llvm-22-dev llvm-22-tools spirv-tools ocl-icd-opencl-dev
  pocl-opencl-icd g++ cmake ninja-build)

is_installed() { [[ $(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. These packages, or their equals, are needed: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing from apt: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# configure CMAKE_OPTIONS...
configure() {
  mkdir -p build
  cmake -S . -B build -G Ninja "$@" >build/configure.log 2>&1 || { cat build/configure.log >&2; return 1; }
}
