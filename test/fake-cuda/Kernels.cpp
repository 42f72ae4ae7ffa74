//===- Kernels.cpp - Modules and launches ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Internal.h"
#include "Ptx.h"

#include <cstdio>
#include <cstring>
#include <list>

namespace devmem::cuda {

struct OpaqueFunction {
  const ptx::Kernel *kernel;
  size_t maxDynamicSharedBytes;
};

/// Graphs share it, in order to notice that it was unloaded.
struct OpaqueModule {
  ptx::Program program;
  std::map<std::string, OpaqueFunction> functions;
  int device = 0;
  bool isLoaded = true;
  Clock launches;
};

static auto &modules = immortal<std::list<std::shared_ptr<OpaqueModule>>>();
static auto &owners =
    immortal<std::map<Function, std::shared_ptr<OpaqueModule>>>();

void countModules(FakeCudaUsage &usage) { usage.modules = modules.size(); }

static std::shared_ptr<OpaqueModule> lookUp(Module handle) {
  for (auto &module : modules)
    if (module.get() == handle)
      return module;
  throw Status::InvalidHandle;
}

static std::shared_ptr<OpaqueModule> getOwner(Function handle) {
  auto it = owners.find(handle);
  require(it != owners.end(), Status::InvalidHandle);
  return it->second;
}

static void unload(const std::shared_ptr<OpaqueModule> &module) {
  faultUnless(isCovered(module->launches),
              "a launch from the module is still pending");
  module->isLoaded = false;
  forgetAccesses(module->program.data.data(), module->program.data.size());
  for (auto &[name, function] : module->functions)
    owners.erase(&function);
  modules.remove(module);
}

void resetModules(int device) {
  for (const auto &module : std::list(modules))
    if (module->device == device)
      unload(module);
}

static void load(Module *handle, const void *image, char *log = nullptr,
                 size_t logSize = 0) {
  requireNoCaptureInAnyMode();
  const auto *text = static_cast<const char *>(image);
  require(text && std::strstr(text, ".version"), Status::InvalidImage);
  auto module = std::make_shared<OpaqueModule>();
  try {
    module->program = ptx::parse(text, getSwitches().chip);
  } catch (const ptx::Malformed &error) {
    if (log)
      std::snprintf(log, logSize, "%s", error.message.c_str());
    else
      std::fprintf(stderr, "fake CUDA: bad PTX: %s\n", error.message.c_str());
    throw Status::InvalidPtx;
  }
  module->device = getCurrentDevice();
  for (const ptx::Kernel &kernel : module->program.kernels) {
    OpaqueFunction &function = module->functions[kernel.name];
    function = {&kernel, ptx::maxStaticSharedBytes - kernel.staticSharedBytes};
    owners[&function] = module;
  }
  *handle = modules.emplace_back(module).get();
}

Status cuModuleLoadData(Module *module, const void *image) {
  return enter(__func__, Needs::Context, [&] { load(module, image); });
}

Status cuModuleLoadDataEx(Module *module, const void *image, unsigned count,
                          JitOption *options, void **values) {
  return enter(__func__, Needs::Context, [&] {
    char *log = nullptr;
    size_t logSize = 0;
    for (unsigned i = 0; i < count; ++i) {
      if (options[i] == JitOption::ErrorLogBuffer)
        log = static_cast<char *>(values[i]);
      if (options[i] == JitOption::ErrorLogBufferBytes)
        logSize = uint32_t(reinterpret_cast<uintptr_t>(values[i]));
    }
    load(module, image, log, logSize);
  });
}

Status cuModuleUnload(Module module) {
  return enter(__func__, Needs::Context, [&] { unload(lookUp(module)); });
}

Status cuModuleGetFunction(Function *function, Module module,
                           const char *name) {
  return enter(__func__, Needs::Context, [&] {
    auto &functions = lookUp(module)->functions;
    auto it = functions.find(name);
    require(it != functions.end(), Status::NotFound);
    *function = &it->second;
  });
}

/// The most that a block can have, static and dynamic together.
static size_t getMaxSharedBytes(uint64_t chip) {
  size_t kibibytes = chip < 70                  ? 48
                     : chip < 75                ? 96
                     : chip == 75               ? 64
                     : chip == 80 || chip == 87 ? 163
                     : chip < 90 || chip >= 120 ? 99
                                                : 227;
  return kibibytes << 10;
}

Status cuFuncSetAttribute(Function function, FunctionAttribute attribute,
                          int value) {
  return enter(__func__, Needs::Context, [&] {
    getOwner(function);
    require(attribute == FunctionAttribute::MaxDynamicSharedBytes &&
            value >= 0 &&
            function->kernel->staticSharedBytes + value <=
                getMaxSharedBytes(getSwitches().chip));
    function->maxDynamicSharedBytes = value;
  });
}

/// Adds a kernel's pointer argument to what its launch uses.
static void addPointer(Task &task, DevicePtr pointer,
                       const ptx::Kernel &kernel) {
  // An empty buffer may be null, or at the end of an allocation.
  if (!pointer)
    return;
  if (!findAllocation(pointer) && findAllocation(pointer - 1))
    --pointer;
  const Allocation *owner = findAllocation(pointer);
  if (!owner)
    fault("an argument of kernel " + kernel.name + " points to " +
          (isDriverAddress(pointer) ? "freed memory" : "pageable host memory"));
  if (owner->backing)
    checkDevice(owner->device, "a kernel's argument");
  task.uses.push_back({pointer, 1});
}

static void requireWithinLimits(const OpaqueFunction &function,
                                const LaunchConfig &config) {
  const unsigned *grid = config.grid, *block = config.block;
  require(block[0] <= 1024 && block[1] <= 1024 && block[2] <= 64);
  require(grid[0] <= INT32_MAX && grid[1] <= UINT16_MAX &&
          grid[2] <= UINT16_MAX);
  unsigned threads = block[0] * block[1] * block[2];
  require(grid[0] && grid[1] && grid[2] && threads && threads <= 1024 &&
          threads <= function.kernel->maxThreads);
  if (const auto &required = function.kernel->requiredBlock)
    require(std::equal(required->begin(), required->end(), block));
  require(config.sharedMemBytes <= function.maxDynamicSharedBytes);
}

static void skip(const ptx::Kernel &kernel) {
  ++getCounts().skippedKernels;
  std::fprintf(stderr, "fake CUDA: kernel %s is not run, because of: %s\n",
               kernel.name.c_str(), kernel.unsupported.c_str());
}

static Status launch(const char *call, const LaunchConfig &config,
                     Function function, void **params, void **extra) {
  return enter(call, Needs::Context, [&] {
    std::shared_ptr<OpaqueModule> module = getOwner(function);
    const ptx::Kernel &kernel = *function->kernel;
    trace(kernel.name);
    checkDevice(module->device, "the kernel");
    require(!extra && (params || kernel.parameters.empty()));
    requireWithinLimits(*function, config);
    Task task;
    std::vector<char> arguments(kernel.parameterBytes);
    for (ptx::Parameter parameter : kernel.parameters) {
      std::memcpy(&arguments[parameter.offset], *params, parameter.size);
      if (parameter.isPointer)
        addPointer(task, *static_cast<DevicePtr *>(*params), kernel);
      ++params;
    }
    if (!kernel.unsupported.empty() && !getSwitches().skipKernels)
      fault("cannot interpret kernel " + kernel.name +
            ", because of: " + kernel.unsupported +
            " (FAKE_CUDA_SKIP_KERNELS=1 skips such kernels)");
    task.onQueued = [module, &kernel](const Clock &clock) {
      faultUnless(module->isLoaded, "the kernel's module was unloaded");
      merge(module->launches, clock);
      ++getCounts().launches;
      if (!kernel.unsupported.empty())
        skip(kernel);
    };
    task.run = [module, &kernel, config, arguments] {
      if (kernel.unsupported.empty() && getStickyStatus() == Status::Success)
        getStickyStatus() =
            ptx::run(module->program, kernel, config, arguments);
    };
    submit(config.stream, std::move(task));
  });
}

Status cuLaunchKernel(Function function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, Stream stream,
                      void **params, void **extra) {
  LaunchConfig config{
      {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream};
  return launch(__func__, config, function, params, extra);
}

Status cuLaunchKernelEx(const LaunchConfig *config, Function function,
                        void **params, void **extra) {
  return launch(__func__, *config, function, params, extra);
}

} // namespace devmem::cuda
