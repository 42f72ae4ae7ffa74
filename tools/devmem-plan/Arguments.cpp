//===- Arguments.cpp - The command line of devmem-plan --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Flags are spelled as Abseil reads them, since scripts written for MiniMalloc
// must keep working: one dash or two, `=value` or a separate value, `--noflag`.
//
//===----------------------------------------------------------------------===//

#include "Arguments.h"

#include "devmem/Packing/Packer.h"
#include "devmem/Packing/Report.h"
#include "devmem/Packing/Table.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string_view>

using namespace devmem;
using namespace devmem::plan;

const char devmem::plan::kUsage[] = R"(Usage: devmem-plan [IN.csv] [OPTION...]

Gives each buffer an offset, so that buffers live at the same time share no byte.
IN.csv has the columns id,lower,upper,size; a buffer is live in [lower, upper).
It may also have alignment, offset (fixed), hint, gaps and location.

  --input=FILE        The same as IN.csv. Default: the standard input
  -o, --output=FILE   The same rows, with offsets. Default: the standard output
  --capacity=BYTES    Stop at the first plan that fits, such as 1048576 or 1MiB.
                      Default: make the arena as small as possible
  --minimize-capacity Go on to lower plans, although a capacity is given
  --effort=N          0 runs only heuristics; each level searches 4 times as long,
                      and 16 has no limit. Default: 4, about a second; with a
                      capacity, 6; with a timeout, 16
  --timeout=TIME      Stop searching after such as 500ms, 10s or 1m30s
  --seed=N            Default: 0
  --report=FILE       Also write the plan as .json, .csv or .html
  --validate          Say that the plan was checked, as every plan is
  -q, --quiet         Print nothing unless something fails
  -h, --help, --version

Ctrl-C stops the search and writes the best plan so far.

Exit status: 0 fitted, 1 impossible, 2 bad input or arguments, 3 gave up,
4 could not write the result.
)";

/// Switches of MiniMalloc that tune its own search.
static constexpr std::string_view kIgnoredSwitches[] = {
    "canonical_only",    "check_dominance",    "dynamic_decomposition",
    "dynamic_ordering",  "hatless_pruning",    "monotonic_floor",
    "section_inference", "static_preordering", "unallocated_floor"};

static constexpr std::string_view kValueFlags[] = {
    "input",  "output",   "o",
    "report", "capacity", "timeout",
    "effort", "seed",     "preordering_heuristics"};

template <typename T>
static std::optional<T> parseNumber(std::string_view text) {
  T value;
  auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size())
    return std::nullopt;
  return value;
}

/// A number by itself counts seconds.
static std::optional<double> parseSeconds(std::string_view text) {
  static constexpr std::pair<std::string_view, double> kUnits[] = {
      {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3},
      {"s", 1},     {"m", 60},    {"h", 3600}};
  constexpr std::string_view kDigits = "0123456789.";
  if (text == "inf")
    return HUGE_VAL;
  double seconds = 0;
  for (bool isFirst = true; isFirst || !text.empty(); isFirst = false) {
    std::string number(text.substr(0, text.find_first_not_of(kDigits)));
    text.remove_prefix(number.size());
    char *end;
    double count = std::strtod(number.c_str(), &end);
    if (number.empty() || *end)
      return std::nullopt;
    if (isFirst && text.empty())
      return count;
    std::string_view name = text.substr(0, text.find_first_of(kDigits));
    text.remove_prefix(name.size());
    const auto *unit =
        std::find_if(std::begin(kUnits), std::end(kUnits),
                     [&](const auto &entry) { return entry.first == name; });
    if (unit == std::end(kUnits))
      return std::nullopt;
    seconds += count * unit->second;
  }
  return seconds;
}

