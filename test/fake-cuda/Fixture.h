//===- Fixture.h - What the fake driver's tests share -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_FAKE_CUDA_FIXTURE_H
#define DEVMEM_TEST_FAKE_CUDA_FIXTURE_H

#include "Calls.h"
#include "FakeCuda.h"

#include <gmock/gmock.h>

using namespace devmem::cuda;
using testing::ExitedWithCode;
using testing::HasSubstr;

#define EXPECT_STATUS(call, code) EXPECT_EQ(static_cast<int>(call), code)
#define OK(call) EXPECT_STATUS(call, 0)

constexpr size_t mebi = 1 << 20;

constexpr const char *ptxHeader =
    ".version 8.0\n.target sm_80\n.address_size 64\n";

/// A module with the kernel `test`. %rd0 has its argument, %r0 the thread's
/// index, and %rd1 the address of the thread's own word in the argument.
inline std::string makePtx(const std::string &body,
                           const std::string &tuning = "",
                           const std::string &declarations = "") {
  return ptxHeader + declarations +
         "\n.visible .entry test(.param .u64 .ptr .align 1 data) " + tuning +
         R"( {
  .reg .pred %p<4>;
  .reg .b16 %rs<4>;
  .reg .b32 %r<8>;
  .reg .b64 %rd<8>;
  ld.param.b64 %rd0, [data];
  mov.u32 %r0, %tid.x; // A comment.
  mad.wide.u32 %rd1, %r0, 4, %rd0;
)" + body +
         "\nret;\n}";
}

constexpr const char *increment = "ld.global.b32 %r1, [%rd1]; add.s32 %r1, "
                                  "%r1, 1; st.global.b32 [%rd1], %r1;";

/// Every test has fresh contexts, and device 0's is current.
class FakeDriver : public testing::Test {
protected:
  void SetUp() override {
    // The default style only forks, and the driver refuses a forked child.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    OK(cuInit(0));
    for (int device : {0, 1})
      OK(cuDevicePrimaryCtxRetain(&contexts[device], device));
    OK(cuCtxPushCurrent_v2(contexts[0]));
    first = makeStream();
    second = makeStream();
    OK(cuEventCreate(&event, eventDisableTiming));
    OK(cuMemAlloc_v2(&memory, 1024));
  }

  void TearDown() override {
    fakeCudaReset();
    OK(cuCtxPopCurrent_v2(nullptr));
    for (int device : {0, 1})
      OK(cuDevicePrimaryCtxRelease_v2(device));
  }

  static Stream makeStream(unsigned flags = streamNonBlocking) {
    Stream stream = nullptr;
    OK(cuStreamCreate(&stream, flags));
    return stream;
  }

  static MemPool makePool(size_t maxSize = 0) {
    MemPoolProps props;
    props.maxSize = maxSize;
    MemPool pool = nullptr;
    OK(cuMemPoolCreate(&pool, &props));
    return pool;
  }

  static uint64_t getReserved(MemPool pool) {
    uint64_t bytes = 1;
    OK(cuMemPoolGetAttribute(pool, MemPoolAttribute::ReservedCurrent, &bytes));
    return bytes;
  }

  static uint32_t readWord(DevicePtr address) {
    uint32_t word = 0;
    OK(cuMemcpyDtoH_v2(&word, address, sizeof(word)));
    return word;
  }

  Function load(const std::string &ptx) {
    Function function = nullptr;
    OK(cuModuleLoadData(&module, ptx.c_str()));
    OK(cuModuleGetFunction(&function, module, "test"));
    return function;
  }

  static Status launch(Function function, DevicePtr argument, unsigned threads,
                       Stream stream, unsigned sharedBytes = 0,
                       unsigned blocks = 1) {
    void *params[] = {&argument};
    return cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, sharedBytes,
                          stream, params, nullptr);
  }

  /// Runs one block on `memory`, and waits for it.
  Status run(const std::string &ptx, unsigned threads = 1,
             unsigned sharedBytes = 0) {
    OK(launch(load(ptx), memory, threads, first, sharedBytes));
    return cuStreamSynchronize(first);
  }

  void order(Stream before, Stream after) {
    OK(cuEventRecord(event, before));
    OK(cuStreamWaitEvent(after, event, 0));
  }

  Context contexts[2] = {};
  Stream first = nullptr, second = nullptr;
  Event event = nullptr;
  DevicePtr memory = 0;
  /// The last one loaded.
  Module module = nullptr;
};

#endif // DEVMEM_TEST_FAKE_CUDA_FIXTURE_H
