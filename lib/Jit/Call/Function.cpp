//===- Function.cpp - Checked calls of compiled code ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Jit/Function.h"

#include "Arguments.h"
#include "devmem/Jit/Devices.h"
#include "devmem/Jit/Hooks.h"
#include "devmem/Runtime/Tensor.h"

#include <algorithm>
#include <tuple>
#include <utility>

using namespace devmem::jit;

Function::Function(Signature signature, EntryPoint entry, ModuleTraits traits,
                   std::shared_ptr<const void> code)
    : signature(std::move(signature)), entry(entry), traits(traits),
      code(std::move(code)) {
  const std::vector<Parameter> &arguments = this->signature.arguments;
  for (size_t i = 0; i < arguments.size(); ++i) {
    numArgumentSlots += arguments[i].getNumSlots();
    hasDonations |= arguments[i].donation >= 0;
    if (arguments[i].kind != Parameter::Kind::Stream)
      given.push_back(i);
  }
  numSlots = numArgumentSlots;
  for (const Parameter &result : this->signature.results)
    numSlots += result.getNumSlots();
  for (const auto *list : {&arguments, &std::as_const(this->signature.results)})
    for (const Parameter &p : *list)
      hostArrays |= p.getValueKind() == DEVMEM_VALUE_TENSOR &&
                    !isCuda(p.device) && (list == &arguments || p.donation < 0);
}

