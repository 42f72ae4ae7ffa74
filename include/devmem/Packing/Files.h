//===- Files.h - Write a file whole or not at all ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_PACKING_FILES_H
#define DEVMEM_PACKING_FILES_H

#include <optional>
#include <string>
#include <string_view>

namespace devmem::packing {

/// Replaces a file's contents in one step, keeping its permissions and any
/// links to it. Devices and pipes are written directly. On failure, returns a
/// message that names the file, and leaves an existing file as it was.
std::optional<std::string> writeFile(const std::string &fileName,
                                     std::string_view contents);

/// Returns the message that writeFile() would, as far as that can be known in
/// advance, and changes nothing.
std::optional<std::string> checkWritable(const std::string &fileName);

} // namespace devmem::packing

#endif // DEVMEM_PACKING_FILES_H
