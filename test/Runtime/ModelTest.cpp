//===- ModelTest.cpp - Random use of pools, against a model ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Usage: RuntimeModelTest [OPERATIONS [SEED]]
//
// Threads allocate, free each other's blocks, trim, and replace streams, while
// the vendor fails at random. A run of ten million operations or more also
// checks that the process's memory stays flat.
//
//===----------------------------------------------------------------------===//

#include "ModelVendor.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <shared_mutex>
#include <thread>
#include <vector>

namespace {
constexpr size_t granule = 256, mebibyte = 1 << 20;
using Random = std::mt19937_64;

struct Allocation {
  uintptr_t address;
  size_t bytes;
  /// Where it became usable.
  Mark ready;
};

class Model {
public:
  Model(ModelVendor &vendor, DevmemPoolKind kind,
        DevmemPoolProperties properties)
      : vendor(vendor), limit(properties.limitBytes) {
    vendor.allocations = vendor.frees = vendor.failureOdds = 0;
    properties.structSize = sizeof properties;
    REQUIRE(!devmemPoolCreate(vendor.backend, 0, DEVMEM_SCOPE_DEVICE, kind,
                              &properties, &pool));
  }

  /// Half of the blocks outlive devmemPoolDestroy.
  ~Model() {
    vendor.failureOdds = 0;
    Random random;
    for (size_t half = live.size() / 2; live.size() > half;)
      free(random);
    REQUIRE(!devmemPoolDestroy(pool));
    while (!live.empty())
      free(random);
    REQUIRE(!vendor.heldBytes && !vendor.events && vendor.ranges.map.empty());
  }

  /// If `takeTurns`, the threads never overlap, and the peak is known exactly.
  void runRound(uint64_t seed, size_t operations, size_t threadCount,
                bool takeTurns) {
    Random random(seed);
    vendor.failureOdds = random() % 2 ? 0 : 50;
    mostLive = 1 + random() % 400;
    mostBytes = double(size_t(4096) << random() % 14);
    isPeakExact = takeTurns || threadCount == 1;
    REQUIRE(!devmemPoolResetPeaks(pool));
    peakBytes = usedBytes;
    std::vector<std::thread> threads;
    for (size_t i = 0; i < threadCount; ++i)
      threads.emplace_back(
          [this, seed = random(), count = operations / threadCount] {
            Random random(seed);
            for (size_t done = 0; done < count;)
              done += step(random);
          });
    for (std::thread &thread : threads)
      thread.join();
    checkStats();
  }

private:
  /// Gives the number of operations that it made.
  size_t step(Random &random) {
    uint64_t choice = random() % 10000;
    std::unique_lock alone(world, std::defer_lock);
    std::shared_lock together(world, std::defer_lock);
    isPeakExact || choice < 200 ? alone.lock() : together.lock();
    if (choice < 20)
      trim(random, /*isAlone=*/true);
    else if (choice < 60)
      replaceStream(random);
    else if (choice < 200)
      checkStats();
    else if (choice < 220)
      trim(random, /*isAlone=*/false);
    else if (choice < 221)
      return repeatTemporary(random);
    else if (choice < 600)
      runSomeWork(random);
    else if (random() % (2 * mostLive) >= countLive())
      allocate(random,
               size_t(std::pow(mostBytes, double(random() % 1024) / 1024)),
               alone.owns_lock());
    else
      free(random);
    return 1;
  }

  /// Lasts long enough for a heap's lock to drop its fence.
  size_t repeatTemporary(Random &random) {
    constexpr size_t count = 3000;
    for (size_t i = 0; i < count; ++i)
      if (allocate(random, 1000, /*isAlone=*/false))
        free(random, /*newest=*/true);
    return 2 * count;
  }

  size_t countLive() {
    std::lock_guard lock(vendor.mutex);
    return live.size();
  }

