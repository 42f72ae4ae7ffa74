//===- CudaBench.cpp - devmem's pool against the driver -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Usage: cuda-bench [STEPS]. Prints a Markdown table of the wall-clock time of
// an allocation and its free on device 0, the best of three rounds.
//
//===----------------------------------------------------------------------===//

#include "CudaDriver.h"
#include "devmem/Runtime/Runtime.h"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <vector>

using namespace devmem::cuda;

namespace {
struct Allocator {
  const char *name;
  std::function<DevicePtr(size_t)> allocate;
  /// Must not let others have the memory before the stream's work is over.
  std::function<void(DevicePtr, bool hasWork)> free;
  std::function<void()> trim;
};

struct Workload {
  const char *name;
  size_t liveBlocks, minBytes, maxBytes;
  /// Whether each block is filled on the stream.
  bool hasWork;
};
} // namespace

static const Driver *driver;
static Stream stream;

[[noreturn]] static void fail(const std::string &message) {
  std::fprintf(stderr, "cuda-bench: %s\n", message.c_str());
  std::exit(1);
}

static void check(const char *call, Status status) {
  if (status != Status::Success)
    fail(driver->describeFailure(call, status));
}

static void check(const char *, DevmemStatus status) {
  if (status != DEVMEM_SUCCESS)
    fail(devmemGetLastError());
}

#define CHECK(call) check(#call, call)

static Allocator getSynchronous() {
  return {"`cuMemAlloc`",
          [](size_t bytes) {
            DevicePtr address;
            CHECK(driver->memAlloc(&address, bytes));
            return address;
          },
          [](DevicePtr address, bool hasWork) {
            if (hasWork)
              CHECK(driver->streamSynchronize(stream));
            CHECK(driver->memFree(address));
          },
          [] {}};
}

static Allocator getAsynchronous() {
  MemPool pool;
  uint64_t keepAll = UINT64_MAX;
  CHECK(driver->deviceGetDefaultMemPool(&pool, 0));
  CHECK(driver->memPoolSetAttribute(pool, MemPoolAttribute::ReleaseThreshold,
                                    &keepAll));
  return {"`cuMemAllocAsync`",
          [](size_t bytes) {
            DevicePtr address;
            CHECK(driver->memAllocAsync(&address, bytes, stream));
            return address;
          },
          [](DevicePtr address, bool) {
            CHECK(driver->memFreeAsync(address, stream));
          },
          [pool] { CHECK(driver->memPoolTrimTo(pool, 0)); }};
}

static Allocator getCaching() {
  DevmemPool *pool;
  CHECK(devmemPoolGetDefault(DEVMEM_BACKEND_CUDA, 0, DEVMEM_SCOPE_DEVICE,
                             DEVMEM_POOL_CACHING, &pool));
  return {
      "devmem, caching",
      [pool](size_t bytes) {
        void *address;
        CHECK(devmemPoolAlloc(pool, bytes, 0, stream, &address));
        return reinterpret_cast<DevicePtr>(address);
      },
      [pool](DevicePtr address, bool) {
        CHECK(devmemPoolFree(pool, reinterpret_cast<void *>(address), stream));
      },
      [pool] { CHECK(devmemPoolTrimTo(pool, 0)); }};
}

/// Replaces one live block at random, `steps` times. Gives nanoseconds a step.
static double measure(const Allocator &allocator, const Workload &workload,
                      size_t steps) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> logSize(std::log(workload.minBytes),
                                                 std::log(workload.maxBytes));
  std::vector<std::pair<size_t, size_t>> trace;
  for (size_t i = 0; i < workload.liveBlocks + steps; ++i)
    trace.emplace_back(i < workload.liveBlocks ? i
                                               : random() % workload.liveBlocks,
                       std::llround(std::exp(logSize(random))));

  std::vector<DevicePtr> live(workload.liveBlocks);
  std::chrono::steady_clock::time_point start;
  for (size_t i = 0; i < trace.size(); ++i) {
    auto [slot, bytes] = trace[i];
    if (i == workload.liveBlocks)
      start = std::chrono::steady_clock::now();
    if (live[slot])
      allocator.free(live[slot], workload.hasWork);
    live[slot] = allocator.allocate(bytes);
    if (workload.hasWork)
      CHECK(driver->memsetD8Async(live[slot], 0, workload.minBytes, stream));
  }
  CHECK(driver->streamSynchronize(stream));
  std::chrono::duration<double, std::nano> time =
      std::chrono::steady_clock::now() - start;
  for (DevicePtr address : live)
    allocator.free(address, /*hasWork=*/false);
  CHECK(driver->streamSynchronize(stream));
  return time.count() / static_cast<double>(steps);
}

int main(int argc, char **argv) {
  long steps = argc > 1 ? std::atol(argv[1]) : 2000;
  if (argc > 2 || steps <= 0)
    fail("usage: cuda-bench [STEPS]");
  std::string error;
  driver = getDriver(error);
  Context context = driver ? driver->getPrimaryContext(0, error) : nullptr;
  if (!context)
    fail(error);
  ContextScope scope(*driver, context);
  char name[256];
  int hasPools = 0;
  CHECK(driver->deviceGetName(name, sizeof(name), 0));
  CHECK(driver->deviceGetAttribute(&hasPools, DeviceAttribute::MemoryPools, 0));
  CHECK(driver->streamCreate(&stream, streamNonBlocking));

  std::vector<Allocator> allocators = {getSynchronous(), getCaching()};
  if (hasPools && driver->deviceGetDefaultMemPool &&
      driver->memPoolSetAttribute && driver->memAllocAsync &&
      driver->memFreeAsync && driver->memPoolTrimTo)
    allocators.insert(allocators.begin() + 1, getAsynchronous());
  const Workload workloads[] = {
      {"Hot 4 KiB", 1, 4096, 4096, false},
      {"Mixed", 200, 256, 16 << 20, false},
      {"Mixed, with fills", 200, 256, 16 << 20, true}};
  std::printf("Nanoseconds for an allocation and its free on %s, driver %d.\n\n"
              "| Allocator |",
              name, driver->version);
  for (const Workload &workload : workloads)
    std::printf(" %s |", workload.name);
  std::printf("\n|---|---|---|---|\n");
  for (const Allocator &allocator : allocators) {
    std::printf("| %s |", allocator.name);
    for (const Workload &workload : workloads) {
      double best = INFINITY;
      for (int round = 0; round < 3; ++round)
        best = std::min(best, measure(allocator, workload, steps));
      std::printf(" %.0f |", best);
      allocator.trim();
    }
    std::printf("\n");
  }
  CHECK(driver->streamDestroy(stream));
}
