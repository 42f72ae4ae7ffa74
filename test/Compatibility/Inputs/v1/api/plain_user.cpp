// A user of those C++ headers of release 1 that need no LLVM. It is compiled,
// and never run.

#include "devmem/Jit/CudaHooks.h"
#include "devmem/Jit/Devices.h"
#include "devmem/Jit/Export.h"
#include "devmem/Jit/Frame.h"
#include "devmem/Jit/Function.h"
#include "devmem/Jit/Hooks.h"
#include "devmem/Jit/Meter.h"
#include "devmem/Jit/Signature.h"
#include "devmem/Packing/Files.h"
#include "devmem/Packing/Packer.h"
#include "devmem/Packing/Problem.h"
#include "devmem/Packing/Report.h"
#include "devmem/Packing/Table.h"
#include "devmem/Packing/Verifier.h"
#include "devmem/Runtime/MemoryManager.h"
#include "devmem/Runtime/Tensor.h"

using MaybeText = std::optional<std::string>;

namespace packing_user {
using namespace devmem::packing;

int64_t usePacker() {
  std::vector<Buffer> buffers = {
      {0, 4, 64, 16, std::nullopt, 0, {Gap{1, 2, 0, 8}}}};
  Options options{kMaxHeight, kDefaultEffort, 1, [](const Progress &progress) {
                    return progress.height >
                           progress.provedBound + progress.steps;
                  }};
  options.effort = kMaxEffort;
  Plan plan = pack(buffers);
  plan = pack(buffers, options);
  const char *status = toString(Status::GaveUp);
  bool isGood = plan.hasLayout() && plan.fits() && plan.isOptimal() &&
                plan.status == Status::Optimal;
  MaybeText fault = verify(buffers, plan.offsets, plan.height);
  if (std::optional<Defect> defect = findDefect(buffers);
      defect && defect->other && !defect->isOverflow)
    fault = defect->message + std::to_string(defect->buffer);
  Peak peak = findPeak(buffers);
  return plan.lowerBound + plan.provedBound + plan.steps + peak.bytes +
         peak.overflowingBuffer.value_or(0) + lowerBound(buffers) +
         liveBytes(buffers[0], peak.time);
}

MaybeText useFiles(std::string_view text, std::ostream &stream) {
  std::variant<Table, TableError> read = readTable(text);
  if (auto *error = std::get_if<TableError>(&read))
    return error->message + std::to_string(error->line);
  const Table &table = std::get<Table>(read);
  std::vector<TableError> warnings = table.warnings;
  size_t line = table.lines[0] + table.headerLine + kReportVersion;
  std::optional<int64_t> bytes = parseBytes(text);
  BufferLabel label{"name", "location"};
  Report report{
      {ArenaReport{"name",
                   "location",
                   "host",
                   table.buffers,
                   table.labels,
                   {0},
                   64,
                   64,
                   true,
                   "note"}},
      {UnplannedBuffer{"function", "name", "location", bytes, "reason"}}};
  std::optional<ReportFormat> format = getReportFormat(text);
  writeReport(report, format.value_or(ReportFormat::Json), stream);
  MaybeText error = checkWritable("file");
  error = writeReportFile(report, "file");
  return writeFile("file", formatTable(table, {0}));
}
} // namespace packing_user

