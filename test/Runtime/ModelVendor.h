//===- ModelVendor.h - A back end that checks its pool ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Hands out addresses with no memory behind them, runs streams only when told
// to, and fails at random. It aborts if a pool breaks the back end's contract,
// or hands out or releases memory that is still in use.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_RUNTIME_MODELVENDOR_H
#define DEVMEM_TEST_RUNTIME_MODELVENDOR_H

#include "devmem/Runtime/Backend.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <random>

#define REQUIRE(condition)                                                     \
  do {                                                                         \
    if (!(condition)) {                                                        \
      std::fprintf(stderr, "%s:%d: %s is false; last error: %s\n", __FILE__,   \
                   __LINE__, #condition, devmemGetLastError());                \
      std::abort();                                                            \
    }                                                                          \
  } while (false)

/// Disjoint address ranges, each with a value.
template <typename Value>
struct Spans {
  struct Span {
    uintptr_t end;
    Value value;
  };
  using Map = std::map<uintptr_t, Span>;

  /// The first span that ends after `start`.
  typename Map::iterator from(uintptr_t start) {
    auto next = map.upper_bound(start);
    return next != map.begin() && std::prev(next)->second.end > start
               ? std::prev(next)
               : next;
  }
  bool overlaps(uintptr_t start, size_t bytes) {
    auto span = from(start);
    return span != map.end() && span->first < start + bytes;
  }
  bool covers(uintptr_t start, size_t bytes) {
    uintptr_t end = start + bytes;
    for (auto span = from(start);
         span != map.end() && span->first <= start && start < end; ++span)
      start = span->second.end;
    return start >= end;
  }
  void add(uintptr_t start, size_t bytes, Value value = {}) {
    REQUIRE(!overlaps(start, bytes));
    map[start] = {start + bytes, value};
  }
  void removeExactly(uintptr_t start, size_t bytes) {
    auto span = map.find(start);
    REQUIRE(span != map.end() && span->second.end == start + bytes);
    map.erase(span);
  }
  /// Removes a range, showing `inspect` the value of each span that it touches.
  template <typename Inspect>
  void carve(uintptr_t start, size_t bytes, Inspect inspect) {
    uintptr_t end = start + bytes;
    while (overlaps(start, bytes)) {
      auto [first, span] = *from(start);
      inspect(span.value);
      map.erase(first);
      if (first < start)
        map[first] = {start, span.value};
      if (span.end > end)
        map[end] = span;
    }
  }

  Map map;
};

struct Queue {
  uint64_t id;
  uint64_t submitted = 0, finished = 0;
};

/// A point in a stream's work.
struct Mark {
  std::shared_ptr<Queue> queue;
  uint64_t position = 0;

  bool isReached() const { return !queue || queue->finished >= position; }
  void wait() const {
    if (!isReached())
      queue->finished = position;
  }
};

struct ModelVendor {
  static constexpr size_t pageBytes = 64 << 10, capacity = 192 << 20,
                          streamCount = 5;

  ModelVendor(bool hasStreams, bool hasPages)
      : hasStreams(hasStreams), hasPages(hasPages) {
    for (size_t stream = 0; stream < streamCount; ++stream)
      replaceStream(stream);
    DevmemBackendTable table = makeTable();
    REQUIRE(!devmemRegisterBackend(&table, &backend));
  }

  /// Destroys a stream, whose work goes on, and gives its handle to a new one.
  void replaceStream(size_t stream) {
    streams[stream] = std::make_shared<Queue>(Queue{++lastStreamId});
  }
  Mark submit(size_t stream) {
    return {streams[stream], ++streams[stream]->submitted};
  }

  void noteAllocated(uintptr_t address, size_t bytes, size_t stream) {
    REQUIRE(held.covers(address, bytes));
    live.add(address, bytes);
    // Work on the same stream is ordered; but no stream promises any order.
    unfinished.carve(address, bytes, [&](const Mark &use) {
      REQUIRE(use.isReached() || (stream && use.queue == streams[stream]));
    });
  }

  const bool hasStreams, hasPages;
  DevmemBackend backend{};
  /// Guards all below.
  std::mutex mutex;
  std::shared_ptr<Queue> streams[streamCount];
  /// The value is whether the span is a mapping.
  Spans<bool> held;
  Spans<bool> live, ranges;
  /// The last use of memory that has been freed.
  Spans<Mark> unfinished;
  uint64_t heldBytes = 0, allocations = 0, frees = 0, events = 0;
  /// One call in so many fails; 0 for none.
  uint32_t failureOdds = 0;
  static inline thread_local uint64_t failuresInjected = 0;

private:
  /// Runs `body` as an entry of the table.
  template <typename Body>
  static DevmemStatus enter(void *state, Body body) {
    auto &vendor = *static_cast<ModelVendor *>(state);
    std::lock_guard lock(vendor.mutex);
    if (!vendor.failureOdds || vendor.random() % vendor.failureOdds)
      return body(vendor);
    ++failuresInjected;
    return devmemBackendFail(DEVMEM_ERROR_VENDOR, 77, "injected");
  }

  DevmemStatus hold(uintptr_t address, size_t bytes, bool isMapping) {
    if (heldBytes + bytes > capacity)
      return devmemBackendFail(DEVMEM_ERROR_OUT_OF_MEMORY, 2, "full");
    held.add(address, bytes, isMapping);
    heldBytes += bytes;
    ++allocations;
    return DEVMEM_SUCCESS;
  }

  DevmemStatus drop(void *pointer, size_t bytes) {
    auto address = uintptr_t(pointer);
    REQUIRE(!live.overlaps(address, bytes));
    unfinished.carve(address, bytes,
                     [](const Mark &use) { REQUIRE(use.isReached()); });
    held.removeExactly(address, bytes);
    heldBytes -= bytes;
    ++frees;
    return DEVMEM_SUCCESS;
  }

  /// Chunks are adjacent, to tempt a pool into merging them.
  uintptr_t findRoom(size_t bytes) {
    uintptr_t address = 1 << 20;
    for (const auto &[start, span] : held.map)
      if (!span.value && start < address + bytes)
        address = span.end;
    return address;
  }

  static DevmemStatus open(void *state, int32_t, DevmemScope,
                           DevmemMemoryInfo *info) {
    auto &vendor = *static_cast<ModelVendor *>(state);
    *info = {
        state,   0, vendor.hasStreams, 256, vendor.hasPages ? pageBytes : 0,
        capacity};
    return DEVMEM_SUCCESS;
  }

  DevmemBackendTable makeTable() {
    DevmemBackendTable table{};
    table.structSize = sizeof table;
    table.name = "model";
    table.context = this;
    table.countDevices = [](void *, int32_t *count) {
      *count = 1;
      return DEVMEM_SUCCESS;
    };
    table.open = open;
    table.allocate = [](void *state, size_t bytes, void **pointer) {
      return enter(state, [&](ModelVendor &vendor) {
        *pointer = reinterpret_cast<void *>(vendor.findRoom(bytes));
        return vendor.hold(uintptr_t(*pointer), bytes, false);
      });
    };
    table.deallocate =
        table.unmap = [](void *state, void *pointer, size_t bytes) {
          return enter(state, [&](ModelVendor &vendor) {
            return vendor.drop(pointer, bytes);
          });
        };
    addStreamEntries(table);
    addPageEntries(table);
    return table;
  }

  static void addStreamEntries(DevmemBackendTable &table) {
    table.describeStream = [](void *state, void *stream,
                              DevmemStreamInfo *info) {
      return enter(state, [&](ModelVendor &vendor) {
        info->id = vendor.streams[uintptr_t(stream)]->id;
        return DEVMEM_SUCCESS;
      });
    };
    table.createEvent = [](void *state, void **event) {
      return enter(state, [&](ModelVendor &vendor) {
        *event = new Mark;
        ++vendor.events;
        return DEVMEM_SUCCESS;
      });
    };
    table.recordEvent = [](void *state, void *event, void *stream) {
      return enter(state, [&](ModelVendor &vendor) {
        const auto &queue = vendor.streams[uintptr_t(stream)];
        *static_cast<Mark *>(event) = {queue, queue->submitted};
        return DEVMEM_SUCCESS;
      });
    };
    table.queryEvent = [](void *state, void *event, int32_t *finished) {
      return enter(state, [&](ModelVendor &) {
        *finished = static_cast<Mark *>(event)->isReached();
        return DEVMEM_SUCCESS;
      });
    };
    table.waitEvent = [](void *state, void *event) {
      return enter(state, [&](ModelVendor &) {
        static_cast<Mark *>(event)->wait();
        return DEVMEM_SUCCESS;
      });
    };
    table.destroyEvent = [](void *state, void *event) {
      auto &vendor = *static_cast<ModelVendor *>(state);
      std::lock_guard lock(vendor.mutex);
      delete static_cast<Mark *>(event);
      --vendor.events;
      return DEVMEM_SUCCESS;
    };
  }

  static void addPageEntries(DevmemBackendTable &table) {
    table.reserveRange = [](void *state, size_t bytes, void **address) {
      return enter(state, [&](ModelVendor &vendor) {
        *address = reinterpret_cast<void *>(uintptr_t(1) << 40);
        vendor.ranges.add(uintptr_t(*address), bytes);
        return DEVMEM_SUCCESS;
      });
    };
    table.releaseRange = [](void *state, void *address, size_t bytes) {
      return enter(state, [&](ModelVendor &vendor) {
        REQUIRE(!vendor.held.overlaps(uintptr_t(address), bytes));
        vendor.ranges.removeExactly(uintptr_t(address), bytes);
        return DEVMEM_SUCCESS;
      });
    };
    table.map = [](void *state, void *address, size_t bytes) {
      return enter(state, [&](ModelVendor &vendor) {
        REQUIRE((uintptr_t(address) | bytes) % pageBytes == 0);
        REQUIRE(vendor.ranges.covers(uintptr_t(address), bytes));
        return vendor.hold(uintptr_t(address), bytes, true);
      });
    };
  }

  std::minstd_rand random;
  uint64_t lastStreamId = 0;
};

#endif // DEVMEM_TEST_RUNTIME_MODELVENDOR_H
