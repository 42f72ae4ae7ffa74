//===- TableFuzzer.cpp - Fuzz target for the CSV reader -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Whatever a file holds, it is refused, or it is packed and survives being
// written and read again. PackingTests calls this with seeded edits, and
// CMakeLists.txt says how to run it under libFuzzer.
//
//===----------------------------------------------------------------------===//

#include "devmem/Packing/Packer.h"
#include "devmem/Packing/Table.h"
#include "devmem/Packing/Verifier.h"

#include <cstdlib>
#include <iostream>

using namespace devmem::packing;

static std::optional<std::string> findFault(std::string_view text) {
  auto result = readTable(text);
  if (const auto *error = std::get_if<TableError>(&result)) {
    if (error->line < 1 || error->line > text.size() + 1 ||
        error->message.find_first_of("\r\n") != std::string::npos)
      return "a malformed error: " + error->message;
    return std::nullopt;
  }
  const Table &table = std::get<Table>(result);
  Plan plan = pack(table.buffers, {std::nullopt, 0});
  if (plan.status == Status::Overflow)
    return std::nullopt;
  if (auto violation = verify(table.buffers, plan.offsets, plan.height))
    return violation;
  std::string written = formatTable(table, plan.offsets);
  auto again = readTable(written);
  const auto *reread = std::get_if<Table>(&again);
  if (!reread || formatTable(*reread, plan.offsets) != written)
    return "the plan does not read back:\n" + written;
  return std::nullopt;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view text(reinterpret_cast<const char *>(data), size);
  if (std::optional<std::string> fault = findFault(text)) {
    std::cerr << *fault << "\nThe input:\n" << text << '\n';
    std::abort();
  }
  return 0;
}
