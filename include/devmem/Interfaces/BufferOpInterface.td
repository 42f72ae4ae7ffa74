//===- BufferOpInterface.td - What ops do to memory --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_INTERFACES_BUFFEROPINTERFACE_TD
#define DEVMEM_INTERFACES_BUFFEROPINTERFACE_TD

include "mlir/IR/OpBase.td"

class Devmem_OpInterface<string name> : OpInterface<name> {
  let cppNamespace = "::mlir::devmem";
  let extraClassDeclaration = [{
    /// Whether `op` has answers of its own, or a model.
    static bool classof(::mlir::Operation *op);
    /// Never null, so that the constructor takes any op: one without answers of
    /// its own gets the defaults.
    static Concept *getInterfaceFor(::mlir::Operation *op);
  }];
}

def BufferOpInterface : Devmem_OpInterface<"BufferOpInterface"> {
  let description = [{
    Tells devmem's passes, its checker and its sanitizer what an op does to
    memory. Each method has a safe default, which asks upstream's interfaces and
    then assumes the worst, so an op overrides only what it can promise.
  }];
  let methods = [
    // Operands.
    InterfaceMethod<[{
        What the op does to the buffer of `operand`.

        Default: the op's `Read`, `Write` and `Free` effects on the operand. It
        is also kept if there are none and no result is a view of it, or if a
        result has a type that might refer to it.
      }],
      "::mlir::devmem::BufferEffect", "getBufferEffect",
      (ins "::mlir::OpOperand &":$operand), [{}],
      [{ return ::mlir::devmem::defaults::getBufferEffect($_op, operand); }]>,
    InterfaceMethod<[{
        The results and region arguments that are made from operands. A value
        that is listed is never anything but one of its sources.

        Default: by `ViewLikeOpInterface`, as `Shifted`, and by
        `SelectLikeOpInterface`. Any other may be any buffer that was kept.
      }],
      "::mlir::devmem::BufferAliases", "getBufferAliases",
      (ins), [{}],
      [{ return ::mlir::devmem::defaults::getBufferAliases($_op); }]>,
    InterfaceMethod<[{
        Whether the op works in place: it gives the same result if `input` and
        `output` lie at one address, both contiguous and with elements of one
        size, or are the same memref.

        Default: no.
      }],
      "bool", "mayShareBytes",
      (ins "::mlir::OpOperand &":$input, "::mlir::OpOperand &":$output), [{}],
      [{ return false; }]>,
    InterfaceMethod<[{
        Whether all that the op does is to copy one buffer to another, so that
        it can be erased once they share their bytes.

        Default: no.
      }],
      "bool", "isBufferCopy",
      (ins), [{}],
      [{ return false; }]>,
    InterfaceMethod<[{
        Whether a buffer operand may be replaced by a view that has the same
        shape and elements, but any strides.

        Default: no.
      }],
      "bool", "acceptsAnyStrides",
      (ins), [{}],
      [{ return false; }]>,
    InterfaceMethod<[{
        Whether the buffer of `operand` may move to another memory space. The
        types of the op's views of it then change too. An op that can reach
        only one memory answers no, and so forbids `spill` and `promote`.

        Default: if the op accepts any strides, has upstream's
        `MemorySpaceCastConsumerOpInterface`, or only passes the buffer on, as a
        branch, a call or a select does.
      }],
      "bool", "acceptsAnySpace",
      (ins "::mlir::OpOperand &":$operand), [{}],
      [{ return ::mlir::devmem::defaults::acceptsAnySpace($_op); }]>,
    InterfaceMethod<[{
        The one element that the op touches of a buffer, if there is one.

        Default: none.
      }],
      "::mlir::devmem::ElementIndex", "getAccessedElement",
      (ins), [{}],
      [{ return {}; }]>,
    InterfaceMethod<[{
        Who touches the buffers.

        Default: not known.
      }],
      "::mlir::devmem::Executor", "getAccessExecutor",
      (ins), [{}],
      [{ return ::mlir::devmem::Executor::Unknown; }]>,
    InterfaceMethod<[{
        If the op is one nest of loops, a map for each operand from the loops to
        the element that an iteration touches. The op then promises that it
        runs them in order, from 0 up to the extents of its buffers, and that it
        does the same to slices of those, of any strides. `fit` may chunk such
        an op, and counts its iterations by the maps.

        Default: none. `fit` may still repeat an op that has effects only on its
        buffers, and takes it to make an iteration for each element of the largest.
      }],
      "::llvm::SmallVector<::mlir::AffineMap>", "getLoopMaps",
      (ins), [{}],
      [{ return {}; }]>,

    // Allocations.
    InterfaceMethod<[{
        Where the memory of the first result comes from or, if the op has a
        freed operand, where that goes back to.

        Default: the op neither allocates nor frees for certain.
      }],
      "::mlir::devmem::Provider", "getMemoryProvider",
      (ins), [{}],
      [{ return ::mlir::devmem::Provider::None; }]>,
    InterfaceMethod<[{
        The operand whose allocation the op frees.

        Default: none.
      }],
      "::mlir::OpOperand *", "getFreedOperand",
      (ins), [{}],
      [{ return nullptr; }]>,
    InterfaceMethod<[{
        The factors whose product is a dynamic extent of `result`.

        Default: the extent of its source, for a `Same` alias. Otherwise none,
        which says that it is not known.
      }],
      "::mlir::devmem::DimFactors", "getDimFactors",
      (ins "::mlir::Value":$result, "unsigned":$dimension), [{}],
      [{ return ::mlir::devmem::defaults::getDimFactors($_op, result, dimension); }]>,

    // Asynchronous work.
    InterfaceMethod<[{
        When the work of the op, and of its regions, is over.

        Default: `OnStream` if it takes a `!devmem.stream`, `AtWait` if it gives
        a token of the async or gpu dialect, `WithResource` if it has an effect
        on a resource other than memory, and else `Now`.
      }],
      "::mlir::devmem::WorkEnd", "getWorkEnd",
      (ins), [{}],
      [{ return ::mlir::devmem::defaults::getWorkEnd($_op); }]>,
    InterfaceMethod<[{
        The values that tie work to the ops that wait for it. A wait for a
        token or a queue ends all earlier work that has that signal. A memref is
        a tag, of which each wait ends one piece of work. A wait without signals
        ends all its dialect's work that has none.

        Default: the results that are tokens of the async or gpu dialect.
      }],
      "::llvm::SmallVector<::mlir::Value, 1>", "getWorkSignals",
      (ins), [{}],
      [{ return ::mlir::devmem::defaults::getWorkSignals($_op); }]>,
    InterfaceMethod<[{
        Whether control passes the op only when the work of its signals is over.

        Default: no.
      }],
      "bool", "waitsForWork",
      (ins), [{}],
      [{ return false; }]>,
    InterfaceMethod<[{
        Whether the op's own work begins only when that of the token `operand`
        is over, so that a wait for the op is one for the token too.

        Default: no.
      }],
      "bool", "startsAfter",
      (ins "::mlir::OpOperand &":$operand), [{}],
      [{ return false; }]>,
    InterfaceMethod<[{
        For `WorkEnd::Custom`: an op that runs on every path after this one, or
        is around it, and at whose end the work is over. `memo` lasts for all
        such questions about a function.

        Default: none is known.
      }],
      "::mlir::Operation *", "findWorkEnd",
      (ins "::mlir::devmem::WorkEndMemo &":$memo), [{}],
      [{ return nullptr; }]>,

    // Control.
    InterfaceMethod<[{
        What chooses among the op's successors, or among its regions.

        Default: not known.
      }],
      "::mlir::devmem::Selector", "getBranchSelector",
      (ins), [{}],
      [{ return {}; }]>,
    InterfaceMethod<[{
        The flag without which the op ends the program.

        Default: none.
      }],
      "::mlir::Value", "getAssertedFlag",
      (ins), [{}],
      [{ return {}; }]>,
    InterfaceMethod<[{
        Whether the op, which is no call, may end the program on purpose. No
        large allocation moves above it.

        Default: if it asserts a flag that may be false, or is not registered.
      }],
      "bool", "mayEndProgram",
      (ins), [{}],
      [{ return ::mlir::devmem::defaults::mayEndProgram($_op); }]>,
    InterfaceMethod<[{
        Whether other threads may rely on the order of this op and the accesses
        around it, as with an atomic.

        Default: no. An op whose effects are not known is never moved anyway.
      }],
      "bool", "synchronizesThreads",
      (ins), [{}],
      [{ return false; }]>,
    InterfaceMethod<[{
        Whether the op means something only in a thread of a device, so that its
        function is device code.

        Default: no.
      }],
      "bool", "needsDeviceThread",
      (ins), [{}],
      [{ return false; }]>,
    InterfaceMethod<[{
        How the op computes its one integer result, which may be a size, a flag
        or an address.

        Default: not known.
      }],
      "::mlir::devmem::Arithmetic", "getArithmetic",
      (ins), [{}],
      [{ return {}; }]>,
  ];
}

