//===- FakeCuda.h - Controls of the fake CUDA driver ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This folder builds a libcuda.so.1 with two devices that is as unforgiving as
// the driver's documentation allows. Device addresses crash the host. Work is
// queued, and runs only when a wait forces it. Where a real driver might let a
// mistake pass, the fake *faults*: it prints "fake CUDA: ..." and aborts.
//
// Link the CMake target FakeCuda, or put its folder on LD_LIBRARY_PATH. Each
// switch is read from the environment variable FAKE_CUDA_<name>:
//
//   CAPACITY=bytes  Memory of each device; 16 GiB. Backed only when touched.
//   VERSION=12000   The driver's version; 13000.
//   DEVICES=1       How many devices there are, 1 or 2; 2.
//   CHIP=90         The devices' compute capability; 80. It decides which PTX
//                   loads, and how much shared memory a kernel may ask for.
//   NO_POOLS=1      The devices have no memory pools.
//   NO_VMM=1        The devices have no virtual memory management.
//   NO_DEVICE=1     cuInit finds no device.
//   STUB=1          Every call answers as the toolkit's link stub does.
//   LENIENT=1       Calls with no current context use device 0.
//   SKIP_KERNELS=1  A kernel that cannot be interpreted is skipped, with a
//                   message, and counted. Otherwise its launch is a fault.
//   TRACE=1         Prints "<call> -> <status>" to stderr for each call, then
//                   " bytes=N" for an allocation, a fill or a copy, a copy's
//                   direction such as " host-to-device", or a kernel's name.
//                   Managed memory counts as device, and pinned as host.
//   LEAKS=1         Lists what is still live at exit; with 2 that is a fault.
//   FAIL=[call:]N:S As fakeCudaFailCall.
//
// The libraries in no-mem-alloc/ and no-optional/ lack cuMemAlloc_v2, and the
// pool and virtual memory calls. The one in unversioned/ also has the name
// libcuda.so, which libomptarget opens. A forked child gets status 3 from every
// call, so GoogleTest's death tests need the style "threadsafe".
//
// A user object's destructor runs at the end of the call that drops the last
// reference, on the same thread. A launch holds its references until a wait
// forces it to run.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_FAKE_CUDA_FAKECUDA_H
#define DEVMEM_TEST_FAKE_CUDA_FAKECUDA_H

#include <cstdint>

/// Every byte of new memory.
constexpr uint8_t fakeCudaPoison = 0xcd;

/// What is live, on both devices together.
struct FakeCudaUsage {
  /// Charged against the capacity: device and managed allocations, what pools
  /// have reserved, physical handles, and the allocations of graphs.
  uint64_t deviceBytes;
  /// Allocations of every family, and mappings.
  uint64_t allocations;
  uint64_t addressRanges, physicalHandles, pools, streams, events, modules;
  /// Copies, fills, launches and so on that no wait has forced yet.
  uint64_t pendingWork;
};

/// What has happened since the start, or since fakeCudaReset. Captured work
/// counts at each launch of its graph, and not when it is captured.
struct FakeCudaCounts {
  uint64_t calls, launches, fills, copies;
  /// Copied from host to device, and from device to host.
  uint64_t bytesToDevice, bytesToHost;
  /// Synchronisations of a stream, an event or a context, and copies by calls
  /// without `Async`.
  uint64_t hostWaits;
  uint64_t skippedKernels;
  /// The highest FakeCudaUsage::deviceBytes that an allocation has led to.
  uint64_t peakDeviceBytes;
};

#pragma GCC visibility push(default)
extern "C" {
/// Sets a numeric switch, such as "CAPACITY" or "NO_VMM".
void fakeCudaSet(const char *name, uint64_t value);

/// Makes the `nth` call from now (from 1) return `status`, once, counting only
/// calls of the exported name `call` unless that is null. The failed call has
/// no effect, except that cuCtxPopCurrent_v2 still pops.
void fakeCudaFailCall(const char *call, uint64_t nth, int32_t status);

/// The call that fakeCudaFailCall hit, or null if it has not been reached.
const char *fakeCudaGetFailedCall();

/// Calls so far of one exported name, or of all if `call` is null. Queries of
/// a status's name or text are neither counted nor failed.
uint64_t fakeCudaGetCallCount(const char *call);

FakeCudaUsage fakeCudaGetUsage();
FakeCudaCounts fakeCudaGetCounts();

/// Restores the switches to the environment's, and forgets all counts and
/// injected or sticky failures. What is allocated stays.
void fakeCudaReset();

/// From now on calls return 4, as they do once exit handlers reach the driver.
void fakeCudaBeginExit();
}
#pragma GCC visibility pop

#endif // DEVMEM_TEST_FAKE_CUDA_FAKECUDA_H
