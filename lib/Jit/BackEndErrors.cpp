//===- BackEndErrors.cpp - Errors of LLVM's back ends ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BackEndErrors.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/raw_ostream.h"

#include <csetjmp>
#include <mutex>

using namespace llvm;

namespace {
struct Catcher {
  std::jmp_buf landing;
  std::string message;
};

/// LLVM has one handler for all threads, which stays while any needs it.
class FatalErrorScope {
public:
  explicit FatalErrorScope(Catcher &catcher) {
    current = &catcher;
    std::lock_guard lock(mutex);
    if (users++ == 0)
      install_fatal_error_handler(handle);
  }
  ~FatalErrorScope() {
    current = nullptr;
    std::lock_guard lock(mutex);
    if (--users == 0)
      remove_fatal_error_handler();
  }

private:
  static void handle(void *, const char *reason, bool) {
    if (!current) {
      errs() << "LLVM ERROR: " << reason << '\n';
      return;
    }
    current->message = reason;
    std::longjmp(current->landing, 1);
  }

  static inline thread_local Catcher *current = nullptr;
  static inline std::mutex mutex;
  static inline unsigned users = 0;
};
} // namespace

static void noteError(const DiagnosticInfo *info, void *catcher) {
  std::string &message = static_cast<Catcher *>(catcher)->message;
  if (info->getSeverity() != DS_Error || !message.empty())
    return;
  raw_string_ostream stream(message);
  DiagnosticPrinterRawOStream printer(stream);
  info->print(printer);
}

Error mlir::devmem::catchBackEndErrors(LLVMContext &context, bool &isFatal,
                                       function_ref<Error()> work) {
  auto catcher = std::make_unique<Catcher>();
  FatalErrorScope scope(*catcher);
  context.setDiagnosticHandlerCallBack(noteError, catcher.get());
  const void *trace = SavePrettyStackState();
  if (setjmp(catcher->landing)) {
    RestorePrettyStackState(trace);
    isFatal = true;
  } else if (Error error = work()) {
    context.setDiagnosticHandlerCallBack(nullptr);
    return error;
  }
  context.setDiagnosticHandlerCallBack(nullptr);
  if (catcher->message.empty())
    return Error::success();
  return createStringError(StringRef(catcher->message).split('\n').first);
}
