//===- Calls.cpp - Start-up, contexts and the controls --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Internal.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <pthread.h>
#include <string_view>
#include <utility>

namespace devmem::cuda {

struct OpaqueContext {
  int retains = 0;
  /// A reset clears it, but leaves the retains.
  bool isActive = false;
};

namespace {
struct Injection {
  std::string call;
  uint64_t countdown = 0;
  Status status = Status::Success;
  const char *failedCall = nullptr;
};

/// Has no destructor, since exit handlers call the driver.
struct ContextStack {
  static constexpr int maxDepth = 64;
  /// Entry 0 is for cuCtxSetCurrent on an empty stack.
  Context entries[maxDepth];
  int pushes;
  Context &top() { return entries[pushes]; }
};

struct State {
  State();
  void configure();

  std::mutex mutex;
  Switches switches;
  Injection injection;
  std::map<std::string_view, uint64_t> callCounts;
  FakeCudaCounts counts;
  const char *currentCall = "";
  std::string traceDetails;
  std::vector<std::pair<HostFunction, void *>> callbacks;
  Status sticky = Status::Success;
  bool isInitialized = false, isForked = false, isExiting = false;
  OpaqueContext contexts[maxDevices];
  pthread_key_t threadExit;
};
} // namespace

static thread_local ContextStack stack;
static thread_local bool isInCallback = false;

static State &getState() {
  static State &state = immortal<State>();
  return state;
}

static constexpr std::pair<const char *, uint64_t Switches::*> switchNames[] = {
    {"CAPACITY", &Switches::capacity},
    {"VERSION", &Switches::version},
    {"NO_POOLS", &Switches::noPools},
    {"NO_VMM", &Switches::noVmm},
    {"NO_DEVICE", &Switches::noDevice},
    {"STUB", &Switches::stub},
    {"LENIENT", &Switches::lenient},
    {"TRACE", &Switches::trace},
    {"LEAKS", &Switches::leaks},
    {"DEVICES", &Switches::devices},
    {"CHIP", &Switches::chip},
    {"SKIP_KERNELS", &Switches::skipKernels}};

[[noreturn]] static void die(const std::string &message) {
  std::fflush(stdout);
  std::fprintf(stderr, "fake CUDA: %s\n", message.c_str());
  std::abort();
}

static uint64_t parseNumber(const std::string &text) {
  if (text.empty() || text.find_first_not_of("0123456789") != text.npos)
    die("a FAKE_CUDA_ variable has '" + text + "' where a number belongs");
  return std::strtoull(text.c_str(), nullptr, 10);
}

static void checkSwitches(const Switches &switches) {
  if (switches.devices < 1 || switches.devices > maxDevices)
    die("DEVICES must be 1 or 2");
}

static void checkCallName(const std::string &name) {
#define DEVMEM_CUDA_CALL(member, symbol, parameters)                           \
  if (name == #symbol)                                                         \
    return;
#include "Calls.def"
  die("no call is named '" + name + "'");
}

static Injection parseInjection(std::string text) {
  auto takeLast = [&] {
    size_t colon = text.rfind(':');
    uint64_t value = parseNumber(text.substr(colon + 1));
    text.resize(colon == text.npos ? 0 : colon);
    return value;
  };
  auto status = static_cast<Status>(takeLast());
  uint64_t nth = takeLast();
  if (!text.empty())
    checkCallName(text);
  return {text, nth, status};
}

static void checkStackIsBalanced(void * = nullptr) {
  if (stack.pushes)
    die("a thread ended with an unbalanced context stack");
}

State::State() {
  configure();
  pthread_key_create(&threadExit, checkStackIsBalanced);
  pthread_atfork([] { getState().mutex.lock(); },
                 [] { getState().mutex.unlock(); },
                 [] {
                   getState().isForked = getState().isInitialized;
                   getState().mutex.unlock();
                 });
}

void State::configure() {
  switches = {};
  for (auto [name, member] : switchNames)
    if (char *text = std::getenv((std::string("FAKE_CUDA_") + name).c_str()))
      switches.*member = parseNumber(text);
  checkSwitches(switches);
  const char *text = std::getenv("FAKE_CUDA_FAIL");
  injection = text ? parseInjection(text) : Injection();
  callCounts.clear();
  counts = {};
  sticky = Status::Success;
}

const Switches &getSwitches() { return getState().switches; }
FakeCudaCounts &getCounts() { return getState().counts; }
Status &getStickyStatus() { return getState().sticky; }
const char *getCurrentCall() { return getState().currentCall; }
Context getContext(int device) { return &getState().contexts[device]; }

void fault(const std::string &message) {
  die(getCurrentCall() + (": " + message));
}

int getCurrentDevice() {
  return stack.top() ? static_cast<int>(stack.top() - getContext(0)) : 0;
}

void checkDevice(int device, const char *what) {
  if (stack.top() && device != getCurrentDevice())
    fault(std::string(what) + " belongs to device " + std::to_string(device) +
          ", but the current context is another device's");
}

static void checkInjection(const char *call) {
  Injection &injection = getState().injection;
  if (!injection.countdown ||
      (!injection.call.empty() && injection.call != call) ||
      --injection.countdown)
    return;
  injection.failedCall = call;
  if (isSticky(injection.status))
    getState().sticky = injection.status;
  throw injection.status;
}

void trace(const std::string &detail) {
  if (getSwitches().trace)
    getState().traceDetails += " " + detail;
}

void callAfterwards(HostFunction function, void *data) {
  getState().callbacks.emplace_back(function, data);
}

static void checkNotInCallback(const char *call) {
  if (isInCallback)
    die(call + std::string(": a user object's destructor calls the driver"));
}

Status enter(const char *call, Needs needs, const std::function<void()> &body) {
  State &state = getState();
  checkNotInCallback(call);
  std::unique_lock lock(state.mutex);
  state.currentCall = call;
  state.traceDetails.clear();
  ++state.counts.calls;
  ++state.callCounts[call];
  Status status = Status::Success;
  try {
    require(!state.switches.stub, Status::StubLibrary);
    require(!state.isForked, Status::NotInitialized);
    require(!state.isExiting, Status::Deinitialized);
    require(needs == Needs::Nothing || state.isInitialized,
            Status::NotInitialized);
    checkInjection(call);
    if (needs == Needs::Context) {
      require(stack.top() || state.switches.lenient, Status::InvalidContext);
      require(getContext(getCurrentDevice())->isActive,
              Status::ContextIsDestroyed);
      require(state.sticky == Status::Success, state.sticky);
    }
    body();
    // The call may have waited for a kernel that failed.
    if (needs == Needs::Context)
      status = state.sticky;
  } catch (Status failure) {
    status = failure;
  }
  if (state.switches.trace) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s -> %d%s\n", call, static_cast<int>(status),
                 state.traceDetails.c_str());
  }
  auto callbacks = std::exchange(state.callbacks, {});
  lock.unlock();
  isInCallback = true;
  for (auto [function, data] : callbacks)
    function(data);
  isInCallback = false;
  return status;
}

