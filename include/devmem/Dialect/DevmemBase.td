//===- DevmemBase.td - Dialect, enums and types ------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_DEVMEMBASE_TD
#define DEVMEM_DIALECT_DEVMEMBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Devmem_Dialect : Dialect {
  let name = "devmem";
  let cppNamespace = "::mlir::devmem";
  let summary = "Device memory: raw allocations, pools, storage and buffers";
  let description = [{
    The dialect has three levels, and the conversions lower each directly:

    - **Raw** ops (`target_*`) are one vendor call each, on `i64` addresses.
    - **Pools** hand out **storage**, of which memrefs are views.
    - **Buffers** (`alloc`, `dealloc`) leave the choice of memory to the
      compiler.

    A `%device` operand is the back end's ordinal, and -1 is the host. `host`
    scope ignores it. An op with a `stream` takes effect when the stream reaches
    it; OpenMP and memref lowerings treat every stream as synchronous.

    An op that fails at run time calls `devmemOnFailure` with its location, and
    does not return.

    The attribute `devmem.scope = #devmem.scope<device>` on a function's memref
    argument or result says where its memory lives. On a result,
    `devmem.borrowed` says that the caller must not free it, and `devmem.owned`
    confirms the default, which is that the caller does. On an argument,
    `devmem.donated_to = N : i64` says that the function may overwrite it, and
    that result N is the argument itself, which the caller still owns.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    /// The name of the ScopeAttr on function arguments and results.
    static constexpr ::llvm::StringLiteral getScopeAttrName() {
      return "devmem.scope";
    }

  private:
    void registerOperations();

  public:
  }];
}

//===----------------------------------------------------------------------===//
// Enums. Their values are those of the runtime's C API.
//===----------------------------------------------------------------------===//

def Devmem_Scope : I32EnumAttr<"Scope", "where memory lives", [
    I32EnumAttrCase<"Device", 0, "device">,
    I32EnumAttrCase<"Managed", 1, "managed">,
    I32EnumAttrCase<"Pinned", 2, "pinned">,
    I32EnumAttrCase<"Host", 3, "host">]> {
  let cppNamespace = Devmem_Dialect.cppNamespace;
  let genSpecializedAttr = 0;
}

def Devmem_ScopeAttr : EnumAttr<Devmem_Dialect, Devmem_Scope, "scope"> {
  let assemblyFormat = "`<` $value `>`";
}

def Devmem_RawScopeAttr
    : DefaultValuedAttr<Devmem_ScopeAttr, "::mlir::devmem::Scope::Device">;

def Devmem_PoolKind : I32EnumAttr<"PoolKind", "how a pool gets memory", [
    I32EnumAttrCase<"Naive", 0, "naive">,
    I32EnumAttrCase<"Caching", 1, "caching">,
    I32EnumAttrCase<"Native", 2, "native">]> {
  let cppNamespace = Devmem_Dialect.cppNamespace;
}

def Devmem_PoolStat : I32EnumAttr<"PoolStat", "a statistic of a pool", [
    I32EnumAttrCase<"Used", 0, "used">,
    I32EnumAttrCase<"Reserved", 1, "reserved">,
    I32EnumAttrCase<"PeakUsed", 2, "peak_used">,
    I32EnumAttrCase<"PeakReserved", 3, "peak_reserved">,
    I32EnumAttrCase<"LargestFree", 4, "largest_free">,
    I32EnumAttrCase<"Allocations", 5, "allocations">,
    I32EnumAttrCase<"Frees", 6, "frees">,
    I32EnumAttrCase<"VendorAllocations", 7, "vendor_allocations">,
    I32EnumAttrCase<"VendorFrees", 8, "vendor_frees">]> {
  let cppNamespace = Devmem_Dialect.cppNamespace;
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

class Devmem_Type<string name, string typeMnemonic>
    : TypeDef<Devmem_Dialect, name> {
  let mnemonic = typeMnemonic;
}

def Devmem_PoolType : Devmem_Type<"Pool", "pool"> {
  let summary = "memory pool";
  let description = [{
    A source of memory of one scope on one device: `!devmem.pool<device>` is a
    pool of the devmem runtime, and `!devmem.pool<device, native>` is the
    vendor's own. On OpenMP, which has none, a native pool is a caching one.
  }];
  let parameters = (ins EnumParameter<Devmem_Scope>:$scope, "bool":$native);
  let hasCustomAssemblyFormat = 1;
}

def Devmem_StorageType : Devmem_Type<"Storage", "storage"> {
  let summary = "untyped memory of known size";
  let description = [{
    An address and a size in bytes: `!devmem.storage<device>`. Copies of the
    value refer to the same memory, and do not keep it alive.
  }];
  let parameters = (ins EnumParameter<Devmem_Scope>:$scope);
  let assemblyFormat = "`<` $scope `>`";
}

def Devmem_StreamType : Devmem_Type<"Stream", "stream"> {
  let summary = "queue of device work";
  let description = [{
    Work on one `!devmem.stream` runs in order, possibly after its op returns.
  }];
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

class Devmem_Op<string mnemonic, list<Trait> traits = []>
    : Op<Devmem_Dialect, mnemonic, traits>;

def Devmem_PoolResource : Resource<"::mlir::devmem::PoolResource">;
def Devmem_FailureResource : Resource<"::mlir::devmem::FailureResource">;

defvar Devmem_ChangesPools = MemoryEffects<[MemWrite<Devmem_PoolResource>]>;
defvar Devmem_Allocates = MemAllocAt<0, FullEffect>;
defvar Devmem_Frees = MemFreeAt<0, FullEffect>;

#endif // DEVMEM_DIALECT_DEVMEMBASE_TD
