//===- ByteSize.h - The grammar of sizes in bytes ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All inline, since the runtime and the packer share no library.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_BYTESIZE_H
#define DEVMEM_BYTESIZE_H

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace devmem {

/// Reads "4096", "512MiB" or "1.5 gb", as docs/runtime.md defines them.
inline std::optional<uint64_t> parseByteSize(std::string_view text) {
  auto skip = [&](std::string_view chars) {
    std::string_view skipped = text.substr(0, text.find_first_not_of(chars));
    text.remove_prefix(skipped.size());
    return skipped;
  };
  auto take = [&](std::string_view chars) {
    bool found = text.find_first_of(chars) == 0;
    text.remove_prefix(found);
    return found;
  };
  // Spreadsheets write no-break spaces.
  auto skipBlanks = [&] {
    while (skip(" \t\r\n"), text.substr(0, 2) == "\xC2\xA0")
      text.remove_prefix(2);
  };

  skipBlanks();
  std::string_view whole = skip("0123456789");
  std::string_view fraction = take(".") ? skip("0123456789") : "";
  skipBlanks();
  int power = take("kK") ? 1 : take("mM") ? 2 : take("gG") ? 3 : 4 * take("tT");
  bool hasI = power && take("iI"), hasB = take("bB");
  skipBlanks();
  uint64_t bytes = 0, unit = 1, rest = 0;
  if (!text.empty() || (hasI && !hasB) ||
      std::from_chars(whole.data(), whole.data() + whole.size(), bytes).ec !=
          std::errc())
    return std::nullopt;
  // "1.5" has lost its unit, while "64.0000000001" is a float's rounding error.
  if (!power && fraction.substr(0, 6).find_first_not_of('0') != fraction.npos)
    return std::nullopt;

  while (power--)
    unit *= hasB && !hasI ? 1000 : 1024;
  for (size_t i = fraction.size(); i--;)
    rest = (rest + (fraction[i] - '0') * unit) / 10;
  if (bytes > (UINT64_MAX - rest) / unit)
    return std::nullopt;
  return bytes * unit + rest;
}

} // namespace devmem

#endif // DEVMEM_BYTESIZE_H