def BufferRegionOpInterface : Devmem_OpInterface<"BufferRegionOpInterface"> {
  let description = [{
    Tells devmem how and where an op runs its regions. As in
    `BufferOpInterface`, each method has a safe default.
  }];
  let methods = [
    InterfaceMethod<[{
        How often the regions run, and in what order. Buffers pass through them
        as `RegionBranchOpInterface` says; without that, what is yielded is kept.

        Default: perhaps many times at once.
      }],
      "::mlir::devmem::Execution", "getRegionExecution",
      (ins), [{}],
      [{ return ::mlir::devmem::Execution::Concurrent; }]>,
    InterfaceMethod<[{
        Who runs the regions.

        Default: `Offloaded` if the op has a kernel's or an offloaded function's
        attribute, `Parallel` for a linalg op, not known if it is not
        registered, and else whoever runs the op.
      }],
      "::mlir::devmem::Executor", "getRegionExecutor",
      (ins), [{}],
      [{ return ::mlir::devmem::defaults::getRegionExecutor($_op); }]>,
    InterfaceMethod<[{
        Whether `region` runs at least once whenever the op does.

        Default: for `Execution::Once`, and for a static trip count above 0.
      }],
      "bool", "alwaysRunsRegion",
      (ins "::mlir::Region &":$region), [{}],
      [{ return ::mlir::devmem::defaults::alwaysRunsRegion($_op); }]>,
    InterfaceMethod<[{
        Whether a region may run after the op's work has ended, as a closure's
        does.

        Default: yes, unless the op runs its regions in order, or states its
        control flow or its effects by one of upstream's interfaces.
      }],
      "bool", "mayRunRegionsLater",
      (ins), [{}],
      [{ return ::mlir::devmem::defaults::mayRunRegionsLater($_op); }]>,
    InterfaceMethod<[{
        The region arguments that count from a lower bound up to an upper one.

        Default: none.
      }],
      "::llvm::SmallVector<::mlir::devmem::LoopCounter, 1>", "getLoopCounters",
      (ins), [{}],
      [{ return {}; }]>,
    InterfaceMethod<[{
        Whether calls and arithmetic may be added to the op's regions.

        Default: yes.
      }],
      "bool", "acceptsNewOps",
      (ins), [{}],
      [{ return true; }]>,
  ];
}

#endif // DEVMEM_INTERFACES_BUFFEROPINTERFACE_TD