  size_t pickStream(Random &random) const {
    return vendor.hasStreams ? random() % ModelVendor::streamCount : 0;
  }

  bool allocate(Random &random, size_t bytes, bool isAlone) {
    size_t alignment = random() % 8 ? 0 : size_t(1) << random() % 20,
           stream = pickStream(random);
    uint64_t failures = ModelVendor::failuresInjected;
    void *pointer = nullptr;
    DevmemStatus status = devmemPoolAlloc(
        pool, bytes, alignment, reinterpret_cast<void *>(stream), &pointer);
    bytes = (bytes + granule - 1) / granule * granule;
    alignment = std::max(alignment, granule);
    if (status && failures == ModelVendor::failuresInjected) {
      REQUIRE(status == DEVMEM_ERROR_OUT_OF_MEMORY);
      if (isAlone)
        checkReallyFull(bytes + alignment - granule);
    }
    if (status) {
      REQUIRE(!pointer);
      return false;
    }
    auto address = uintptr_t(pointer);
    REQUIRE(address % alignment == 0);
    std::lock_guard lock(vendor.mutex);
    vendor.noteAllocated(address, bytes, stream);
    live.push_back(
        {address, bytes, vendor.hasStreams ? vendor.submit(stream) : Mark{}});
    ++allocations;
    peakBytes = std::max(peakBytes, usedBytes += bytes);
    return true;
  }

  void free(Random &random, bool newest = false) {
    size_t stream = pickStream(random);
    std::unique_lock lock(vendor.mutex);
    if (live.empty())
      return;
    std::swap(live.back(),
              live[newest ? live.size() - 1 : random() % live.size()]);
    Allocation block = live.back();
    live.pop_back();
    usedBytes -= block.bytes;
    vendor.live.removeExactly(block.address, block.bytes);
    if (block.ready.queue != vendor.streams[stream])
      block.ready.wait();
    if (vendor.hasStreams)
      vendor.unfinished.add(block.address, block.bytes, vendor.submit(stream));
    ++frees;
    lock.unlock();

    // A free that fails changes nothing, and can be repeated.
    while (true) {
      uint64_t failures = ModelVendor::failuresInjected;
      if (!devmemPoolFree(pool, reinterpret_cast<void *>(block.address),
                          reinterpret_cast<void *>(stream)))
        return;
      REQUIRE(failures != ModelVendor::failuresInjected &&
              devmemGetLastFailure()->vendorError == 77);
    }
  }

  void runSomeWork(Random &random) {
    std::lock_guard lock(vendor.mutex);
    Queue &queue = *vendor.streams[pickStream(random)];
    queue.finished += random() % (queue.submitted - queue.finished + 1);
  }

  void replaceStream(Random &random) {
    std::lock_guard lock(vendor.mutex);
    vendor.replaceStream(1 + random() % (ModelVendor::streamCount - 1));
  }

  void trim(Random &random, bool isAlone) {
    uint64_t before = getStats().reservedBytes,
             keep = random() % 2 * (random() % (before + 1));
    uint64_t failures = ModelVendor::failuresInjected;
    if (devmemPoolTrimTo(pool, keep)) {
      REQUIRE(failures != ModelVendor::failuresInjected);
    } else if (isAlone) {
      REQUIRE(vendor.heldBytes >= keep);
      if (!keep)
        checkNothingIdle();
    }
  }

  void checkNothingIdle() {
    REQUIRE(!live.empty() || !vendor.heldBytes);
    // Small blocks that borrow from the range pin the pages of their loan.
    for (const auto &[start, span] : vendor.held.map) {
      size_t reach = span.value ? 2 * mebibyte : 0;
      REQUIRE(
          vendor.live.overlaps(start - reach, span.end - start + 2 * reach));
    }
  }

  void checkReallyFull(size_t bytes) {
    if (limit && bytes > limit)
      return;
    checkNothingIdle();
    REQUIRE(getStats().largestFreeBytes < bytes);
    REQUIRE(vendor.heldBytes + bytes > (limit ? limit : ModelVendor::capacity));
  }

