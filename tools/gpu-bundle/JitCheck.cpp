//===- JitCheck.cpp - Checks and times the JIT's CUDA calls ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Usage: cuda-jit-check results|capture|failures|counts|times [STEPS]. The
// counts need CountingDriver.cpp in front of the driver.
//
//===----------------------------------------------------------------------===//

#include "Calls.h"
#include "devmem/CAPI/Jit.h"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <map>
#include <string>
#include <utility>

using namespace devmem::cuda;

constexpr int64_t kWidth = 64, kLayers = 16;

[[noreturn]] static void fail(int line, const char *condition) {
  std::fprintf(stderr, "line %d: %s\n%s\n", line, condition,
               devmemJitGetLastMessage());
  std::exit(1);
}
#define REQUIRE(condition) ((condition) ? void() : fail(__LINE__, #condition))
#define CUDA(call) REQUIRE((call) == Status::Success)

/// Each layer adds 1 to each element, by a product with constant weights. The
/// last asserts that none is negative, and `%spare` floats are filled besides.
static std::string writeModel() {
  std::string text = R"(!v = tensor<64xf32>
func.func @model(%x0: !v, %spare: index) -> (!v, tensor<?xf32>) {
  %w = arith.constant dense<0.015625> : tensor<64x64xf32>
  %ones = arith.constant dense<1.0> : !v
  %zero = arith.constant 0.0 : f32
)";
  for (int layer = 0; layer < kLayers; ++layer)
    text += "  %x" + std::to_string(layer + 1) + " = linalg.matvec ins(%w, %x" +
            std::to_string(layer) +
            " : tensor<64x64xf32>, !v) outs(%ones : !v) -> !v\n";
  return text + R"(  %e = tensor.empty() : !v
  %y = linalg.map ins(%x16 : !v) outs(%e : !v) (%a: f32, %old: f32) {
    %isValid = arith.cmpf oge, %a, %zero : f32
    cf.assert %isValid, "negative"
    linalg.yield %a : f32
  }
  %unset = tensor.empty(%spare) : tensor<?xf32>
  %rest = linalg.fill ins(%zero : f32) outs(%unset : tensor<?xf32>) -> tensor<?xf32>
  return %y, %rest : !v, tensor<?xf32>
})";
}

namespace {
class Model {
public:
  explicit Model(bool isAsynchronous) {
    Context context;
    CUDA(cuInit(0));
    CUDA(cuDevicePrimaryCtxRetain(&context, 0));
    CUDA(cuCtxSetCurrent(context));
    CUDA(cuStreamCreate(&stream, streamNonBlocking));
    CUDA(cuMemAlloc_v2(&input, kWidth * sizeof(float)));
    DevmemJitOptions *options = devmemJitOptionsCreate();
    devmemJitOptionsSetTarget(options, "cuda");
    devmemJitOptionsSetArgumentScope(options, "device");
    devmemJitOptionsSetAsynchronous(options, isAsynchronous);
    std::string text = writeModel();
    REQUIRE(
        !devmemJitCompile(text.data(), text.size(), "model", options, &module));
    devmemJitOptionsDestroy(options);
    setInput(0);
  }
  Model(const Model &) = delete;
  ~Model() {
    drop();
    devmemJitModuleDestroy(module);
  }

  void setInput(float value) {
    uint32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    CUDA(cuMemsetD32Async(input, bits, kWidth, stream));
  }

  DevmemJitStatus call(int64_t spare = 1) {
    drop();
    int64_t shape = kWidth;
    DLTensor tensor = {reinterpret_cast<void *>(input),
                       {kDLCUDA, 0},
                       1,
                       {kDLFloat, 32, 1},
                       &shape,
                       nullptr,
                       0};
    DevmemValue arguments[] = {{DEVMEM_VALUE_TENSOR, 0, -1, {}},
                               {DEVMEM_VALUE_INTEGER, 0, -1, {spare}}};
    arguments[0].tensor = &tensor;
    return devmemJitCall(devmemJitModuleLookup(module, "model"), arguments, 2,
                         results, stream);
  }

  GraphExec capture() {
    Graph graph;
    GraphExec executable;
    CUDA(cuStreamBeginCapture_v2(stream, CaptureMode::Global));
    REQUIRE(!call());
    CUDA(cuStreamEndCapture(stream, &graph));
    CUDA(cuGraphInstantiateWithFlags(&executable, graph, 0));
    CUDA(cuGraphDestroy(graph));
    return executable;
  }

  /// The last element of the last result.
  float read() {
    float values[kWidth];
    CUDA(cuMemcpyDtoHAsync_v2(values,
                              DevicePtr(results[0].result->dl_tensor.data),
                              sizeof values, stream));
    CUDA(cuStreamSynchronize(stream));
    return values[kWidth - 1];
  }

