//===- Arguments.h - The command line of devmem-plan ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TOOLS_PLAN_ARGUMENTS_H
#define DEVMEM_TOOLS_PLAN_ARGUMENTS_H

#include <cstdint>
#include <optional>
#include <string>

namespace devmem::plan {

struct Arguments {
  /// "-" stands for the standard input or output.
  std::optional<std::string> input;
  std::string output = "-";
  std::optional<std::string> report;
  std::optional<int64_t> capacity;
  std::optional<double> timeoutSeconds;
  std::optional<unsigned> effort;
  uint64_t seed = 0;
  bool minimize = false, validate = false, quiet = false;
  bool help = false, version = false;
};

extern const char kUsage[];

/// Returns a message if the command line is wrong.
std::optional<std::string> parseArguments(int argc, char **argv,
                                          Arguments &arguments);

} // namespace devmem::plan

#endif // DEVMEM_TOOLS_PLAN_ARGUMENTS_H
