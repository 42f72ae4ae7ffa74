//===- Heap.h - The memory of one function, and its faults ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every fact carries the condition under which it holds, so that the arms of a
// branch need neither a copy of the state nor a join. What is said to be freed
// is certainly freed, and what is said not to be released is certainly not:
// whatever cannot be followed costs findings, and never adds one.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_CHECK_HEAP_H
#define DEVMEM_LIB_TRANSFORMS_CHECK_HEAP_H

#include "WorkOrder.h"
#include "devmem/Dialect/Devmem.h"
#include "devmem/Interfaces/Answers.h"

#include <array>
#include <string>

namespace mlir::devmem::check {

enum class Severity { None, Warning, Error };

/// Each family has its own op that frees, if it has any.
enum class Family {
  Unknown,
  MemRef,
  Gpu,
  Buffer,
  Raw,
  Dialect,
  Storage,
  Pool,
  Stream,
  DefaultPool,
  Stack,
  Global,
};

struct Finding {
  Severity severity;
  Operation *op;
  std::string message;
  SmallVector<std::pair<Location, std::string>, 2> notes;
  /// Set for a leak, which does not stop a program from running.
  std::optional<Family> leaked = {};
};

struct Object;

/// Where an allocation gets its memory, or where a free returns it.
struct Supplier {
  Family family = Family::Unknown;
  std::optional<Scope> scope = {};
  std::optional<int64_t> device = {};
  /// Null if there is certainly none.
  std::optional<Object *> pool = {};
  /// Of a default pool.
  std::optional<PoolKind> poolKind = {};

  /// What still means something in another function.
  Supplier exported() const { return {family, scope, device}; }
  bool operator==(const Supplier &other) const {
    return family == other.family && scope == other.scope &&
           device == other.device && pool == other.pool;
  }
};

/// Who touches memory. `Parallel` work is the host's unless a later pass makes
/// a kernel of it. Copies and fills by the vendor reach memory `Anywhere`.
enum class Side { Host, Parallel, Kernel, Anywhere };
constexpr std::array kSides = {Side::Host, Side::Parallel, Side::Kernel,
                               Side::Anywhere};

inline bool isHostSide(Side side) {
  return side == Side::Host || side == Side::Parallel;
}
/// Who does what `outer` leaves to `executor`.
inline Side getSide(Executor executor, Side outer) {
  if (executor == Executor::Here || executor == Executor::Parallel)
    return executor == Executor::Parallel && outer == Side::Host
               ? Side::Parallel
               : outer;
  return executor == Executor::Kernel ? Side::Kernel : Side::Anywhere;
}

/// What an allocation tells of its memory.
struct Description {
  Supplier supplier;
  /// Who may touch it.
  std::optional<Scope> scope = {};
  std::optional<int64_t> bytes = {};
  /// Whether the program must free it.
  bool isOwned = false;
  /// The allocation, which may be in a callee.
  Operation *op = nullptr;
};

struct Use {
  Condition when;
  /// The first such op, which may be in a callee.
  Operation *op = nullptr;
};

struct Free {
  Object *object;
  Condition when;
  /// The op in this function, and the one that frees, in it or in a callee.
  Operation *site, *op;
  Supplier supplier;
};

/// An allocation, a pool or a stream; in a loop, that of one iteration.
struct Object : Description {
  /// Counts up in the order of creation.
  unsigned id = 0;
  Value value;
  Condition exists, freed;
  /// When it is freed, or given to something that may free it.
  Condition released;
  /// When an iteration of a loop ends, and with it the object's names.
  Condition outOfScope;
  /// The latest of `Heap::getFrees()`.
  SmallVector<const Free *, 1> frees;
  /// For each `Side`; kept for arguments of functions and of loops.
  std::array<Use, kSides.size()> uses;
  bool keepsUses = false;
  bool isWritten = false;
  /// Host memory that may have been mapped for kernels.
  bool mayBeMapped = false;
  Severity reported = Severity::None;
  SmallVector<Work *, 1> work;
  /// Of a stream.
  Clock clock;
};

/// How much of an object a value refers to.
struct Extent {
  bool isSlice = false;
  /// The value's base pointer may not be the object's.
  bool isShifted = false;
  /// Borrowed by `storage.wrap`, so that a free of it does nothing.
  bool isWrapped = false;
  /// The address of a memref or a storage.
  bool isAddress = false;
  /// The function or call whose borrowed result the value comes from.
  Operation *lender = nullptr;

