//===- Failure.cpp - The calling thread's last failure --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Failure.h"

#include <cinttypes>
#include <cstdio>

using namespace devmem;

namespace {
struct Record {
  Cause cause;
  std::string message;
  DevmemFailure failure{};
};

constexpr DevmemFailure noFailure{
    DEVMEM_SUCCESS, DEVMEM_HOST_DEVICE, 0, 0, 0, 0, nullptr, ""};
constexpr DevmemFailure hostExhausted{
    DEVMEM_ERROR_OUT_OF_MEMORY,
    DEVMEM_HOST_DEVICE,
    0,
    0,
    0,
    0,
    nullptr,
    "the host has no memory left for the runtime's bookkeeping"};

// Plain pointers stay usable in destructors that run after the thread's own.
thread_local Record *record = nullptr;
thread_local const DevmemFailure *published = &noFailure;

struct RecordOwner {
  ~RecordOwner() {
    delete record;
    record = nullptr;
    published = &noFailure;
  }
};
} // namespace

static Record &getRecord() {
  if (!record) {
    thread_local RecordOwner owner;
    record = new Record;
  }
  return *record;
}

Cause &devmem::lastCause() { return getRecord().cause; }

DevmemStatus devmem::fail(DevmemStatus status, std::string text,
                          int32_t vendorError) {
  lastCause() = {vendorError, nullptr, 0, std::move(text)};
  return status;
}

DevmemStatus devmem::publish(DevmemStatus status, const std::string &action,
                             int32_t device, uint64_t bytes) {
  auto &[cause, message, failure] = getRecord();
  message = (action.empty() ? "" : "cannot " + action + ": ") +
            (cause.text.empty() ? "the back end gave no reason" : cause.text);
  failure = {status, device,           cause.vendorError, 0,
             bytes,  cause.limitValue, cause.limitName,   message.c_str()};
  published = &failure;
  cause = {};
  return status;
}

DevmemStatus devmem::publishHostExhausted() noexcept {
  published = &hostExhausted;
  return DEVMEM_ERROR_OUT_OF_MEMORY;
}

const DevmemFailure &devmem::lastFailure() noexcept { return *published; }

std::string devmem::formatBytes(uint64_t bytes) {
  std::string text = std::to_string(bytes) + (bytes == 1 ? " byte" : " bytes");
  if (bytes < 1024)
    return text;
  const char *prefix = "KMGTPE";
  double scaled = double(bytes) / 1024;
  for (; scaled >= 1024; scaled /= 1024)
    ++prefix;
  char suffix[32];
  std::snprintf(suffix, sizeof suffix, " (%.4g %ciB)", scaled, *prefix);
  return text + suffix;
}

std::string devmem::formatAddress(const void *pointer) {
  char text[24];
  std::snprintf(text, sizeof text, "0x%" PRIxPTR,
                reinterpret_cast<uintptr_t>(pointer));
  return text;
}
