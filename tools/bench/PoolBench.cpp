//===- PoolBench.cpp - Speed and waste of memory pools --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Run by pools.py. Prints one "metric contender value" line for each result.
//
//   devmem-pool-bench speed [MIMALLOC]    the hot and mixed traces
//   devmem-pool-bench waste BACKEND       the mixed and growing traces
//   devmem-pool-bench replay [MIMALLOC]   "slot bytes alignment" lines of stdin
//
//===----------------------------------------------------------------------===//

#include "devmem/Runtime/Runtime.h"

#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <thread>
#include <unordered_map>
#include <vector>

constexpr size_t kibibyte = 1024, mebibyte = 1024 * kibibyte;

static void check(DevmemStatus status) {
  if (status) {
    std::fprintf(stderr, "%s\n", devmemGetLastError());
    std::exit(1);
  }
}

namespace {
//===----------------------------------------------------------------------===//
// Traces
//===----------------------------------------------------------------------===//

/// Allocates into a slot, or with `bytes` 0, frees it.
struct Step {
  size_t bytes;
  uint32_t slot;
  uint32_t alignment = 0;
};

struct Trace {
  /// Only `steps` are timed, and they run `repeats` times.
  std::vector<Step> setUp, steps;
  size_t slots = 0, repeats = 1;
};

size_t drawLogUniform(std::mt19937_64 &random, double least, double most) {
  return size_t(least *
                std::pow(most / least, double(random() >> 11) / 0x1p53));
}

Trace makeHot() { return {{}, {{4 * kibibyte, 0}, {0, 0}}, 1, 500000}; }

Trace makeMixed(uint64_t seed) {
  std::mt19937_64 random(seed);
  Trace trace;
  trace.slots = 1000;
  for (uint32_t slot = 0; slot < trace.slots; ++slot)
    trace.setUp.push_back({drawLogUniform(random, 256, 16 * mebibyte), slot});
  for (int i = 0; i < 200000; ++i) {
    auto slot = uint32_t(random() % trace.slots);
    trace.steps.push_back({0, slot});
    trace.steps.push_back({drawLogUniform(random, 256, 16 * mebibyte), slot});
  }
  return trace;
}

/// Each buffer is freed after its larger successor is allocated, as if copied.
Trace makeGrowing(size_t growth) {
  constexpr uint32_t buffers = 64, temporary = 2 * buffers;
  std::mt19937_64 random(growth);
  Trace trace;
  trace.slots = temporary + 1;
  for (uint32_t round = 1; round <= 2000; ++round)
    for (uint32_t buffer = 0; buffer < buffers; ++buffer) {
      trace.steps.push_back(
          {drawLogUniform(random, 256, 64 * kibibyte), temporary});
      trace.steps.push_back({round * growth, 2 * buffer + round % 2});
      if (round > 1)
        trace.steps.push_back({0, 2 * buffer + 1 - round % 2});
      trace.steps.push_back({0, temporary});
    }
  return trace;
}

Trace readTrace() {
  Trace trace;
  for (Step step{}; std::cin >> step.slot >> step.bytes >> step.alignment;) {
    trace.steps.push_back(step);
    trace.slots = std::max<size_t>(trace.slots, step.slot + 1);
  }
  return trace;
}

double getPeakLiveBytes(const Trace &trace) {
  std::vector<size_t> sizes(trace.slots);
  size_t live = 0, peak = 0;
  for (const auto *steps : {&trace.setUp, &trace.steps})
    for (const Step &step : *steps) {
      live += step.bytes - sizes[step.slot];
      sizes[step.slot] = step.bytes;
      peak = std::max(peak, live);
    }
  return double(peak);
}

//===----------------------------------------------------------------------===//
// Contenders. Each is reached through one call that cannot be inlined.
//===----------------------------------------------------------------------===//

struct Held {
  void *pointer = nullptr;
  size_t bytes = 0;
};

struct Devmem {
  explicit Devmem(DevmemBackend backend) {
    check(devmemPoolCreate(backend, 0, DEVMEM_SCOPE_DEVICE, DEVMEM_POOL_CACHING,
                           nullptr, &pool));
  }
  Devmem(const Devmem &) = delete;
  ~Devmem() { check(devmemPoolDestroy(pool)); }

  void allocate(const Step &step, Held &held) {
    check(devmemPoolAlloc(pool, step.bytes, step.alignment, nullptr,
                          &held.pointer));
  }
  void free(Held held) { check(devmemPoolFree(pool, held.pointer, nullptr)); }
  double getPeakReservedBytes() const {
    uint64_t bytes;
    check(devmemPoolGetStat(pool, DEVMEM_STAT_PEAK_RESERVED, &bytes));
    return double(bytes);
  }