  void join(Extent other) {
    isSlice |= other.isSlice;
    isShifted |= other.isShifted;
    isWrapped |= other.isWrapped;
    isAddress |= other.isAddress;
    lender = lender ? lender : other.lender;
  }
};

struct Target {
  Object *object;
  Condition when;
  Extent extent = {};
};

/// The objects that a value refers to, under disjoint conditions.
using Reference = SmallVector<Target, 1>;

struct Access {
  Side side = Side::Anywhere;
  bool isWrite = false;
  /// It touches every byte that the value refers to.
  bool isWhole = false;
  Condition when = Condition::always();
  /// The op in a callee that does it.
  Operation *inner = nullptr;
};

/// Where the work of the current op goes, unless the host does it at once.
struct Queue {
  Clock clock;
  Object *stream = nullptr;
  /// Whether its order and its waits are known only roughly.
  bool isVague = false;
};

class Heap {
public:
  explicit Heap(std::vector<Finding> &findings) : findings(findings) {}

  ConditionTable conditions;
  WorkOrder order;
  /// The executions that reach the current op.
  Condition path = Condition::always();
  std::optional<Queue> queue;
  unsigned loopsEntered = 0;
  /// Set at a cycle of blocks with two entries, of whose executions only some
  /// are followed. From then on nothing is certain.
  bool missesExecutions = false;

  /// Whether values of `type` always refer to an object.
  static bool isHandle(Type type) {
    return isa<BaseMemRefType, StorageType, PoolType, StreamType>(type);
  }
  bool isFollowed(Value value) const {
    return isHandle(value.getType()) || references.contains(value);
  }
  Object &create(Value value, const Description &description = {});
  /// A value that was not seen before gets an object of its own.
  Reference resolve(Value value);
  /// The one object that `value` refers to here, if there is one.
  Object *resolveOne(Value value);
  void bind(Value value, ArrayRef<Target> targets);
  void alias(Value value, Value source, Extent extent = {});

  std::deque<Object> &getObjects() { return objects; }
  const std::deque<Free> &getFrees() const { return frees; }
  /// The objects that were released, in order, with repeats.
  ArrayRef<Object *> getReleases() const { return releases; }

  void access(Operation *op, Value value, const Access &access);
  void free(Operation *site, Value value, const Supplier &supplier,
            Condition when = Condition::always(), Operation *inner = nullptr);
  void release(Object &object, Condition when);
  /// Something that cannot be followed may keep, map or free `value`.
  void escape(Value value);
  void markMapped(Value value);
  void checkReturn(Operation *op, Value value);
  /// `exit` is when the function returns.
  void reportLeaks(Condition exit);
  /// Makes warnings of the errors that rest on a `memref.alloc` being moved to
  /// the device, where it may not be.
  void softenImportErrors();

  /// An error if the fault happens whenever the current op runs, a warning if
  /// it may, and nothing if that rests on a trusted choice.
  Severity judge(Condition fault) const;
  /// Notes the object's allocation, and its frees that happen `withFrees`.
  /// Null if there is nothing, or nothing new, to say.
  Finding *report(Severity severity, Operation *op, Object *object,
                  const Twine &message, Condition withFrees = {});
  void reportLeak(Severity severity, Object &object, const Twine &message,
                  Condition withFrees = {});

private:
  /// Reports the fault that happens where `faultOf` holds of a target.
  Finding *reportAny(Operation *op, ArrayRef<Target> targets,
                     function_ref<Condition(const Target &)> faultOf,
                     function_ref<std::string(const Target &)> describe,
                     bool withFrees = false, Severity most = Severity::Error);
  void checkScope(Operation *op, ArrayRef<Target> targets,
                  const Access &access);
  Finding *checkLent(Operation *site, ArrayRef<Target> targets, Condition when);
  void checkFree(Operation *site, ArrayRef<Target> targets,
                 const Supplier &supplier, Condition when, Operation *inner);
  /// With no `access`, `op` frees the target.
  void checkOrder(Operation *op, const Target &target, Condition when,
                  const Access *access);
  void addWork(Operation *op, const Target &target, const Access &access);

  std::vector<Finding> &findings;
  std::deque<Object> objects;
  std::deque<Free> frees;
  std::vector<Object *> releases;
  DenseMap<Value, Reference> references;
  /// The findings that hold only if a `memref.alloc` is moved to the device.
  SmallVector<std::pair<size_t, Object *>, 0> ifImported;
};

/// "use after free", or what that is called for a pool or a stream.
std::string describeStaleUse(const Object &object);
std::string describeSecondFree(const Object &object);

} // namespace mlir::devmem::check

#endif // DEVMEM_LIB_TRANSFORMS_CHECK_HEAP_H
