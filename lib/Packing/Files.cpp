//===- Files.cpp - Write a file whole or not at all -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Packing/Files.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>

using namespace devmem::packing;
namespace fs = std::filesystem;

static std::error_code getLastError() {
  return {errno ? errno : EIO, std::generic_category()};
}

static std::error_code writeAndClose(std::FILE *file, std::string_view text) {
  if (!file)
    return getLastError();
  std::error_code error;
  if (!text.empty() && std::fwrite(text.data(), text.size(), 1, file) != 1)
    error = getLastError();
  if (std::fclose(file) != 0 && !error)
    error = getLastError();
  return error;
}

/// Whether the name stands for something that must not be renamed over.
static bool isStream(const std::string &fileName) {
  std::error_code ignored;
  return fs::is_other(fs::status(fileName, ignored)) ||
         fileName == "/dev/stdout" || fileName == "/dev/stderr" ||
         fileName.rfind("/dev/fd/", 0) == 0;
}

/// Unlike fs::canonical, this also follows a link to a file yet to be made.
static fs::path followLinks(fs::path path) {
  std::error_code error;
  for (int depth = 0; depth < 40 && fs::is_symlink(path, error); ++depth)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

/// Writes a temporary file beside the target, and renames it if `commit`.
static std::error_code replace(const fs::path &target, std::string_view text,
                               bool commit) {
  std::error_code error, ignored;
  if (target.empty())
    return std::make_error_code(std::errc::no_such_file_or_directory);
  fs::file_status status = fs::status(target, ignored);
  // A rename would get past the permissions of a read-only file.
  if (fs::exists(status))
    error = writeAndClose(std::fopen(target.string().c_str(), "ab"), {});
  if (error)
    return error;

  fs::path temporary;
  std::FILE *file = nullptr;
  for (int attempt = 0; !file; ++attempt) {
    temporary =
        target.parent_path() / (".devmem-" + std::to_string(attempt) + ".tmp");
    file = std::fopen(temporary.string().c_str(), "wbx");
    if (!file && errno != EEXIST)
      return getLastError();
  }
  if (fs::exists(status))
    fs::permissions(temporary, status.permissions(), ignored);
  error = writeAndClose(file, text);
  if (!error && commit)
    fs::rename(temporary, target, error);
  if (error || !commit)
    fs::remove(temporary, ignored);
  return error;
}

static std::optional<std::string> describe(const std::string &fileName,
                                           std::error_code error) {
  if (!error)
    return std::nullopt;
  return "cannot write '" + fileName + "': " + error.message();
}

std::optional<std::string>
devmem::packing::writeFile(const std::string &fileName,
                           std::string_view contents) {
  return describe(
      fileName,
      isStream(fileName)
          ? writeAndClose(std::fopen(fileName.c_str(), "ab"), contents)
          : replace(followLinks(fileName), contents, /*commit=*/true));
}

std::optional<std::string>
devmem::packing::checkWritable(const std::string &fileName) {
  if (isStream(fileName))
    return std::nullopt;
  return describe(fileName,
                  replace(followLinks(fileName), {}, /*commit=*/false));
}