namespace runtime_user {
using namespace devmem;

DLManagedTensor *useTensors(DLDataType type, void *stream) try {
  Device device{DEVMEM_BACKEND_CUDA, 0};
  Allocator allocator = MemoryManager::getOrCreateAllocator(device);
  allocator =
      MemoryManager::getAllocator(allocator.getDevice(), allocator.getKind());
  Shape shape = {2, 3};
  DevmemPool *pool = allocator.getPool(DEVMEM_SCOPE_PINNED);
  DLDevice where = toDLDevice(describe(pool));
  allocator.free(allocator.allocate(getByteSize(shape, type),
                                    getAlignment(type), type, stream),
                 stream);
  Buffer buffer = allocator.allocate(shape, type, DEVMEM_SCOPE_HOST, stream);
  buffer = Buffer::allocate(buffer.pool, buffer.size, 64, stream);
  Tensor tensor = Storage(buffer, stream).view(0, shape, type, 16);
  tensor = allocator.empty(shape, type);
  tensor = empty(shape, type, device, DEVMEM_SCOPE_MANAGED);
  bool isPlain = tensor.isContiguous() && tensor.isAligned(64) &&
                 isContiguous(*tensor) && isAligned(*tensor, 64) &&
                 tensor->data == tensor.getStorage().getBuffer().data;
  uint64_t bytes = allocator.getUsedMemory() + allocator.getReservedMemory();
  allocator.clear();
  MemoryManager::clear();
  return tensor.toDLPack();
} catch (const Error &error) {
  check(error.getStatus());
  throw Error(error.what(), DEVMEM_ERROR_VENDOR);
}
} // namespace runtime_user

namespace jit_user {
using namespace devmem::jit;

struct Watcher final : Observer {
  void allocated(Allocator, void *, size_t) override;
  void freeing(void *) override;
  void poolChanged(DevmemPool *, bool) override;
  void poolDestroying(DevmemPool *) override;
  void enterFunction() override;
  void leaveFunction() override;
};

int64_t useHooks(const Allocation &allocation) {
  Watcher watcher;
  setObserver(&watcher);
  std::vector<Hook> hooks = getCudaHooks();
  hooks = getCommonHooks();
  hooks.push_back({"malloc", "myMalloc", allocation.pointer, {"free"}});
  noteAllocation(allocation, 64);
  noteFree(allocation.pointer);
  noteRelease(allocation);
  Meter meter;
  const Measurement &total = meter.getTotal(), &call = meter.getCalls()[0];
  const Usage &usage = call.malloc;
  return total.requests.calls + total.vendor.peakBytes + total.pool.netBytes +
         meter.getNumLiveBlocks();
}

void useFrames(EntryPoint entry, void *pointer, DLDevice device) {
  Frame frame(ModuleTraits{true, false, waitForCudaDevices}, nullptr);
  Slot slots[3];
  slots[0].integer = 1, slots[1].real = 0.5, slots[2].pointer = pointer;
  std::optional<CallError> error = frame.run(entry, slots);
  Frame::record({pointer, [](const Allocation &) {}, nullptr, 0,
                 Allocator::Pool, device});
  std::optional<Allocation> allocation = frame.take(pointer);
  allocation = Frame::forget(pointer);
  Frame::getCurrent()->releaseAll();
  Frame::enterConcurrency();
  Frame::spawn([](void *argument, Frame::Work work) { work(argument); },
               pointer, [](void *) {});
  Frame::leaveConcurrency();
  MaybeText problem = synchronizeStream(0, frame.getStream());
  if (isCuda(device) && !isHostAccessible(device))
    waitForUsers(device);
  ExportedFunction exported{"signature", entry, entry, entry,
                            nullptr,     true,  false};
  Frame::fail(error ? error->kind : ErrorKind::Runtime, "here",
              error->message.c_str());
}

size_t useFunctions(EntryPoint entry, DevmemValue *values) {
  Parameter parameter;
  parameter.kind = Parameter::Kind::MemRef;
  parameter.dtype =
      parseDataType("float32").value_or(DLDataType{boolTypeCode, 8, 1});
  parameter.name = toString(parameter.device);
  parameter.type = toString(parameter.dtype);
  parameter.shape = parameter.strides = {Parameter::dynamic};
  parameter.offset = parameter.alignment = 4;
  parameter.isSignless = parameter.isWritten = true;
  Signature signature{
      "name", {parameter}, {parameter}, {SizeRule{{0, 0}, {-1, 4}}}, false};
  Function function(Signature::deserialize(signature.serialize()), entry,
                    ModuleTraits(), nullptr);
  std::optional<CallError> error =
      function.call(values, function.getNumArguments(), values, nullptr);
  std::optional<int> device = findCudaDevice(values, 1);
  DevmemValueKind kind = function.getArgument(0).getValueKind();
  return function.getSignature().results[0].getNumSlots();
}
} // namespace jit_user