static void atExit() {
  if (getState().isForked)
    return;
  checkStackIsBalanced();
  fakeCudaBeginExit();
  if (!getSwitches().leaks)
    return;
  // Modules are left out: lowered programs unload theirs after this point.
  FakeCudaUsage usage = fakeCudaGetUsage();
  std::string leaks;
  for (auto [count, name] : {std::pair{usage.allocations, " allocations"},
                             {usage.addressRanges, " address ranges"},
                             {usage.physicalHandles, " physical handles"},
                             {usage.pools, " pools"},
                             {usage.streams, " streams"},
                             {usage.events, " events"}})
    if (count)
      leaks +=
          (leaks.empty() ? "leaked " : ", ") + std::to_string(count) + name;
  if (!leaks.empty() && getSwitches().leaks > 1)
    die(leaks);
  std::fflush(stdout);
  std::fprintf(stderr, "fake CUDA: %s\n",
               leaks.empty() ? "no leaks" : leaks.c_str());
}

Status cuInit(unsigned flags) {
  return enter(__func__, Needs::Nothing, [&] {
    require(flags == 0);
    require(!getSwitches().noDevice, Status::NoDevice);
    if (!std::exchange(getState().isInitialized, true))
      std::atexit(atExit);
  });
}

Status cuDriverGetVersion(int *version) {
  return enter(__func__, Needs::Nothing,
               [&] { *version = static_cast<int>(getSwitches().version); });
}

