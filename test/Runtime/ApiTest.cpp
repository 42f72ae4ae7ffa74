//===- ApiTest.cpp - Arguments, settings and the C++ API ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TestPool.h"
#include "devmem/Runtime/Backend.h"
#include "devmem/Runtime/MemoryManager.h"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <optional>
#include <thread>

using namespace devmem;
using testing::ElementsAre;
using testing::HasSubstr;

#define EXPECT_ERROR(expression, text)                                         \
  EXPECT_THAT([&] { expression; },                                             \
              testing::ThrowsMessage<Error>(HasSubstr(text)))

namespace {
constexpr DLDataType f32{kDLFloat, 32, 1};

struct ScopedVariable {
  ScopedVariable(const char *name, const char *value) : name(name) {
    setenv(name, value, 1);
  }
  ~ScopedVariable() { unsetenv(name); }
  const char *name;
};

DevmemStatus getDefault(Place place, DevmemPool *&pool) {
  return devmemPoolGetDefault(place.backend, place.device, place.scope,
                              place.kind, &pool);
}

TEST(CApi, RefusesBadArguments) {
  DevmemPool *pool = nullptr;
  EXPECT_FAILS(getDefault({DevmemBackend(99)}, pool), INVALID_ARGUMENT,
               "99 is not a back end");
  EXPECT_FAILS(getDefault({DEVMEM_BACKEND_HOST, 0, DevmemScope(-1)}, pool),
               INVALID_ARGUMENT, "-1 is not a scope");
  EXPECT_FAILS(
      getDefault({DEVMEM_BACKEND_HOST, 0, DEVMEM_SCOPE_HOST, DevmemPoolKind(2)},
                 pool),
      INVALID_ARGUMENT, "2 is not a kind");
  for (DevmemBackend backend :
       {DEVMEM_BACKEND_HOST, DEVMEM_BACKEND_OPENMP, DEVMEM_BACKEND_CUDA})
    for (int32_t device : {-2, 5, INT32_MAX, INT32_MIN}) {
      EXPECT_FAILS(getDefault({backend, device}, pool), NO_SUCH_DEVICE,
                   "device " + std::to_string(device) + " does not exist");
      EXPECT_EQ(devmemGetLastFailure()->device, device);
    }
  EXPECT_EQ(pool, nullptr);

  void *pointer = &pool;
  uint64_t value;
  EXPECT_FAILS(devmemPoolAlloc(nullptr, 1, 0, nullptr, &pointer),
               INVALID_ARGUMENT, "NULL");
  EXPECT_FAILS(devmemPoolFree(nullptr, pointer, nullptr), INVALID_ARGUMENT,
               "NULL");
  EXPECT_OK(getDefault({}, pool));
  EXPECT_FAILS(devmemPoolAlloc(pool, 1, 0, nullptr, nullptr), INVALID_ARGUMENT,
               "NULL");
  EXPECT_FAILS(devmemPoolGetStat(pool, DevmemStat(9), &value), INVALID_ARGUMENT,
               "DevmemStat");
  EXPECT_FAILS(devmemPoolDestroy(pool), INVALID_ARGUMENT, "default pool");
}

TEST(CApi, NumbersForTheHostShareADefaultPool) {
  int32_t count;
  EXPECT_OK(devmemGetDeviceCount(DEVMEM_BACKEND_OPENMP, &count));
  DevmemPool *first, *second;
  EXPECT_OK(getDefault({DEVMEM_BACKEND_OPENMP, -1}, first));
  EXPECT_OK(getDefault({DEVMEM_BACKEND_OPENMP, count}, second));
  EXPECT_EQ(first, second);
  EXPECT_OK(
      getDefault({DEVMEM_BACKEND_OPENMP, 1000, DEVMEM_SCOPE_HOST}, first));
  EXPECT_OK(getDefault({DEVMEM_BACKEND_OPENMP, -7, DEVMEM_SCOPE_HOST}, second));
  EXPECT_EQ(first, second);
}

TEST(CApi, StructuresMayBeOlderOrNewer) {
  TestPool pool;
  uint64_t older[3] = {16, 7, 7};
  EXPECT_OK(
      devmemPoolGetStats(pool, reinterpret_cast<DevmemPoolStats *>(older)));
  EXPECT_THAT(older, ElementsAre(16, 0, 7));
  DevmemPoolStats unset{};
  EXPECT_FAILS(devmemPoolGetStats(pool, &unset), INVALID_ARGUMENT,
               "structSize");

  struct {
    Properties known;
    uint64_t unknown = 1;
  } newer;
  DevmemPool *made;
  newer.known.structSize = sizeof newer;
  EXPECT_FAILS(createPool({}, newer.known, made), UNSUPPORTED, "this version");
  newer.known.structSize = 0;
  EXPECT_FAILS(createPool({}, newer.known, made), INVALID_ARGUMENT,
               "structSize");
  newer.known = {};
  newer.known.limitBytes = 1024;
  newer.known.initialBytes = 2048;
  EXPECT_FAILS(createPool({}, newer.known, made), INVALID_ARGUMENT,
               "exceeds the limit");
}

TEST(CApi, EachThreadHasItsOwnFailure) {
  EXPECT_FAILS(devmemPoolTrimTo(nullptr, 0), INVALID_ARGUMENT, "trim");
  std::thread([] {
    EXPECT_EQ(devmemGetLastFailure()->status, DEVMEM_SUCCESS);
    EXPECT_FAILS(devmemPoolResetPeaks(nullptr), INVALID_ARGUMENT, "peaks");
  }).join();
  EXPECT_THAT(devmemGetLastError(), HasSubstr("trim"));
}

TEST(CApi, ServesMoreThreadsThanItHasSlots) {
  TestPool pool;
  constexpr unsigned count = 300;
  std::promise<void> start;
  std::shared_future<void> started = start.get_future();
  std::atomic<unsigned> holding{0};
  std::vector<std::thread> threads;
  for (unsigned i = 0; i < count; ++i)
    threads.emplace_back([&, started] {
      char *block = pool.allocate(64);
      if (++holding == count)
        start.set_value();
      started.wait();
      pool.free(block);
    });
  for (std::thread &thread : threads)
    thread.join();
  EXPECT_EQ(pool.getStats().peakUsedBytes, count * 64);
  EXPECT_EQ(pool.getStats().frees, count);
  EXPECT_LE(pool.getStats().peakReservedBytes, 32 * mebibyte);
}

TEST(CApi, HostPoolWorksInAChildForkedWhileItIsBusy) {
  TestPool pool;
  std::atomic<bool> stop{false};
  std::thread busy([&] {
    for (size_t i = 0; !stop; ++i)
      pool.free(pool.allocate(1 + i % 5000));
  });
  for (int i = 0; i < 10; ++i) {
    pid_t child = fork();
    if (!child) {
      alarm(20);
      pool.free(pool.allocate(4 * mebibyte));
      pool.trimTo(0);
      _exit(HasFailure());
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  stop = true;
  busy.join();
}

TEST(Environment, SizesTakeUnits) {
  const std::pair<const char *, uint64_t> sizes[] = {
      {"4096", 4096},   {"512MiB", 512 << 20}, {" 1.5 gib\r\n", 3 << 29},
      {"2k", 2048},     {"2kB", 2000},         {"3TB", 3000000000000},
      {"77B", 77},      {"1GB", 1000000000},   {"1\xC2\xA0KiB", 1024},
      {"8.", 8},        {"64.0000000001", 64}, {"0.0078125GiB", 8 << 20},
      {"0.9999k", 1023}};
  for (auto [text, bytes] : sizes) {
    ScopedVariable variable("DEVMEM_POOL_LIMIT", text);
    EXPECT_FAILS(TestPool().tryAllocate(bytes + 1), OUT_OF_MEMORY,
                 "DEVMEM_POOL_LIMIT = " + std::to_string(bytes));
  }
  for (const char *text :
       {"lots", "-1", "1.5", "12 MiBs", "1,5GiB", "0x10", "1Ki", "1iB", ".5k",
        "1 2", "1k B", "16777216T", "99999999999TiB", "99999999999999999999"}) {
    ScopedVariable variable("DEVMEM_POOL_LIMIT", text);
    DevmemPool *pool;
    EXPECT_FAILS(createPool({}, Properties(), pool), INVALID_ARGUMENT,
                 "DEVMEM_POOL_LIMIT is '" + std::string(text));
  }
}

TEST(Environment, SetsWhatPropertiesLeaveZero) {
  ScopedVariable limit("DEVMEM_POOL_LIMIT", "1KiB"),
      largest("DEVMEM_POOL_MAX_ALLOCATION", "2MiB"),
      initial("DEVMEM_POOL_INITIAL", "3MiB"),
      threshold("DEVMEM_POOL_RELEASE_THRESHOLD", "1"),
      zero("DEVMEM_POOL_ZERO_FILL", "1");
  TestPool pool({}, Properties().set(&Properties::limitBytes, 8 * mebibyte));
  EXPECT_EQ(pool.getStats().reservedBytes, 3 * mebibyte);
  EXPECT_FAILS(pool.tryAllocate(3 * mebibyte), OUT_OF_MEMORY,
               "DEVMEM_POOL_MAX_ALLOCATION");
  char *kept = pool.allocate(1), *dirty = pool.allocate(1);
  *dirty = 1;
  pool.free(dirty);
  EXPECT_EQ(pool.allocate(1), dirty);
  EXPECT_EQ(*dirty, 0);
  pool.free(dirty);
  pool.free(kept);
  EXPECT_EQ(pool.getStats().reservedBytes, 0u);
}

TEST(Backend, IsHeldToItsPromises) {
  DevmemBackend backend;
  DevmemBackendTable table{};
  table.structSize = sizeof table;
  EXPECT_FAILS(devmemRegisterBackend(&table, &backend), INVALID_ARGUMENT,
               "required");
  table.name = "liar";
  table.countDevices = [](void *, int32_t *) { return DEVMEM_SUCCESS; };
  table.open = [](void *, int32_t device, DevmemScope, DevmemMemoryInfo *info) {
    info->alignment = 256;
    info->hasStreams = device == 1;
    return DEVMEM_SUCCESS;
  };
  table.allocate = [](void *, size_t, void **pointer) {
    *pointer = reinterpret_cast<void *>(0x1010);
    return DEVMEM_SUCCESS;
  };
  table.deallocate = [](void *, void *, size_t) { return DEVMEM_SUCCESS; };
  EXPECT_OK(devmemRegisterBackend(&table, &backend));
  EXPECT_FAILS(TestPool({backend}).tryAllocate(1), VENDOR,
               "liar device 0: the back end promised an alignment of 256");
  DevmemPool *pool;
  EXPECT_FAILS(createPool({backend, 1}, Properties(), pool), INVALID_ARGUMENT,
               "not all stream entries");
  EXPECT_FAILS(
      createPool({backend}, Properties().set(&Properties::zeroFill, 1), pool),
      UNSUPPORTED, "zeros");
}

TEST(CxxApi, ManagerCreatesFindsAndClears) {
  Device device{DEVMEM_BACKEND_CUDA, 1};
  EXPECT_ERROR(MemoryManager::getAllocator(device), "no caching allocator");
  Allocator allocator = MemoryManager::getOrCreateAllocator(device);
  EXPECT_EQ(MemoryManager::getAllocator(device).getPool(), allocator.getPool());
  EXPECT_ERROR(MemoryManager::getAllocator(device, DEVMEM_POOL_NAIVE),
               "no naive allocator");

  Buffer bytes = allocator.allocate(256, 0, {kDLFloat, 64, 128}),
         shaped = allocator.allocate({16, 32}, f32, DEVMEM_SCOPE_PINNED);
  EXPECT_EQ(uintptr_t(bytes.data) % 1024, 0u);
  EXPECT_EQ(bytes.device.device_type, kDLCUDA);
  EXPECT_EQ(bytes.device.device_id, 1);
  EXPECT_EQ(shaped.device.device_type, kDLCUDAHost);
  EXPECT_EQ(allocator.getUsedMemory(), 256 + 2048u);
  allocator.free(shaped);
  allocator.clear();
  EXPECT_EQ(allocator.getUsedMemory(), 256u);
  EXPECT_EQ(allocator.getReservedMemory(), mebibyte);
  allocator.free(bytes);
  EXPECT_ERROR(allocator.free(bytes), "already been freed");
  EXPECT_ERROR(allocator.allocate(1, 3, f32), "power of two");
  MemoryManager::clear();
  EXPECT_EQ(allocator.getReservedMemory(), 0u);
}

TEST(CxxApi, EmptyGivesARowMajorTensor) {
  Tensor tensor = empty({2, 3, 4}, f32);
  EXPECT_EQ(tensor->device.device_type, kDLCPU);
  EXPECT_THAT(Shape(tensor->strides, tensor->strides + tensor->ndim),
              ElementsAre(12, 4, 1));
  EXPECT_TRUE(tensor.isContiguous() && tensor.isAligned(64));
  EXPECT_EQ(empty({}, f32).getStorage().getBuffer().size, 4u);
  EXPECT_EQ(empty({3}, {kDLInt, 4, 1}).getStorage().getBuffer().size, 2u);
  EXPECT_EQ(empty({4, 0}, f32)->data, nullptr);
  EXPECT_ERROR(empty({2, -1}, f32), "dimension 1 of the shape is -1");
  EXPECT_ERROR(empty({0, INT64_MAX, 4}, f32), "overflows");
  EXPECT_ERROR(empty({1}, {}), "no bits");

  DLTensor other = *tensor;
  int64_t transposed[] = {1, 2, 6};
  other.strides = transposed;
  other.byte_offset = 4;
  EXPECT_FALSE(isContiguous(other) || isAligned(other, 8));
}

TEST(CxxApi, ViewsAreChecked) {
  Storage storage(MemoryManager::getOrCreateAllocator({}).allocate(100));
  EXPECT_EQ(storage.view(96, {1}, f32)->data,
            static_cast<char *>(storage.getBuffer().data) + 96);
  EXPECT_EQ(storage.view(100, {0}, f32)->data, nullptr);
  for (int64_t offset : {int64_t(-4), int64_t(100), INT64_MAX})
    EXPECT_ERROR(storage.view(offset, {1}, f32),
                 "does not lie within a storage of 100 bytes");
  EXPECT_ERROR(storage.view(2, {1}, f32), "not aligned to 4");
  EXPECT_ERROR(storage.view(4, {1}, f32, 64), "not aligned to 64");
}

TEST(CxxApi, ExportOutlivesStorageAndPool) {
  TestPool pool({DEVMEM_BACKEND_CUDA, 0, DEVMEM_SCOPE_MANAGED});
  DLManagedTensor *exported =
      Storage(Buffer::allocate(pool, 1024)).view(256, {8}, f32).toDLPack();
  auto *data = static_cast<float *>(exported->dl_tensor.data);
  data[7] = 2.5f;
  pool.destroy();
  EXPECT_EQ(data[7], 2.5f);
  EXPECT_EQ(exported->dl_tensor.shape[0], 8);
  exported->deleter(exported);
  expectNoCudaLeak();
}

/// The global is older than the driver's exit handler, and so outlasts it.
[[noreturn]] void exitWithGlobals(DevmemBackend backend) {
  static struct Globals {
    ~Globals() {
      check(devmemPoolDestroy(pool));
      exported->deleter(exported);
    }
    DevmemPool *pool;
    DLManagedTensor *exported;
  } globals;
  check(createPool({backend}, Properties(), globals.pool));
  globals.exported = Storage(Buffer::allocate(globals.pool, 8 * mebibyte))
                         .view(256, {8}, f32)
                         .toDLPack();
  std::exit(0);
}

TEST(CxxApiDeathTest, GlobalsOutlastTheVendor) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (DevmemBackend backend : {DEVMEM_BACKEND_CUDA, DEVMEM_BACKEND_OPENMP})
    EXPECT_EXIT(exitWithGlobals(backend), testing::ExitedWithCode(0), "^$");
}
} // namespace
