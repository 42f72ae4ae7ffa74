//===- CheckOps.td - Run-time checks -----------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_CHECKOPS_TD
#define DEVMEM_DIALECT_CHECKOPS_TD

include "devmem/Dialect/DevmemBase.td"
include "mlir/Interfaces/InferIntRangeInterface.td"
include "mlir/Interfaces/ValueBoundsOpInterface.td"

// The write keeps a check whose result is unused.
class Devmem_CheckOp<string mnemonic, list<Trait> traits = []>
    : Devmem_Op<mnemonic,
                traits # [MemoryEffects<[MemWrite<Devmem_FailureResource>]>]>;

def Devmem_SizeOp : Devmem_CheckOp<"size"> {
  let summary = "Multiplies sizes, checking for overflow";
  let description = [{
    Gives the product of the factors and `scale`. The op fails if a factor is
    negative or the product passes the largest `index` of the target: 2^63 - 1,
    or 2^31 - 1 if the data layout gives `index` 32 bits.

    ```mlir
    %bytes = devmem.size %rows, %cols scale 4
    ```
  }];
  let arguments = (ins Variadic<Index>:$factors,
    ConfinedAttr<I64Attr, [IntNonNegative]>:$scale);
  let results = (outs Index:$result);
  let assemblyFormat = "$factors `scale` $scale attr-dict";
  let hasFolder = 1;
}

def Devmem_BoundOp : Devmem_CheckOp<"bound", [
    DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRanges"]>,
    DeclareOpInterfaceMethods<ValueBoundsOpInterface,
                              ["populateBoundsForIndexValue"]>]> {
  let summary = "Declares and checks an upper bound";
  let description = [{
    Gives its operand, and fails unless that is from 0 to `max`. Analyses may
    rely on the bound, so a buffer of this size can have a static slot. The
    message names the `limit`, its value and the need, and ends with `detail`.

    ```mlir
    %length = devmem.bound %n max 128
    %size = devmem.bound %bytes max 4096 limit "max-buffer-bytes" detail "in @forward"
    ```
  }];
  let arguments = (ins Index:$input,
    ConfinedAttr<I64Attr, [IntNonNegative]>:$max, OptionalAttr<StrAttr>:$limit,
    OptionalAttr<StrAttr>:$detail);
  let results = (outs Index:$result);
  let builders = [
    OpBuilder<(ins "Value":$input, "int64_t":$max,
      CArg<"StringRef", "{}">:$limit, CArg<"StringRef", "{}">:$detail), [{
      auto unlessEmpty = [&](StringRef text) {
        return text.empty() ? StringAttr() : $_builder.getStringAttr(text);
      };
      build($_builder, $_state, $_builder.getIndexType(), input, max,
            unlessEmpty(limit), unlessEmpty(detail));
    }]>
  ];
  let assemblyFormat = [{
    $input `max` $max (`limit` $limit^)? (`detail` $detail^)? attr-dict
  }];
  let hasFolder = 1;
}

def Devmem_RequireOp : Devmem_CheckOp<"require"> {
  let summary = "Fails unless a condition holds";
  let description = [{
    Fails with the message if the condition is false.

    ```mlir
    %fits = arith.cmpi ule, %n, %bytes : index
    devmem.require %fits, "the workspace is too small"
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
  let hasCanonicalizeMethod = 1;
}

#endif // DEVMEM_DIALECT_CHECKOPS_TD
