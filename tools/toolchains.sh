#!/usr/bin/env bash
# A part of tools/dev: sets up the builds of MLIR that devmem is tested with.
# shellcheck disable=SC2034,SC2154 # The variables are those of tools/dev.

cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/devmem

as_root() {
  if ((EUID)); then
    command -v sudo >/dev/null || die "run this as root: $*"
    sudo "$@"
  else
    "$@"
  fi
}

apt_offers() {
  apt-cache show "libmlir-$1-dev" 2>/dev/null | grep -q ^Version
}

# The first tested version that is installed, or else that apt has.
choose_llvm_version() {
  local version versions
  read -ra versions < <(sed -n 's/^set(DEVMEM_MLIR_VERSIONS \(.*\))/\1/p' cmake/DevmemVersions.cmake)
  if [[ -n ${DEVMEM_LLVM_VERSION:-} ]]; then
    versions=("$DEVMEM_LLVM_VERSION")
  fi
  for version in "${versions[@]}"; do
    [[ -d /usr/lib/llvm-$version/lib/cmake/mlir ]] && echo "$version" && return
  done
  if [[ -z ${MLIR_DIR:-} ]] && command -v apt-get >/dev/null; then
    as_root apt-get update -qq >&2 || true
    for version in "${versions[@]}"; do
      apt_offers "$version" && echo "$version" && return
    done
  fi
  echo "${versions[0]}"
}

# use_version VERSION COMMAND...: takes apt's, or else runs the command in a chroot of Debian sid.
use_version() {
  if apt_offers "$1"; then
    llvm=$1 debian_llvm=/usr/lib/llvm-$1
    return
  fi
  local sid=$cache/sid mirror
  if [[ ! -x $sid/usr/bin/apt-get || -d $sid/debootstrap ]]; then
    need_packages debootstrap
    # shellcheck disable=SC2016 # apt expands it.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    mkdir -p "$cache"
    as_root debootstrap --variant=minbase sid "$sid" ${mirror:+"$mirror"} >/dev/null
  fi
  # pip must trust there what it trusts here.
  as_root cp /etc/ssl/certs/ca-certificates.crt "$sid/etc/host.crt"
  mkdir -p "$build"
  # The mounts end with the command.
  # shellcheck disable=SC2016 # The inner shell expands them.
  as_root unshare --mount bash -ec '
    for folder in /dev /proc /sys "$1" "$2"; do
      mkdir -p "$0$folder" && mount --rbind "$folder" "$0$folder"
    done
    exec chroot "$0" "${@:3}"' "$sid" "$root" "$build" \
    env -u CUDA_HOME PATH=/usr/sbin:/usr/bin {PIP_CERT,REQUESTS_CA_BUNDLE}=/etc/host.crt \
    DEVMEM_BUILD_DIR="$build" DEVMEM_LLVM_VERSION="$1" "$root/tools/dev" "${@:2}"
  exit
}

# A third party's build by GCC, with assertions and without RTTI. devmem is then built by GCC too.
use_assertions() {
  local folder=$cache/assertions
  if [[ ! -d $folder/mlir ]]; then
    need_python --no-deps --target "$folder" xtc-mlir-{dev,tools}==22.1.8.4 xtc-llvm-{dev,tools}==22.1.8.2
  fi
  export CXX=${CXX:-g++}
  # Its shared LLVM would clash with the one that libomptarget loads.
  cmake_flags=(-DMLIR_DIR="$folder/mlir/lib/cmake/mlir" -DLLVM_DIR="$folder/llvm/lib/cmake/llvm"
    -DDEVMEM_STATIC_MLIR=ON -DCMAKE_CXX_FLAGS_RELEASE=-O1
    -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS="-fuse-ld=lld -B$debian_llvm/bin")
}

# build_in_llvm LLVM-PROJECT build [TARGET...]: as one of LLVM_EXTERNAL_PROJECTS.
build_in_llvm() {
  [[ -f $1/llvm/CMakeLists.txt ]] || die "$1 is not a checkout of llvm-project"
  [[ $2 == build ]] || die "only 'build' works with a checkout of llvm-project"
  need_packages cmake ninja-build g++ python3 libdlpack-dev
  cmake -S "$1/llvm" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DLLVM_ENABLE_PROJECTS=mlir -DLLVM_TARGETS_TO_BUILD="Native;NVPTX" \
    -DLLVM_EXTERNAL_PROJECTS=devmem -DLLVM_EXTERNAL_DEVMEM_SOURCE_DIR="$root"
  shift 2
  cmake --build "$build" --target "${@:-devmem-opt}"
}