  DevmemPoolStats getStats() const {
    DevmemPoolStats stats{};
    stats.structSize = sizeof stats;
    REQUIRE(!devmemPoolGetStats(pool, &stats));
    return stats;
  }

  void checkStats() const {
    DevmemPoolStats stats = getStats();
    REQUIRE(stats.usedBytes == usedBytes);
    REQUIRE(stats.reservedBytes == vendor.heldBytes);
    REQUIRE(isPeakExact ? stats.peakUsedBytes == peakBytes
                        : stats.peakUsedBytes >= peakBytes);
    REQUIRE(stats.peakUsedBytes <= stats.peakReservedBytes &&
            stats.reservedBytes <= stats.peakReservedBytes);
    REQUIRE(stats.peakReservedBytes <= (limit ? limit : ModelVendor::capacity));
    REQUIRE(stats.largestFreeBytes <= stats.reservedBytes - stats.usedBytes);
    REQUIRE(stats.allocations == allocations && stats.frees == frees);
    REQUIRE(stats.vendorAllocations == vendor.allocations &&
            stats.vendorFrees == vendor.frees);
  }

  ModelVendor &vendor;
  DevmemPool *pool = nullptr;
  uint64_t limit;
  std::shared_mutex world;
  size_t mostLive = 0;
  double mostBytes = 0;
  bool isPeakExact = true;
  // Guarded by the vendor's mutex.
  std::vector<Allocation> live;
  uint64_t usedBytes = 0, peakBytes = 0, allocations = 0, frees = 0;
};

size_t getResidentBytes() {
  size_t total = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

struct Setup {
  const char *name;
  bool hasStreams, hasPages;
  DevmemPoolKind kind;
  DevmemPoolProperties properties;
};
} // namespace

int main(int argc, char **argv) {
  size_t operations = argc > 1 ? std::stoull(argv[1]) : 1000000;
  Random random(argc > 2 ? std::stoull(argv[2]) : 1);
  constexpr DevmemPoolKind caching = DEVMEM_POOL_CACHING;
  const Setup setups[] = {
      {"chunks", false, false, caching, {}},
      {"chunks, limit, initial",
       false,
       false,
       caching,
       {0, 40 * mebibyte, 0, 10 * mebibyte, 0, 0}},
      {"chunks, streams", true, false, caching, {}},
      {"range, threshold",
       false,
       true,
       caching,
       {0, 0, 0, 0, 20 * mebibyte, 0}},
      {"range, streams", true, true, caching, {}},
      {"range, streams, limit, initial",
       true,
       true,
       caching,
       {0, 40 * mebibyte + granule, 0, 8 * mebibyte, 0, 0}},
      {"naive, streams", true, false, DEVMEM_POOL_NAIVE, {}}};
  size_t each = (operations - 1) / std::size(setups) + 1,
         rounds = std::max<size_t>(16, each / 20000);
  for (const Setup &setup : setups) {
    // A back end must outlive the process's pools.
    static auto &vendors = *new std::vector<std::unique_ptr<ModelVendor>>;
    Model model(*vendors.emplace_back(std::make_unique<ModelVendor>(
                    setup.hasStreams, setup.hasPages)),
                setup.kind, setup.properties);
    size_t warm = 0;
    for (size_t round = 0; round < rounds; ++round) {
      model.runRound(random(), each / rounds + 4, 1 + round % 4,
                     /*takeTurns=*/round / 4 % 2);
      if (round == rounds / 10)
        warm = getResidentBytes();
    }
    size_t last = getResidentBytes();
    std::printf("%s: resident %zu KiB after a tenth, %zu KiB at the end\n",
                setup.name, warm >> 10, last >> 10);
    REQUIRE(operations < 10000000 || last < warm + 2 * mebibyte);
  }
}
