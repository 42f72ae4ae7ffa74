//===- Text.h - Encodings, quoting and CSV records --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_TEXT_H
#define DEVMEM_LIB_PACKING_TEXT_H

#include "devmem/Packing/Problem.h"

#include <string_view>

namespace devmem::packing {

/// Lowers ASCII letters only, whatever the locale.
std::string toLower(std::string_view text);

/// Strips blanks, no-break spaces included, from both ends.
std::string_view trim(std::string_view text);

/// Returns the text of a file without its byte order mark. UTF-16 is converted
/// to UTF-8 in `storage`.
std::string_view decode(std::string_view bytes, std::string &storage);

/// Returns text in quotes for a message: on one line, and cut if it is long.
std::string quoteForMessage(std::string_view text);

/// Returns a JSON string that is also safe inside an HTML script element. Bytes
/// that are not UTF-8 become U+FFFD.
std::string quoteForJson(std::string_view text);

/// Returns a CSV field, in quotes if it needs them.
std::string quoteForCsv(std::string_view text);

/// Returns gaps as the `gaps` column has them.
std::string formatGaps(const std::vector<Gap> &gaps);

/// Splits text into records and fields as in RFC 4180, but with any separator
/// and line ending, and with blanks allowed around a field.
class RecordReader {
public:
  /// `line` is the number of the first line of `text`.
  RecordReader(std::string_view text, char separator, size_t line)
      : text(text), separator(separator), nextLine(line) {}

  bool atEnd() const { return text.empty(); }
  /// Reads the next record, dropping empty fields at its end. Returns a message
  /// if its quotes are malformed.
  const char *read(std::vector<std::string> &fields);
  /// Where the last record started.
  size_t getLine() const { return line; }

private:
  const char *readField(std::string &field);
  std::string_view takeUnquoted();

  std::string_view text;
  char separator;
  size_t line = 0, nextLine;
};

/// Removes the first line from `text`, and returns it without its ending.
std::string_view takeLine(std::string_view &text);

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_TEXT_H