/// Returns what was expected instead, if the value is wrong.
static const char *setValue(std::string_view name, const std::string &value,
                            Arguments &arguments) {
  if (name == "input") {
    arguments.input = value;
  } else if (name == "output" || name == "o") {
    arguments.output = value;
  } else if (name == "report") {
    arguments.report = value;
    if (!packing::getReportFormat(value))
      return "a name that ends in .json, .csv or .html";
  } else if (name == "capacity") {
    if (!(arguments.capacity = packing::parseBytes(value)))
      return "a number of bytes, such as 1048576 or 1MiB";
  } else if (name == "timeout") {
    if (!(arguments.timeoutSeconds = parseSeconds(value)))
      return "a time, such as 500ms, 10s or 1m30s";
  } else if (name == "effort") {
    arguments.effort = parseNumber<unsigned>(value);
    if (!arguments.effort || *arguments.effort > packing::kMaxEffort)
      return "a number from 0 to 16";
  } else if (name == "seed") {
    std::optional<uint64_t> seed = parseNumber<uint64_t>(value);
    if (!seed)
      return "a whole number";
    arguments.seed = *seed;
  }
  return nullptr;
}

/// Returns whether there is such a switch.
static bool setSwitch(std::string_view name, bool value, Arguments &arguments) {
  if (name == "validate")
    arguments.validate = value;
  else if (name == "minimize_capacity")
    arguments.minimize = value;
  else if (name == "quiet" || name == "q")
    arguments.quiet = value;
  else if (name == "help" || name == "h")
    arguments.help = value;
  else if (name == "version")
    arguments.version = value;
  else
    return std::count(std::begin(kIgnoredSwitches), std::end(kIgnoredSwitches),
                      name);
  return true;
}

static std::optional<bool> parseTruth(std::string_view text) {
  if (text == "true" || text == "True" || text == "yes" || text == "1")
    return true;
  if (text == "false" || text == "False" || text == "no" || text == "0")
    return false;
  return std::nullopt;
}

/// Parses the flag at `next`, and its value, advancing past them.
static std::optional<std::string> parseFlag(char **&next, char **end,
                                            Arguments &arguments) {
  std::string word = *next++, flag = word.substr(0, word.find('='));
  std::optional<std::string> value;
  if (flag.size() < word.size())
    value = word.substr(flag.size() + 1);
  std::string name = flag.substr(flag[1] == '-' ? 2 : 1);
  std::replace(name.begin(), name.end(), '-', '_');

  if (std::count(std::begin(kValueFlags), std::end(kValueFlags), name)) {
    if (!value && next != end)
      value = *next++;
    if (!value || (value->empty() && name != "preordering_heuristics"))
      return flag + " needs a value";
    if (const char *expected = setValue(name, *value, arguments))
      return flag + " expects " + expected + ", not '" + *value + "'";
    return std::nullopt;
  }
  if (name == "print_solution")
    return flag + " is not supported; --report=plan.html draws the plan";
  if (!value && name.rfind("no", 0) == 0 &&
      setSwitch(name.substr(2), false, arguments))
    return std::nullopt;
  std::optional<bool> truth = parseTruth(value.value_or("true"));
  if (!setSwitch(name, truth.value_or(false), arguments))
    return "unknown option '" + flag + "'";
  if (!truth)
    return flag + " expects true or false, not '" + *value + "'";
  return std::nullopt;
}

std::optional<std::string> devmem::plan::parseArguments(int argc, char **argv,
                                                        Arguments &arguments) {
  bool flagsHaveEnded = false;
  for (char **next = argv + 1, **end = argv + argc; next < end;) {
    std::string word = *next;
    std::optional<std::string> earlierInput = arguments.input;
    if (flagsHaveEnded || word.size() < 2 || word[0] != '-') {
      arguments.input = *next++;
    } else if (word == "--") {
      flagsHaveEnded = true;
      ++next;
    } else if (auto message = parseFlag(next, end, arguments)) {
      return message;
    }
    if (earlierInput && arguments.input != earlierInput)
      return "two inputs, '" + *earlierInput + "' and '" + *arguments.input +
             "'; name the output with -o";
  }
  return std::nullopt;
}
