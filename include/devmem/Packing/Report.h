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

/// An op of the program. It has no name in the report of a mere table.
struct OpLabel {
  std::string name;
  std::string location;
};

struct BufferLabel {
  std::string name;
  /// Where the buffer comes from, such as "model.mlir:12:8".
  std::string location;
  OpLabel firstUser = {}, lastUser = {};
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
  /// The op that runs when the most bytes are live.
  OpLabel peakOp = {};
};

struct UnplannedBuffer {
  std::string function;
  std::string name;
  std::string location;
  std::optional<int64_t> size;
  std::string reason;
};

/// What the option `fit` did to a function.
struct FitReport {
  /// A version of the function that was planned. Extras are shares of the
  /// original's work, so 0.1 is 10%.
  struct Point {
    int64_t peakBytes = 0;
    double extraIterations = 0, extraBytesMoved = 0;
    std::string method;
  };
  /// An op that runs again, so that its buffers of `bytes` need not be kept.
  struct Repeat {
    OpLabel op;
    int64_t bytes = 0, runs = 0;
  };
  /// Ops that run one chunk at a time.
  struct Loop {
    std::string firstLocation, lastLocation;
    int64_t ops = 0, chunks = 0;
  };

  std::string function;
  /// None for `fit=min`.
  std::optional<int64_t> budget;
  /// The first is the unchanged function. `chosen` is the index of one.
  std::vector<Point> points;
  size_t chosen = 0;
  std::vector<Repeat> recomputed;
  std::vector<Loop> chunked;
};

struct Report {
  std::vector<ArenaReport> arenas;
  std::vector<UnplannedBuffer> unplanned;
  std::vector<FitReport> fits = {};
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
