//===- DonationMarks.h - Keep the marks of donations true -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_ABI_DONATIONMARKS_H
#define DEVMEM_LIB_TRANSFORMS_ABI_DONATIONMARKS_H

#include "devmem/Analysis/BufferFlow.h"

namespace mlir::devmem {

/// Gives JAX's marks devmem's spelling, so that later passes have one to keep,
/// and removes what only bufferization had to know of them.
void respellDonations(FunctionOpInterface function);

/// Removes the marks. That changes nothing for a function whose returns give
/// its donated arguments, if its callers all see that, and lets results be
/// dropped.
void forgetDonations(FunctionOpInterface function);

/// Runs `eraseResults`, which must keep each result that has a donor, and gives
/// the marks the new numbers of their results.
void renumberDonations(FunctionOpInterface function,
                       function_ref<void()> eraseResults);

/// Says that result `index`, which may be `argument`, is returned as a copy.
void remarkCopiedArgument(const BufferFlow &flow, unsigned index,
                          unsigned argument);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_ABI_DONATIONMARKS_H
