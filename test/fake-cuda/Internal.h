//===- Internal.h - What the parts of the fake driver share -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_FAKE_CUDA_INTERNAL_H
#define DEVMEM_TEST_FAKE_CUDA_INTERNAL_H

#include "Calls.h"
#include "FakeCuda.h"

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace devmem::cuda {

//===----------------------------------------------------------------------===//
// Calls and contexts
//===----------------------------------------------------------------------===//

constexpr int maxDevices = 2;

/// A global that outlives every exit handler.
template <typename T>
T &immortal() {
  return *new T();
}

struct Switches {
  uint64_t capacity = uint64_t(16) << 30, version = 13000;
  uint64_t noPools = 0, noVmm = 0, noDevice = 0, stub = 0;
  uint64_t lenient = 0, trace = 0, leaks = 0, skipKernels = 0;
  uint64_t devices = maxDevices, chip = 80;
};
const Switches &getSwitches();
FakeCudaCounts &getCounts();

inline bool isDevice(int ordinal) {
  return ordinal >= 0 && uint64_t(ordinal) < getSwitches().devices;
}

enum class Needs { Nothing, Init, Context };

/// Runs the body of an entry point under the driver's one lock, after the
/// checks that all calls share. The body fails by way of `require`.
Status enter(const char *call, Needs needs, const std::function<void()> &body);
/// The same for a call that names a device, and needs no context.
Status enterDevice(const char *call, Device device,
                   const std::function<void()> &body);

/// What even a query of a status's name returns: from the stub, or during exit.
Status getAbsence();

inline void require(bool condition, Status otherwise = Status::InvalidValue) {
  if (!condition)
    throw otherwise;
}

[[noreturn]] void fault(const std::string &message);

inline void faultUnless(bool condition, const char *message) {
  if (!condition)
    fault(message);
}

/// Adds to the current call's line of the trace.
void trace(const std::string &detail);
inline void traceBytes(size_t size) { trace("bytes=" + std::to_string(size)); }

/// Calls the user's function once the current call has given up the lock.
void callAfterwards(HostFunction function, void *data);

/// Once it is not Success, every call that needs a context returns it.
Status &getStickyStatus();

const char *getCurrentCall();
int getCurrentDevice();
Context getContext(int device);

/// Faults unless `device`, which owns `what`, is the current context's.
void checkDevice(int device, const char *what);

constexpr uint64_t roundUp(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

//===----------------------------------------------------------------------===//
// Queued work and its order
//===----------------------------------------------------------------------===//

/// A set of work that is closed under happens-before: for each stream's id, the
/// time at which the set's last work on that stream was queued.
using Clock = std::map<uint64_t, uint64_t>;

/// Adds `other` to `clock`, and drops the work that has run.
void merge(Clock &clock, const Clock &other);

/// Whether all of `work` has run or is in `clock`.
bool isCovered(const Clock &work, const Clock &clock = {});

/// Runs the work in `clock`. Since only host waits do, work that has run is
/// ordered before all that is queued later.
void finish(const Clock &clock);

/// Queues `run` on a stream that has reached `clock`, and advances the clock.
void queue(const char *name, uint64_t streamId, Clock &clock,
           std::function<void()> run);

/// Notes an access by the running work, and faults if it is a race.
void noteAccess(const char *bytes, size_t size, bool isWrite);

/// Forgets the accesses to bytes whose addresses may now be given to others.
void forgetAccesses(const char *bytes, size_t size);

uint64_t countPendingWork();

//===----------------------------------------------------------------------===//
// Streams
//===----------------------------------------------------------------------===//

struct Range {
  DevicePtr address;
  size_t size;
};

struct Task {
  /// The driver's memory that the task is known to use.
  std::vector<Range> uses;
  std::function<void()> run;
  /// Called with the task's clock whenever it is queued, as by each replay.
  std::function<void(const Clock &)> onQueued = nullptr;
};

/// Queues or captures the task. Returns the stream's clock, if not captured.
Clock submit(Stream stream, Task task);

/// The work that the stream's next task will follow.
Clock getClock(Stream stream);
bool isCapturing(Stream stream);

/// Makes the graph that `stream` is capturing hold the owner of an allocation.
void addMemoryToGraph(Stream stream, std::shared_ptr<void> owner);

void synchronize(Stream stream);

/// Fails a call that is barred during capture, and invalidates the capture.
void requireNoCapture();

/// The same for a call that not even the relaxed mode allows.
void requireNoCaptureInAnyMode();

void resetStreams(int device);
void resetGraphs(int device);
void resetModules(int device);
void countStreams(FakeCudaUsage &usage);

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// The bytes behind device addresses, mapped and poisoned on first touch.
class Backing {
public:
  explicit Backing(size_t size) : size(size) {}
  Backing(const Backing &) = delete;
  ~Backing();
  char *touch(size_t offset, size_t length);

private:
  size_t size;
  char *bytes = nullptr;
  std::vector<bool> poisoned;
};

enum class Family { Device, Managed, Pinned, Registered, Pool, Mapping };

struct Allocation {
  Family family = Family::Device;
  int device = 0;
  DevicePtr address = 0;
  size_t size = 0;
  /// Null if the host can touch the memory, which is then at `address`.
  std::shared_ptr<Backing> backing;
  /// What a use must follow, and what a free must follow.
  Clock allocated, uses;
  /// Tells apart allocations that had one address. 0 for a mapping or a
  /// registration, whose address the user chose.
  uint64_t serial = 0;
  /// Set from an asynchronous free until it runs, and for a graph's allocation
  /// whenever no launch has made it.
  bool isFreed = false;
  bool isAccessible = true;
  bool isCharged = false;
  /// Alive while a graph may make this allocation again.
  std::weak_ptr<void> graphOwner;
  MemPool pool = nullptr;
};

/// Reserves addresses that crash the host, and gives them back.
DevicePtr reserveAddresses(size_t size);
void releaseAddresses(DevicePtr address, size_t size);

Allocation &allocate(Family family, int device, size_t size);
Allocation &addAllocation(Allocation allocation);
void release(Allocation &allocation);
Allocation *findAllocation(DevicePtr address);

/// The allocation that starts at `address`; faults if there is none.
Allocation &getForFree(DevicePtr address);
void checkUsesPrecede(const Allocation &allocation, const Clock &clock);

/// Whether the address is or was the driver's, rather than pageable memory.
bool isDriverAddress(DevicePtr address);

/// Visits the parts of a range, which spans several only if they are adjacent
/// mappings. Faults unless all of it is live and accessible.
void forEachPart(Range range,
                 const std::function<void(Allocation &, Range)> &visit);

/// Visits the bytes behind a range of any memory, pageable too.
void forEachSpan(Range range, const std::function<void(char *, size_t)> &visit);

/// Takes bytes from a device's capacity if it has them, and gives them back.
bool tryCharge(int device, size_t bytes);
void refund(int device, size_t bytes);

/// Captures an allocation, or the free of one that a graph makes.
DevicePtr captureAllocation(int device, size_t size, Stream stream);
void captureFree(DevicePtr address, Stream stream);

/// Frees a pool allocation that has no pending use.
void freeToPool(Allocation &allocation);
void applyReleaseThresholds();

void resetMemory(int device);
void countMemory(FakeCudaUsage &usage);
void countPools(FakeCudaUsage &usage);
void countVirtualMemory(FakeCudaUsage &usage);
void countModules(FakeCudaUsage &usage);

} // namespace devmem::cuda

#endif // DEVMEM_TEST_FAKE_CUDA_INTERNAL_H
