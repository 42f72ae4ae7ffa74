//===- Table.h - Problems and plans as CSV ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_PACKING_TABLE_H
#define DEVMEM_PACKING_TABLE_H

#include "devmem/Packing/Report.h"

#include <variant>

namespace devmem::packing {

struct TableError {
  size_t line = 0;
  std::string message;
};

/// Buffers with the names that a file gives them.
struct Table {
  std::vector<Buffer> buffers;
  std::vector<BufferLabel> labels;
  /// The line on which each buffer's row starts, counting from 1.
  std::vector<size_t> lines;
  size_t headerLine = 0;
  /// What was read, but perhaps not as it was meant.
  std::vector<TableError> warnings;
};

/// Reads the contents of a file in MiniMalloc's format, as a program or a
/// spreadsheet saves it. The buffers of a table have no defect.
std::variant<Table, TableError> readTable(std::string_view contents);

/// Returns a header and a row for each buffer, with its offset last.
std::string formatTable(const Table &table,
                        const std::vector<int64_t> &offsets);

/// Reads a size such as "1048576", "1MiB" or "1.5 GB", if it is below 2^63.
std::optional<int64_t> parseBytes(std::string_view text);

} // namespace devmem::packing

#endif // DEVMEM_PACKING_TABLE_H
