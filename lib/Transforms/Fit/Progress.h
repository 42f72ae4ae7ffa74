//===- Progress.h - Tells a terminal how a long search goes -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_PROGRESS_H
#define DEVMEM_LIB_TRANSFORMS_FIT_PROGRESS_H

#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>

namespace mlir::devmem::fit {

/// One line on standard error, if that is a terminal, which is erased in the
/// end.
class Progress {
public:
  Progress() = default;
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() { clear(); }

  void show(const llvm::Twine &text) {
    if (Clock::now() < next || !llvm::sys::Process::StandardErrIsDisplayed())
      return;
    next = Clock::now() + std::chrono::milliseconds(200);
    clear();
    std::string line = "devmem: " + text.str();
    // A line that wraps could not be erased.
    line.resize(width = std::min<size_t>(line.size(), 79));
    llvm::errs() << line;
  }

  void clear() {
    if (width)
      (llvm::errs() << '\r').indent(std::exchange(width, 0)) << '\r';
  }

private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point next = Clock::now() + std::chrono::seconds(2);
  size_t width = 0;
};

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_PROGRESS_H