  Stream stream = nullptr;

private:
  void drop() {
    for (DevmemValue &value : results)
      if (DLManagedTensor *tensor = std::exchange(value.result, nullptr))
        tensor->deleter(tensor);
  }

  DevicePtr input = 0;
  DevmemJitModule *module = nullptr;
  DevmemValue results[2] = {};
};
} // namespace

static void checkResults() {
  for (bool isAsynchronous : {false, true}) {
    Model model(isAsynchronous);
    for (int turn = 0; turn < 5; ++turn) {
      model.setInput(turn);
      REQUIRE(!model.call() && model.read() == turn + kLayers);
    }
  }
}

static void checkCapture() {
  Model model(/*isAsynchronous=*/true);
  GraphExec graph = model.capture();
  DevmemPool *pool;
  REQUIRE(!devmemPoolGetDefault(DEVMEM_BACKEND_CUDA, 0, DEVMEM_SCOPE_DEVICE,
                                DEVMEM_POOL_CACHING, &pool));
  for (int turn = 0; turn < 100; ++turn) {
    size_t bytes = 256 << turn % 6;
    void *other;
    model.setInput(turn);
    CUDA(cuGraphLaunch(graph, model.stream));
    REQUIRE(!devmemPoolAlloc(pool, bytes, 0, nullptr, &other));
    CUDA(cuMemsetD8Async(DevicePtr(other), 0xff, bytes, nullptr));
    REQUIRE(!devmemPoolFree(pool, other, nullptr));
    REQUIRE(model.read() == turn + kLayers);
  }
  CUDA(cuGraphExecDestroy(graph));
}

static void checkFailures() {
  Model model(/*isAsynchronous=*/false);
  REQUIRE(model.call(int64_t(1) << 45) == DEVMEM_JIT_ERROR_OUT_OF_MEMORY);
  model.setInput(-100);
  REQUIRE(model.call() == DEVMEM_JIT_ERROR_VALUE);
  REQUIRE(std::strstr(devmemJitGetLastMessage(), "negative"));
  model.setInput(1);
  REQUIRE(!model.call() && model.read() == 1 + kLayers);
}

static void checkCounts() {
  auto *count = reinterpret_cast<uint64_t (*)(const char *)>(
      dlsym(RTLD_DEFAULT, "countDriverCalls"));
  REQUIRE(count);
  for (bool isAsynchronous : {false, true}) {
    Model model(isAsynchronous);
    std::map<std::string, uint64_t> calls;
    for (int turn = 0; turn < 3; ++turn) {
      CUDA(cuStreamSynchronize(model.stream));
      for (const char *part : {"cu", "Launch", "Memcpy", "Synchronize"})
        calls[part] = count(part);
      REQUIRE(!model.call());
      for (auto &[part, before] : calls)
        before = count(part.c_str()) - before;
    }
    REQUIRE(calls["Launch"] >= kLayers && calls["Memcpy"] == 0);
    REQUIRE(calls["Synchronize"] == (isAsynchronous ? 0 : 1));
    REQUIRE(calls["cu"] <= calls["Launch"] + 10);
  }
}

static void printTimes(int steps) {
  auto print = [&](const char *name, Model &model, auto step) {
    double least = 1e9;
    for (int round = 0; round < 3; ++round) {
      auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < steps; ++i)
        step();
      CUDA(cuStreamSynchronize(model.stream));
      std::chrono::duration<double, std::micro> time =
          std::chrono::steady_clock::now() - start;
      least = std::min(least, time.count() / steps);
    }
    std::printf("| %s | %.1f |\n", name, least);
  };
  std::printf("| A model of %d layers | Microseconds a call |\n|---|--:|\n",
              int(kLayers));
  Model plain(/*isAsynchronous=*/false), queued(/*isAsynchronous=*/true);
  print("Synchronous", plain, [&] { REQUIRE(!plain.call()); });
  print("Asynchronous", queued, [&] { REQUIRE(!queued.call()); });
  GraphExec graph = queued.capture();
  print("As a graph", queued,
        [&] { CUDA(cuGraphLaunch(graph, queued.stream)); });
  CUDA(cuGraphExecDestroy(graph));
}

int main(int argc, char **argv) {
  std::map<std::string, void (*)()> checks = {{"results", checkResults},
                                              {"capture", checkCapture},
                                              {"failures", checkFailures},
                                              {"counts", checkCounts}};
  REQUIRE(argc > 1);
  if (auto found = checks.find(argv[1]); found != checks.end())
    found->second();
  else
    printTimes(argc > 2 ? std::atoi(argv[2]) : 1000);
}
