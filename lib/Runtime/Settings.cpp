//===- Settings.cpp - Pool properties and their variables -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Settings.h"

#include "Failure.h"
#include "Support.h"
#include "devmem/ByteSize.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cstring>

using namespace devmem;

static std::string toLowerTrimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  std::string result(text.substr(0, text.find_last_not_of(blanks) + 1));
  for (char &letter : result)
    letter = char(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

static std::string_view getVariable(const char *name) {
  const char *text = std::getenv(name);
  return text ? text : "";
}

static DevmemStatus failVariable(const char *variable, const char *expected) {
  return fail(DEVMEM_ERROR_INVALID_ARGUMENT,
              std::string(variable) + " is '" +
                  std::string(getVariable(variable)) + "', but must be " +
                  expected);
}

static DevmemStatus readSize(uint64_t value, const char *property,
                             const char *variable, Setting &setting) {
  if (value) {
    setting = {value, property};
  } else if (std::string_view text = getVariable(variable); !text.empty()) {
    std::optional<uint64_t> parsed = parseByteSize(text);
    if (!parsed)
      return failVariable(variable, "a size such as 4096 or 512MiB");
    if (*parsed)
      setting = {*parsed, variable};
  }
  return DEVMEM_SUCCESS;
}

static DevmemStatus readZeroFill(uint64_t value, bool &zeroFill) {
  if (value > 1)
    return fail(DEVMEM_ERROR_INVALID_ARGUMENT, "zeroFill is " +
                                                   std::to_string(value) +
                                                   ", but must be 0 or 1");
  const char *variable = "DEVMEM_POOL_ZERO_FILL";
  std::string text = value ? "1" : toLowerTrimmed(getVariable(variable));
  zeroFill = text == "1" || text == "true" || text == "on";
  if (zeroFill || text.empty() || text == "0" || text == "false" ||
      text == "off")
    return DEVMEM_SUCCESS;
  return failVariable(variable, "0 or 1");
}

/// An older caller's missing fields are zero. A newer caller's extra fields
/// must be, since ignoring one could lift a limit.
static DevmemStatus copyProperties(const DevmemPoolProperties &from,
                                   DevmemPoolProperties &to) {
  constexpr uint64_t largestPlausible = 4096;
  if (!from.structSize || from.structSize % sizeof(uint64_t) ||
      from.structSize > largestPlausible)
    return fail(DEVMEM_ERROR_INVALID_ARGUMENT,
                "structSize is " + std::to_string(from.structSize) +
                    "; set it to sizeof(DevmemPoolProperties)");
  size_t known = std::min<size_t>(from.structSize, sizeof to);
  std::memcpy(&to, &from, known);
  const char *bytes = reinterpret_cast<const char *>(&from);
  if (std::any_of(bytes + known, bytes + from.structSize,
                  [](char byte) { return byte; }))
    return fail(DEVMEM_ERROR_UNSUPPORTED,
                "a property is set that this version of the runtime lacks");
  return DEVMEM_SUCCESS;
}

DevmemStatus devmem::readSettings(const DevmemPoolProperties *properties,
                                  Settings &settings) {
  DevmemPoolProperties given{};
  if (properties)
    DEVMEM_TRY(copyProperties(*properties, given));
  DEVMEM_TRY(
      readSize(given.limitBytes, "limit", "DEVMEM_POOL_LIMIT", settings.limit));
  DEVMEM_TRY(readSize(given.maxAllocationBytes, "max_allocation",
                      "DEVMEM_POOL_MAX_ALLOCATION", settings.maxAllocation));
  DEVMEM_TRY(readSize(given.initialBytes, "initial", "DEVMEM_POOL_INITIAL",
                      settings.initial));
  DEVMEM_TRY(readSize(given.releaseThresholdBytes, "release_threshold",
                      "DEVMEM_POOL_RELEASE_THRESHOLD",
                      settings.releaseThreshold));
  DEVMEM_TRY(readZeroFill(given.zeroFill, settings.zeroFill));

  Setting &initial = settings.initial;
  if (!settings.limit.isExceededBy(initial.value))
    return DEVMEM_SUCCESS;
  // The environment speaks to every pool, so it yields to one with a low limit.
  if (!given.initialBytes || !given.limitBytes) {
    initial.value = settings.limit.value;
    return DEVMEM_SUCCESS;
  }
  return fail(DEVMEM_ERROR_INVALID_ARGUMENT,
              "the initial reservation of " + formatBytes(initial.value) +
                  " exceeds the limit of " + formatBytes(settings.limit.value));
}