Status getAbsence() {
  checkNotInCallback("a query of a status");
  std::lock_guard lock(getState().mutex);
  if (getSwitches().stub)
    return Status::StubLibrary;
  return getState().isExiting ? Status::Deinitialized : Status::Success;
}

Status cuDevicePrimaryCtxRetain(Context *context, Device device) {
  return enterDevice(__func__, device, [&] {
    *context = getContext(device);
    ++(*context)->retains;
    (*context)->isActive = true;
  });
}

static void destroyContext(int device) {
  resetStreams(device);
  resetGraphs(device);
  resetModules(device);
  resetMemory(device);
  getContext(device)->isActive = false;
}

Status cuDevicePrimaryCtxReset_v2(Device device) {
  return enterDevice(__func__, device, [&] { destroyContext(device); });
}

Status cuDevicePrimaryCtxRelease_v2(Device device) {
  return enterDevice(__func__, device, [&] {
    require(getContext(device)->retains, Status::InvalidContext);
    if (!--getContext(device)->retains)
      destroyContext(device);
  });
}

Status cuDevicePrimaryCtxGetState(Device device, unsigned *flags,
                                  int *isActive) {
  return enterDevice(__func__, device, [&] {
    *flags = 0;
    *isActive = getContext(device)->isActive;
  });
}

static void requireContext(Context context) {
  require(context == getContext(0) || context == getContext(1),
          Status::InvalidContext);
}

Status cuCtxPushCurrent_v2(Context context) {
  return enter(__func__, Needs::Init, [&] {
    requireContext(context);
    faultUnless(++stack.pushes < ContextStack::maxDepth,
                "unbalanced context stack");
    stack.top() = context;
    pthread_setspecific(getState().threadExit, &stack);
  });
}

Status cuCtxPopCurrent_v2(Context *context) {
  Status status = enter(__func__, Needs::Init, [&] {
    faultUnless(stack.pushes, "unbalanced context stack");
    if (context)
      *context = stack.top();
  });
  // A caller can do nothing about a failed pop, so it is not held against it.
  stack.pushes -= stack.pushes > 0;
  return status;
}

Status cuCtxGetCurrent(Context *context) {
  return enter(__func__, Needs::Init, [&] { *context = stack.top(); });
}

Status cuCtxSetCurrent(Context context) {
  return enter(__func__, Needs::Init, [&] {
    if (context)
      requireContext(context);
    if (!context && stack.pushes)
      --stack.pushes;
    else
      stack.top() = context;
  });
}

Status cuCtxGetDevice(Device *device) {
  return enter(__func__, Needs::Context, [&] { *device = getCurrentDevice(); });
}

} // namespace devmem::cuda

using namespace devmem::cuda;

void fakeCudaSet(const char *name, uint64_t value) {
  std::lock_guard lock(getState().mutex);
  for (auto [known, member] : switchNames) {
    if (std::strcmp(name, known) != 0)
      continue;
    getState().switches.*member = value;
    return checkSwitches(getSwitches());
  }
  die(std::string("no switch is named '") + name + "'");
}

void fakeCudaFailCall(const char *call, uint64_t nth, int32_t status) {
  std::lock_guard lock(getState().mutex);
  if (call)
    checkCallName(call);
  getState().injection = {call ? call : "", nth, static_cast<Status>(status)};
}

const char *fakeCudaGetFailedCall() {
  std::lock_guard lock(getState().mutex);
  return getState().injection.failedCall;
}

uint64_t fakeCudaGetCallCount(const char *call) {
  std::lock_guard lock(getState().mutex);
  if (call)
    checkCallName(call);
  uint64_t total = 0;
  for (auto [name, count] : getState().callCounts)
    total += !call || name == call ? count : 0;
  return total;
}

FakeCudaUsage fakeCudaGetUsage() {
  std::lock_guard lock(getState().mutex);
  FakeCudaUsage usage{};
  usage.pendingWork = countPendingWork();
  for (auto count : {countStreams, countMemory, countPools, countVirtualMemory,
                     countModules})
    count(usage);
  return usage;
}

FakeCudaCounts fakeCudaGetCounts() {
  std::lock_guard lock(getState().mutex);
  return getCounts();
}

void fakeCudaReset() {
  std::lock_guard lock(getState().mutex);
  getState().configure();
}

void fakeCudaBeginExit() {
  std::lock_guard lock(getState().mutex);
  getState().isExiting = true;
}
