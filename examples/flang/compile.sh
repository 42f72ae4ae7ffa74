#!/usr/bin/env bash
# Usage: compile.sh [FLANG-ARGUMENT | --devmem-FLAG | --remarks-FLAG | -Xdevmem FLAG]...
#        compile.sh SOURCE.f90 EXECUTABLE [DEVMEM-OPT-FLAG...]
#
# Stands in for flang with OpenMP offloading, and passes each host module through
# devmem-opt. Unless a flag names another, the target is the host's own processor,
# so the program needs no GPU. devmem's and LLVM's tools must be on the PATH.
set -euo pipefail

if (($# == 0)); then
  sed -n '2,3s/^# //p' "$0" >&2
  exit 2
fi
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

flags=() passes=()
fortran='\.([fF](77|90|95|03|08|18)?|for|FOR)$'
if [[ $1 =~ $fortran && $# -ge 2 && $2 != -* && ! $2 =~ $fortran|\.(o|a|so)$ ]]; then
  flags=("$1" -o "$2" -J "$work") passes=("${@:3}")
  set --
fi
while (($#)); do
  case $1 in
  --devmem-* | --remarks-*) passes+=("$1") ;;
  -Xdevmem) passes+=("${2:?-Xdevmem needs a flag}") && shift ;;
  *) flags+=("$1") ;;
  esac
  shift
done

links=true names_target=false
for flag in "${flags[@]}"; do
  case $flag in
  -c | -S | -E | -fsyntax-only) links=false ;;
  -fopenmp-targets=* | --offload-targets=* | --offload-arch=*) names_target=true ;;
  --help | --version | -dumpversion | -dumpmachine) links=false ;;
  esac
done
flags=(-fopenmp -fopenmp-version=60 "${flags[@]}")
$names_target || flags+=(-fopenmp-targets="$(llvm-config --host-target)")
if $links; then
  lib=$(dirname "$(realpath "$(command -v devmem-opt)")")/../lib
  clang -fPIC -c "$here/device-rtl.c" -o "$work/rtl.o"
  flags+=(-Xoffload-linker-"$(llvm-config --host-target)" "$work/rtl.o"
    -L"$lib" -ldevmem_runtime "-Wl,-rpath,$lib" "-Wl,-rpath,$(llvm-config --libdir)")
fi

# Sets `job` to the words of a command that flang has printed.
read_job() {
  local line=$1 word='^ "(([^"\\]|\\.)*)"(.*)$' text
  job=()
  while [[ $line =~ $word ]]; do
    line=${BASH_REMATCH[3]}
    # shellcheck disable=SC2162 # The backslashes are escapes.
    IFS= read text <<<"${BASH_REMATCH[1]}"
    job+=("$text")
  done
}

# Runs the job that makes a host's bitcode, and makes that again from devmem-opt's output.
compile_host() {
  local bitcode i
  for i in "${!job[@]}"; do
    [[ ${job[i]} != -o ]] || bitcode=${job[i + 1]}
  done
  # Generic form, because flang's custom form of omp.target_allocmem does not parse back.
  # Locations, because host and device find each other's kernels by source file and line.
  "${job[@]}" -save-temps=obj -mmlir --mlir-print-op-generic -mmlir --mlir-print-debuginfo \
    -o "$work/host/original.bc"
  # Types of flang's own dialect survive in attributes.
  devmem-opt "$work"/host/*-llvmir.mlir --allow-unregistered-dialect --mlir-print-op-generic \
    --mlir-print-debuginfo "${passes[@]}" |
    mlir-translate --allow-unregistered-dialect --mlir-to-llvmir | llvm-as -o "$bitcode"
}

# flang itself turns the arguments into jobs.
if ! TMPDIR=$work flang -### "${flags[@]}" >/dev/null 2>"$work/jobs" ||
  ! grep -q '^ "' "$work/jobs"; then
  flang "${flags[@]}"
  exit
fi
grep '^flang.*: warning: ' "$work/jobs" >&2 || true
while IFS= read -r -u 3 line; do
  read_job "$line"
  if [[ $line == *'"-fc1"'*'"-emit-llvm-bc"'* && $line != *'"-fopenmp-is-target-device"'* &&
    $line != *'"-x" "ir"'* ]]; then
    rm -rf "$work/host" && mkdir "$work/host"
    compile_host
  elif ((${#job[@]})); then
    "${job[@]}"
  fi
done 3<"$work/jobs"
