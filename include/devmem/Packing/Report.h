//===- Report.h - A program's plan as JSON, CSV or HTML ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_PACKING_REPORT_H
#define DEVMEM_PACKING_REPORT_H

#include "devmem/Packing/Problem.h"

#include <iosfwd>
#include <string_view>

namespace devmem::packing {

/// The "version" of a JSON report. It changes only when a field is removed or
/// changes its meaning.
inline constexpr int kReportVersion = 1;

struct BufferLabel {
  std::string name;
  /// Where the buffer comes from, such as "model.mlir:12:8".
  std::string location;
};

struct ArenaReport {
  /// The function that holds the arena.
  std::string name;
  std::string location;
  /// Such as "host" or "device 0".
  std::string memory;
  /// `labels` and `offsets` have one entry for each of `buffers`.
  std::vector<Buffer> buffers;
  std::vector<BufferLabel> labels;
  std::vector<int64_t> offsets;
  int64_t height = 0;
  int64_t lowerBound = 0;
  /// Whether it is proved that no layout is lower.
  bool optimal = false;
  /// Shown unless empty; says, for one, that dynamic sizes are samples.
  std::string note;
};

struct UnplannedBuffer {
  std::string function;
  std::string name;
  std::string location;
  std::optional<int64_t> size;
  std::string reason;
};

struct Report {
  std::vector<ArenaReport> arenas;
  std::vector<UnplannedBuffer> unplanned;
};

enum class ReportFormat { Json, Csv, Html };

/// Returns the format that a name ending in .json, .csv or .html stands for, in
/// any letter case.
std::optional<ReportFormat> getReportFormat(std::string_view fileName);

void writeReport(const Report &report, ReportFormat format, std::ostream &os);

/// Writes the report in the format of the file's name. On failure, returns a
/// message that names the file, and leaves an existing file as it was.
std::optional<std::string> writeReportFile(const Report &report,
                                           const std::string &fileName);

} // namespace devmem::packing

#endif // DEVMEM_PACKING_REPORT_H