  DevmemPool *pool;
};

/// As lowered code does, looks up the default pool for every call.
struct DevmemDefault {
  static DevmemPool *getPool() {
    DevmemPool *pool;
    check(devmemPoolGetDefault(DEVMEM_BACKEND_OPENMP, 0, DEVMEM_SCOPE_DEVICE,
                               DEVMEM_POOL_CACHING, &pool));
    return pool;
  }
  void allocate(const Step &step, Held &held) {
    check(devmemPoolAlloc(getPool(), step.bytes, step.alignment, nullptr,
                          &held.pointer));
  }
  void free(Held held) {
    check(devmemPoolFree(getPool(), held.pointer, nullptr));
  }
};

/// The design of TVM's pooled allocator: one lock, and a list for each size in
/// pages. Here its vendor costs nothing, and it is told the size at a free.
struct ExactSizePool {
  [[gnu::noinline]] void allocate(const Step &step, Held &held) {
    std::lock_guard lock(mutex);
    held.bytes = (step.bytes + 4095) / 4096 * 4096;
    auto found = lists.find(held.bytes);
    if (found == lists.end() || found->second.empty()) {
      held.pointer = reinterpret_cast<void *>(reservedBytes += held.bytes);
      return;
    }
    held.pointer = found->second.back();
    found->second.pop_back();
  }
  [[gnu::noinline]] void free(Held held) {
    std::lock_guard lock(mutex);
    lists[held.bytes].push_back(held.pointer);
  }
  double getPeakReservedBytes() const { return double(reservedBytes); }

  std::recursive_mutex mutex;
  std::unordered_map<size_t, std::vector<void *>> lists;
  size_t reservedBytes = 0;
};

template <typename Function>
Function *findSymbol(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void *symbol = handle ? dlsym(handle, name) : nullptr;
  if (!symbol) {
    std::fprintf(stderr, "%s\n", dlerror());
    std::exit(1);
  }
  return reinterpret_cast<Function *>(symbol);
}

/// Its plain entry points, which are faster than the aligned ones.
struct Mimalloc {
  explicit Mimalloc(const char *library)
      : miMalloc(findSymbol<void *(size_t)>(library, "mi_malloc")),
        miFree(findSymbol<void(void *)>(library, "mi_free")) {}
  void allocate(const Step &step, Held &held) {
    held.pointer = miMalloc(step.bytes);
  }
  void free(Held held) { miFree(held.pointer); }

  void *(*miMalloc)(size_t);
  void (*miFree)(void *);
};

template <typename Function>
Function *findOpenMPSymbol(const char *name) {
  void *symbol;
  check(devmemFindOpenMPSymbol(name, &symbol));
  return reinterpret_cast<Function *>(symbol);
}

/// Needs the runtime to have started the devices.
struct OmpTargetAlloc {
  void allocate(const Step &step, Held &held) {
    held.pointer = targetAlloc(step.bytes, 0);
  }
  void free(Held held) { targetFree(held.pointer, 0); }

