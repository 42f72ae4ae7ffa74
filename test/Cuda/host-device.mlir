// The host has a device number that no CUDA device has.

// RUN: %{expect} %s %{cuda-run} %s
// expect: -1

func.func @main() {
  %host = devmem.host_device
  vector.print %host : i32
  return
}
