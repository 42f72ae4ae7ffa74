//===- Npu.td - A dialect that tells devmem what it does ---*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NPU_TD
#define NPU_TD

include "devmem/Interfaces/BufferOpInterface.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Npu_Dialect : Dialect {
  let name = "npu";
  let summary = "An imaginary accelerator with a vector unit and a DMA engine";
  let cppNamespace = "::npu";
  let useDefaultTypePrinterParser = 1;
}

def Npu_Token : TypeDef<Npu_Dialect, "Token"> {
  let mnemonic = "token";
  let summary = "A transfer that has been started";
}

def Npu_Vector : Type<
    And<[StaticShapeMemRefOf<[I32]>.predicate, HasAnyRankOfPred<[1]>]>,
    "1D memref of i32 with a static shape", "::mlir::MemRefType">;

def Npu_Matrix : Type<
    And<[StaticShapeMemRefOf<[I32]>.predicate, HasAnyRankOfPred<[2]>,
         CPred<"::llvm::cast<::mlir::MemRefType>($_self)"
               ".getLayout().isIdentity()">]>,
    "2D memref of i32 with a static shape and no layout", "::mlir::MemRefType">;

class Npu_Op<string mnemonic, list<Trait> traits = []>
    : Op<Npu_Dialect, mnemonic, traits>;

def Npu_SquareOp : Npu_Op<"square", [
    AllShapesMatch<["input", "output"]>,
    DeclareOpInterfaceMethods<BufferOpInterface,
        ["getBufferEffect", "mayShareBytes", "getAccessExecutor",
         "getLoopMaps"]>]> {
  let summary = "Squares each element";
  let arguments = (ins Arg<Npu_Vector, "", [MemRead]>:$input,
                       Arg<Npu_Vector, "", [MemWrite]>:$output);
  let assemblyFormat = "$input `into` $output attr-dict `:` type(operands)";
}

def Npu_RowOp : Npu_Op<"row", [
    Pure,
    TypesMatchWith<"the result is a row of the matrix", "matrix", "result",
                   "::npu::getRowType($_self)">,
    DeclareOpInterfaceMethods<BufferOpInterface, ["getBufferAliases"]>]> {
  let summary = "A view of one row of a matrix";
  let arguments = (ins Npu_Matrix:$matrix, Index:$index);
  let results = (outs Npu_Vector:$result);
  let assemblyFormat = "$matrix `[` $index `]` attr-dict `:` type($matrix)";
}

def Npu_RepeatOp : Npu_Op<"repeat", [
    NoTerminator, RecursiveMemoryEffects, SingleBlock,
    DeclareOpInterfaceMethods<BufferRegionOpInterface,
        ["getRegionExecution", "alwaysRunsRegion", "getLoopCounters"]>]> {
  let summary = "Runs its body `count` times, one after another";
  let description = [{
    The body has one argument, an index that counts from 0.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$count);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

def Npu_DmaStartOp : Npu_Op<"dma_start", [
    AllShapesMatch<["source", "target"]>,
    DeclareOpInterfaceMethods<BufferOpInterface,
        ["getWorkEnd", "getWorkSignals"]>]> {
  let summary = "Starts to copy a vector";
  let description = [{
    The engine may read `source` and write `target` at any time until the
    `npu.dma_wait` for the token.
  }];
  let arguments = (ins Arg<Npu_Vector, "", [MemRead]>:$source,
                       Arg<Npu_Vector, "", [MemWrite]>:$target);
  let results = (outs Npu_Token:$token);
  let assemblyFormat = "$source `to` $target attr-dict `:` type(operands)";
}

// It states no memory effects, so upstream's passes move no access across it.
def Npu_DmaWaitOp : Npu_Op<"dma_wait", [
    DeclareOpInterfaceMethods<BufferOpInterface,
        ["waitsForWork", "getWorkSignals"]>]> {
  let summary = "Waits until a copy is over";
  let arguments = (ins Npu_Token:$token);
  let assemblyFormat = "$token attr-dict";
}

def Npu_AllocOp : Npu_Op<"alloc", [
    DeclareOpInterfaceMethods<BufferOpInterface, ["getMemoryProvider"]>]> {
  let summary = "Takes a buffer from the accelerator's heap";
  let arguments = (ins Variadic<Index>:$sizes, OptionalAttr<I64Attr>:$alignment);
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$buffer);
  let assemblyFormat = "`(` $sizes `)` attr-dict `:` type($buffer)";
}

def Npu_FreeOp : Npu_Op<"free", [
    DeclareOpInterfaceMethods<BufferOpInterface,
        ["getMemoryProvider", "getFreedOperand"]>]> {
  let summary = "Gives a buffer back";
  let arguments = (ins Arg<AnyRankedOrUnrankedMemRef, "", [MemFree]>:$buffer);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer)";
}

#endif // NPU_TD