std::string Function::describeArgument(size_t index) const {
  const std::string &name = getArgument(index).name;
  return "argument " + std::to_string(index + 1) +
         (name.empty() ? "" : " ('" + name + "')");
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

namespace {
/// Frees an allocation of a call when the last result in it is gone.
struct OwnedAllocation {
  OwnedAllocation(const Allocation &given, void *stream,
                  std::shared_ptr<const void> code)
      : allocation(given), hadStream(stream), code(std::move(code)) {
    if (allocation.allocator != Allocator::Pool)
      return;
    allocation.device = devmem::toDLDevice(devmem::describe(getPool()));
    isRecorded = stream && isCuda(allocation.device) &&
                 !devmemPoolRecordStream(getPool(), allocation.pointer, stream);
  }
  OwnedAllocation(const OwnedAllocation &) = delete;
  ~OwnedAllocation() {
    // The caller will have used it on that stream, which may be gone by now.
    if (isRecorded) {
      noteRelease(allocation);
      devmemPoolFree(getPool(), allocation.pointer, DEVMEM_STREAM_RECORDED);
      return;
    }
    if (hadStream && isCuda(allocation.device))
      waitForUsers(allocation.device);
    allocation.release(allocation);
  }

  DevmemPool *getPool() const {
    return static_cast<DevmemPool *>(allocation.context);
  }

  Allocation allocation;
  bool hadStream, isRecorded = false;
  /// The function that frees may be the module's own.
  std::shared_ptr<const void> code;
};

struct ResultTensor {
  DLManagedTensor managed;
  /// The shape, and then the strides.
  std::vector<int64_t> dimensions;
  std::shared_ptr<const void> owner;
  void *allocated;
};
} // namespace

/// Makes a tensor of the memref in `slots`, as yet with no owner or device.
static ResultTensor *createTensor(const Parameter &p, const Slot *slots) {
  size_t rank = p.shape.size();
  auto *result = new ResultTensor{
      {}, std::vector<int64_t>(2 * rank), nullptr, slots[0].pointer};
  for (size_t i = 0; i < 2 * rank; ++i)
    result->dimensions[i] = slots[3 + i].integer;
  DLTensor &tensor = result->managed.dl_tensor;
  tensor.ndim = static_cast<int32_t>(rank);
  tensor.dtype = p.dtype;
  tensor.shape = result->dimensions.data();
  tensor.strides = tensor.shape + rank;
  // Some consumers ignore `byte_offset`.
  if (std::count(tensor.shape, tensor.strides, 0) == 0)
    tensor.data = static_cast<char *>(slots[1].pointer) +
                  slots[2].integer * (p.dtype.bits / 8);
  result->managed.manager_ctx = result;
  result->managed.deleter = [](DLManagedTensor *self) {
    delete static_cast<ResultTensor *>(self->manager_ctx);
  };
  return result;
}

static DevmemValue readScalar(const Parameter &p, Slot slot) {
  DevmemValue value = {static_cast<int16_t>(p.getValueKind()), 0, -1, {}};
  if (p.kind == Parameter::Kind::Float)
    value.real = slot.real;
  else if (p.kind != Parameter::Kind::Integer)
    value.pointer = slot.pointer;
  else if (p.dtype.code == boolTypeCode)
    value.integer = slot.integer & 1;
  else if (p.dtype.code == kDLUInt)
    value.natural = slot.integer & (~uint64_t(0) >> (64 - p.dtype.bits));
  else
    value.integer = slot.integer;
  return value;
}

/// Whether `result` is a view of `argument`.
static bool isViewOf(const ResultTensor &result, const Parameter &parameter,
                     const DevmemValue &argument) {
  if (parameter.kind != Parameter::Kind::Storage)
    return result.allocated &&
           result.allocated == getAllocatedPointer(argument);
  // Lent storage has no allocated pointer.
  const DLTensor &storage = *argument.tensor;
  uintptr_t bytes = getNumBytes(storage);
  return reinterpret_cast<uintptr_t>(result.managed.dl_tensor.data) -
             reinterpret_cast<uintptr_t>(getData(storage)) <
         bytes;
}

void Function::readResults(Frame &frame, const Slot *slots,
                           const DevmemValue *arguments,
                           DevmemValue *results) const {
  DevmemValue *const end = results + signature.results.size();
  auto findOwner = [&](DevmemValue &value, bool isBorrowed) {
    auto &tensor = *static_cast<ResultTensor *>(value.result->manager_ctx);
    DLDevice &device = tensor.managed.dl_tensor.device;
    for (size_t i = 0; i < given.size(); ++i) {
      if (!isViewOf(tensor, getArgument(i), arguments[i]))
        continue;
      value.viewOf = static_cast<int32_t>(i);
      value.flags |= arguments[i].flags & DEVMEM_VALUE_READ_ONLY;
      device = arguments[i].tensor->device;
    }
    if (value.viewOf >= 0)
      return;
    if (std::optional<Allocation> allocation =
            isBorrowed ? std::nullopt : frame.take(tensor.allocated)) {
      auto owner = std::make_shared<OwnedAllocation>(*allocation,
                                                     frame.getStream(), code);
      device = owner->allocation.device;
      tensor.owner = std::move(owner);
      return;
    }
    for (DevmemValue *result = results; result != end; ++result) {
      if (result->kind != DEVMEM_VALUE_TENSOR)
        continue;
      auto &other = *static_cast<ResultTensor *>(result->result->manager_ctx);
      if (other.allocated == tensor.allocated && other.owner &&
          other.owner != code) {
        device = other.managed.dl_tensor.device;
        tensor.owner = other.owner;
        return;
      }
    }
    // Memory that outlives the call. Upstream marks a global's this way.
    tensor.owner = code;
    if (reinterpret_cast<uintptr_t>(tensor.allocated) == 0xdeadbeef)
      value.flags |= DEVMEM_VALUE_READ_ONLY;
  };

  DevmemValue *value = results;
  for (const Parameter &p : signature.results) {
    if (p.kind == Parameter::Kind::MemRef) {
      ResultTensor *tensor = createTensor(p, slots);
      tensor->managed.dl_tensor.device = {p.device.device_type,
                                          std::max(p.device.device_id, 0)};
      *value = {DEVMEM_VALUE_TENSOR, 0, -1, {}};
      value->result = &tensor->managed;
      if (p.donation >= 0) {
        value->flags = DEVMEM_VALUE_DONATED;
        value->viewOf = p.donation;
        tensor->managed.dl_tensor.device = arguments[p.donation].tensor->device;
      }
    } else {
      *value = readScalar(p, *slots);
    }
    slots += p.getNumSlots();
    ++value;
  }
  // A borrowed result may be a view of one that is owned.
  for (bool isBorrowed : {false, true})
    for (size_t i = 0; i < signature.results.size(); ++i)
      if (results[i].kind == DEVMEM_VALUE_TENSOR && results[i].viewOf < 0 &&
          signature.results[i].isBorrowed == isBorrowed)
        findOwner(results[i], isBorrowed);
}

//===----------------------------------------------------------------------===//
// The call
//===----------------------------------------------------------------------===//

std::optional<int> devmem::jit::findCudaDevice(const DevmemValue *arguments,
                                               size_t count) {
  std::optional<int> device;
  for (const DevmemValue *value = arguments; count--; ++value)
    if (value->kind == DEVMEM_VALUE_TENSOR && isCuda(value->tensor->device))
      device = std::max(device.value_or(0), value->tensor->device.device_id);
  return device;
}

std::optional<CallError> Function::writeArguments(const DevmemValue *arguments,
                                                  void *stream,
                                                  Slot *slots) const {
  size_t index = 0;
  for (const Parameter &p : signature.arguments) {
    if (p.kind == Parameter::Kind::Stream) {
      slots++->pointer = stream;
      continue;
    }
    if (std::optional<CallError> error =
            writeArgument(p, arguments[index], slots))
      return CallError{error->kind,
                       describeArgument(index) + " " + error->message};
    slots += p.getNumSlots();
    ++index;
  }
  if (std::optional<CallError> error = checkSizes(arguments))
    return error;
  return hasDonations ? checkDonations(arguments) : std::nullopt;
}

namespace {
/// From the lowest byte of an argument's elements to past the highest.
struct Span {
  uintptr_t begin, end;
  size_t argument;
};
} // namespace

static Span getSpan(const DLTensor &tensor, size_t argument) {
  auto first = reinterpret_cast<uintptr_t>(getData(tensor));
  if (!tensor.strides)
    return {first, first + getNumBytes(tensor), argument};
  int64_t bytes = tensor.dtype.bits * tensor.dtype.lanes / 8;
  Span span = {first, first + bytes, argument};
  for (int i = 0; i < tensor.ndim; ++i) {
    int64_t reach = (tensor.shape[i] - 1) * tensor.strides[i] * bytes;
    (reach < 0 ? span.begin : span.end) += reach;
  }
  return span;
}

std::optional<CallError>
Function::checkDonations(const DevmemValue *arguments) const {
  std::vector<Span> spans;
  spans.reserve(given.size());
  for (size_t i = 0; i < given.size(); ++i)
    if (arguments[i].kind == DEVMEM_VALUE_TENSOR &&
        getNumBytes(*arguments[i].tensor) > 0)
      spans.push_back(getSpan(*arguments[i].tensor, i));
  std::sort(spans.begin(), spans.end(), [](const Span &a, const Span &b) {
    return std::tie(a.begin, a.argument) < std::tie(b.begin, b.argument);
  });
  // Up to the first overlap with a donated span, that one reaches furthest.
  const Span *furthest = nullptr;
  for (const Span &span : spans) {
    if (furthest && span.begin < furthest->end) {
      size_t donated = furthest->argument, other = span.argument;
      if (getArgument(donated).donation < 0)
        std::swap(donated, other);
      if (getArgument(donated).donation >= 0)
        return CallError{ErrorKind::Value, describeArgument(donated) +
                                               " is donated, but overlaps " +
                                               describeArgument(other)};
    }
    if (!furthest || span.end > furthest->end)
      furthest = &span;
  }
  return std::nullopt;
}

std::optional<CallError>
Function::checkSizes(const DevmemValue *arguments) const {
  auto get = [&](SizeRule::Size size) {
    return size.argument < 0
               ? size.value
               : arguments[size.argument].tensor->shape[size.value];
  };
  for (auto [found, expected] : signature.sizeRules) {
    if (get(found) == get(expected))
      continue;
    std::string message = describeArgument(found.argument) +
                          " must have the size " +
                          std::to_string(get(expected)) + " in dimension " +
                          std::to_string(found.value);
    if (expected.argument >= 0)
      message += ", as " + describeArgument(expected.argument) +
                 " has in dimension " + std::to_string(expected.value);
    return CallError{ErrorKind::Value,
                     message + ", but has " + std::to_string(get(found))};
  }
  return std::nullopt;
}

/// Waits for the work that may be writing the arguments, unless the function's
/// queue follows that.
std::optional<std::string>
Function::followEarlierWork(const DevmemValue *arguments, void *stream) const {
  std::vector<int> devices;
  if (stream && signature.usesCuda)
    devices.push_back(std::max(signature.queueDevice, 0));
  for (size_t i = 0; i < given.size(); ++i) {
    if (arguments[i].kind != DEVMEM_VALUE_TENSOR)
      continue;
    DLDevice place = arguments[i].tensor->device;
    // Managed and pinned memory do not say which device uses them.
    int device = place.device_type == kDLCUDA
                     ? place.device_id
                     : std::max(signature.queueDevice, 0);
    if (isCuda(place) && !std::count(devices.begin(), devices.end(), device))
      devices.push_back(device);
  }
  // A stream that was created is one stream, whatever the device.
  bool isCreated = reinterpret_cast<uintptr_t>(stream) > 2;
  if (isCreated && !devices.empty())
    devices.resize(1);
  for (int device : devices)
    if (device != signature.queueDevice)
      if (auto error = synchronizeStream(device, stream))
        return error;
  return std::nullopt;
}

namespace {
/// What the work of a call needs for as long as it runs.
struct Keepsakes {
  ~Keepsakes() {
    if (completion.release)
      completion.release(completion.userData);
  }

  Function::Completion completion;
  std::vector<std::shared_ptr<const void>> owners = {};
};
} // namespace

std::optional<CallError> Function::call(const DevmemValue *arguments,
                                        size_t count, DevmemValue *results,
                                        void *stream) const {
  return run(arguments, count, results, stream, /*completion=*/nullptr);
}

std::optional<CallError> Function::enqueue(const DevmemValue *arguments,
                                           size_t count, DevmemValue *results,
                                           void *stream,
                                           Completion &completion) const {
  completion.ticket = 0;
  bool mayReturnEarly = signature.queueDevice >= 0 && !hostArrays &&
                        given.size() == signature.arguments.size();
  std::optional<CallError> error = run(arguments, count, results, stream,
                                       mayReturnEarly ? &completion : nullptr);
  if (completion.release)
    std::exchange(completion.release, nullptr)(completion.userData);
  return error;
}

/// Takes the callback out of `completion` if it becomes another's to call.
std::optional<CallError> Function::run(const DevmemValue *arguments,
                                       size_t count, DevmemValue *results,
                                       void *stream,
                                       Completion *completion) const {
  if (count != given.size())
    return CallError{ErrorKind::Type,
                     signature.name + "() takes " +
                         std::to_string(given.size()) +
                         (given.size() == 1 ? " argument" : " arguments") +
                         ", but got " + std::to_string(count)};
  auto fail = [&](ErrorKind kind, const std::string &message) {
    return CallError{kind, signature.name + "(): " + message};
  };
  Slot fewSlots[128];
  std::vector<Slot> manySlots(numSlots > std::size(fewSlots) ? numSlots : 0);
  Slot *const slots = manySlots.empty() ? fewSlots : manySlots.data();
  if (std::optional<CallError> error = writeArguments(arguments, stream, slots))
    return fail(error->kind, error->message);

  std::optional<int> device = findCudaDevice(arguments, count);
  bool followsWork = device || (stream && signature.usesCuda);
  if (followsWork)
    if (auto error = followEarlierWork(arguments, stream))
      return fail(ErrorKind::Runtime, *error);
  bool usesQueue = signature.queueDevice >= 0;
  if (usesQueue &&
      devmemQueueBegin(signature.queueDevice, stream,
                       (followsWork ? DEVMEM_QUEUE_FOLLOWS_WORK : 0) |
                           (completion ? DEVMEM_QUEUE_ASYNCHRONOUS : 0)))
    return fail(ErrorKind::Runtime, devmemGetLastError());

  Frame frame(traits, stream);
  std::optional<CallError> error = frame.run(entry, slots);
  // Only a function that takes the stream may leave work of its own on it.
  if (!error && signature.usesCuda &&
      given.size() != signature.arguments.size())
    if (auto message = synchronizeStream(device.value_or(0), stream)) {
      frame.releaseAll();
      error = fail(ErrorKind::Runtime, *message);
    }
  size_t numResults = error ? 0 : signature.results.size();
  if (numResults)
    readResults(frame, slots + numArgumentSlots, arguments, results);
  if (!usesQueue)
    return error;

  auto forEachTensor = [&](auto action) {
    for (size_t i = 0; i < numResults; ++i)
      if (results[i].kind == DEVMEM_VALUE_TENSOR)
        action(static_cast<ResultTensor *>(results[i].result->manager_ctx));
  };
  Keepsakes *keepsakes = nullptr;
  if (completion) {
    keepsakes = new Keepsakes{std::exchange(*completion, {}), {code}};
    forEachTensor(
        [&](ResultTensor *t) { keepsakes->owners.push_back(t->owner); });
  }
  auto release = [](void *data) { delete static_cast<Keepsakes *>(data); };
  if (devmemQueueEnd(release, keepsakes,
                     completion ? &completion->ticket : nullptr) &&
      !error) {
    error = fail(ErrorKind::Runtime, devmemGetLastError());
    forEachTensor([](ResultTensor *tensor) { delete tensor; });
  }
  return error;
}