  void *(*targetAlloc)(size_t, int) =
      findOpenMPSymbol<void *(size_t, int)>("omp_target_alloc");
  void (*targetFree)(void *, int) =
      findOpenMPSymbol<void(void *, int)>("omp_target_free");
};

//===----------------------------------------------------------------------===//
// Measuring
//===----------------------------------------------------------------------===//

using Clock = std::chrono::steady_clock;

template <typename Pool>
void play(Pool &pool, const std::vector<Step> &steps, Held *slots) {
  for (const Step &step : steps) {
    Held &held = slots[step.slot];
    if (step.bytes) {
      pool.allocate(step, held);
    } else {
      pool.free(held);
      held.pointer = nullptr;
    }
  }
}

/// Otherwise the scheduler may run two short-lived threads on one core.
void pinToCore(size_t number) {
  cpu_set_t allowed, chosen;
  sched_getaffinity(0, sizeof allowed, &allowed);
  CPU_ZERO(&chosen);
  for (int core = 0; core < CPU_SETSIZE; ++core)
    if (CPU_ISSET(core, &allowed) && number-- == 0)
      CPU_SET(core, &chosen);
  sched_setaffinity(0, sizeof chosen, &chosen);
}

/// Plays each trace on a thread of its own. Gives the nanoseconds from their
/// common start until the last ends, for each allocation of one thread.
template <typename Pool>
double run(Pool &pool, const std::vector<const Trace *> &traces) {
  std::atomic<size_t> ready{0}, done{0};
  Clock::time_point start, end;
  auto meet = [&](std::atomic<size_t> &arrived, Clock::time_point &time) {
    if (++arrived == traces.size()) {
      time = Clock::now();
      ++arrived;
    }
    while (arrived <= traces.size())
      std::this_thread::yield();
  };
  std::vector<std::thread> threads;
  for (const Trace *trace : traces)
    threads.emplace_back([&, trace, number = threads.size()] {
      if (traces.size() > 1)
        pinToCore(number);
      std::vector<Held> slots(trace->slots);
      play(pool, trace->setUp, slots.data());
      meet(ready, start);
      for (size_t i = trace->repeats; i--;)
        play(pool, trace->steps, slots.data());
      meet(done, end);
      for (Held held : slots)
        if (held.pointer)
          pool.free(held);
    });
  for (std::thread &thread : threads)
    thread.join();
  const Trace &trace = *traces.front();
  size_t allocations =
      trace.repeats *
      std::count_if(trace.steps.begin(), trace.steps.end(),
                    [](const Step &step) { return step.bytes; });
  return std::chrono::duration<double, std::nano>(end - start).count() /
         double(allocations);
}

using Traces = std::vector<const Trace *>;

struct Contender {
  const char *name;
  /// Slow ones sit some rounds out.
  int roundsPerRun;
  std::function<double(const Traces &)> run;
};

template <typename Pool, typename... Arguments>
Contender makeContender(const char *name, int roundsPerRun,
                        Arguments... arguments) {
  auto pool = std::make_shared<Pool>(arguments...);
  return {name, roundsPerRun,
          [pool](const Traces &traces) { return run(*pool, traces); }};
}

/// The contenders take turns, and each keeps its pool and its best time. Every
/// round has traces of its own, so that none can be learned.
void race(const char *metric, const char *mimalloc,
          const std::function<std::vector<Trace>(int round)> &makeTraces) {
  std::vector<Contender> contenders{
      makeContender<Devmem>("devmem", 1, DEVMEM_BACKEND_OPENMP),
      makeContender<DevmemDefault>("devmem-default", 1),
      makeContender<ExactSizePool>("tvm-design", 1),
      makeContender<OmpTargetAlloc>("omp_target_alloc", 7)};
  if (mimalloc)
    contenders.push_back(makeContender<Mimalloc>("mimalloc", 3, mimalloc));
  std::vector<double> best(contenders.size(), INFINITY);
  for (int round = 0; round < 22; ++round) {
    std::vector<Trace> traces = makeTraces(round);
    Traces pointers;
    for (const Trace &trace : traces)
      pointers.push_back(&trace);
    for (size_t i = 0; i < contenders.size(); ++i)
      if (round % contenders[i].roundsPerRun == 0)
        best[i] = std::min(best[i], contenders[i].run(pointers));
  }
  for (size_t i = 0; i < contenders.size(); ++i)
    std::printf("%s %s %f\n", metric, contenders[i].name, best[i]);
}

void measureWaste(const std::string &metric, DevmemBackend backend,
                  const Trace &trace) {
  Devmem devmem(backend);
  ExactSizePool exact;
  run(devmem, {&trace});
  run(exact, {&trace});
  double live = getPeakLiveBytes(trace);
  std::printf("%s devmem %f\n", metric.c_str(),
              devmem.getPeakReservedBytes() / live);
  std::printf("%s tvm-design %f\n", metric.c_str(),
              exact.getPeakReservedBytes() / live);
}
} // namespace

int main(int argc, char **argv) {
  std::string mode = argc > 1 ? argv[1] : "";
  const char *argument = argc > 2 ? argv[2] : nullptr;
  if (mode == "speed") {
    race("hot", argument, [](int) { return std::vector{makeHot()}; });
    race("hot-2", argument,
         [](int) { return std::vector{makeHot(), makeHot()}; });
    race("mixed", argument,
         [](int round) { return std::vector{makeMixed(round)}; });
    race("mixed-2", argument, [](int round) {
      return std::vector{makeMixed(round), makeMixed(round + 100)};
    });
  } else if (mode == "waste" && argument) {
    DevmemBackend backend = argument == std::string("cuda")
                                ? DEVMEM_BACKEND_CUDA
                                : DEVMEM_BACKEND_OPENMP;
    for (uint64_t seed = 1; seed <= 10; ++seed)
      measureWaste("mixed", backend, makeMixed(seed));
    for (size_t growth : {1024, 2048, 4096, 8192, 20000})
      measureWaste("growing-" + std::to_string(growth), backend,
                   makeGrowing(growth));
  } else if (mode == "replay") {
    Trace trace = readTrace();
    race("time", argument, [&](int) { return std::vector{trace}; });
    measureWaste("replay", DEVMEM_BACKEND_OPENMP, trace);
  } else {
    std::fprintf(stderr, "run this through `tools/dev bench pools`\n");
    return 2;
  }
}
