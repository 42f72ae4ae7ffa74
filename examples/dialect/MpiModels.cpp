//===- MpiModels.cpp - Answers for a dialect that is not ours -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Npu.h"

#include "mlir/Dialect/MPI/IR/MPI.h"

using namespace mlir;

namespace {
struct SendModel
    : devmem::BufferOpInterface::ExternalModel<SendModel, mpi::ISendOp> {
  devmem::BufferEffect getBufferEffect(Operation *, OpOperand &operand) const {
    return devmem::isBuffer(operand.get()) ? devmem::BufferEffect::Read
                                           : devmem::BufferEffect::None;
  }
  devmem::WorkEnd getWorkEnd(Operation *) const {
    return devmem::WorkEnd::AtWait;
  }
  SmallVector<Value, 1> getWorkSignals(Operation *op) const {
    return {cast<mpi::ISendOp>(op).getReq()};
  }
};

struct WaitModel
    : devmem::BufferOpInterface::ExternalModel<WaitModel, mpi::Wait> {
  bool waitsForWork(Operation *) const { return true; }
  SmallVector<Value, 1> getWorkSignals(Operation *op) const {
    return {cast<mpi::Wait>(op).getReq()};
  }
};
} // namespace

void npu::registerMpiModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, mpi::MPIDialect *) {
    mpi::ISendOp::attachInterface<SendModel>(*context);
    mpi::Wait::attachInterface<WaitModel>(*context);
  });
}
