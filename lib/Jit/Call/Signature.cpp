//===- Signature.cpp - What a compiled function takes and gives -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Jit/Signature.h"

#include <iomanip>
#include <sstream>

using namespace devmem::jit;

size_t Parameter::getNumSlots() const {
  if (kind == Kind::MemRef)
    return 3 + 2 * shape.size();
  return kind == Kind::Storage ? 3 : 1;
}

DevmemValueKind Parameter::getValueKind() const {
  switch (kind) {
  case Kind::Integer:
    if (dtype.code == boolTypeCode)
      return DEVMEM_VALUE_BOOL;
    return dtype.code == kDLUInt && dtype.bits == 64 ? DEVMEM_VALUE_UNSIGNED
                                                     : DEVMEM_VALUE_INTEGER;
  case Kind::Float:
    return DEVMEM_VALUE_FLOAT;
  case Kind::Pointer:
  case Kind::Stream:
    return DEVMEM_VALUE_POINTER;
  case Kind::Storage:
  case Kind::MemRef:
    break;
  }
  return DEVMEM_VALUE_TENSOR;
}

//===----------------------------------------------------------------------===//
// Serialization
//===----------------------------------------------------------------------===//

namespace {
struct Writer {
  void text(const std::string &value) { stream << std::quoted(value) << ' '; }
  template <typename T>
  void number(T value) {
    stream << static_cast<int64_t>(value) << ' ';
  }
  template <typename T>
  void size(const std::vector<T> &list) {
    number(list.size());
  }
  std::ostringstream stream;
};

struct Reader {
  void text(std::string &value) { stream >> std::quoted(value); }
  template <typename T>
  void number(T &value) {
    int64_t wide = 0;
    stream >> wide;
    value = static_cast<T>(wide);
  }
  template <typename T>
  void size(std::vector<T> &list) {
    size_t count = 0;
    number(count);
    list.resize(count);
  }
  std::istringstream stream;
};
} // namespace

template <typename Archive, typename SignatureT>
static void visit(Archive &archive, SignatureT &signature) {
  archive.stream.imbue(std::locale::classic());
  archive.text(signature.name);
  auto numbers = [&](auto &...values) { (archive.number(values), ...); };
  numbers(signature.usesCuda, signature.queueDevice);
  archive.size(signature.sizeRules);
  for (auto &rule : signature.sizeRules)
    numbers(rule.found.argument, rule.found.value, rule.expected.argument,
            rule.expected.value);
  for (auto *list : {&signature.arguments, &signature.results}) {
    archive.size(*list);
    for (auto &p : *list) {
      archive.text(p.name);
      archive.text(p.type);
      numbers(p.kind, p.dtype.code, p.dtype.bits, p.dtype.lanes, p.isSignless,
              p.offset, p.alignment, p.isWritten, p.isBorrowed, p.donation,
              p.device.device_type, p.device.device_id);
      for (auto *dimensions : {&p.shape, &p.strides}) {
        archive.size(*dimensions);
        for (auto &value : *dimensions)
          archive.number(value);
      }
    }
  }
}

std::string Signature::serialize() const {
  Writer writer;
  visit(writer, *this);
  return writer.stream.str();
}

Signature Signature::deserialize(const std::string &text) {
  Reader reader{std::istringstream(text)};
  Signature signature;
  visit(reader, signature);
  return signature;
}

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

namespace {
struct NamedType {
  std::string_view name;
  uint8_t code;
  uint8_t bits;
};
} // namespace

/// The codes from 7 are those of DLPack 1.1.
static constexpr NamedType namedTypes[] = {
    {"bool", boolTypeCode, 8},       {"int8", kDLInt, 8},
    {"int16", kDLInt, 16},           {"int32", kDLInt, 32},
    {"int64", kDLInt, 64},           {"uint8", kDLUInt, 8},
    {"uint16", kDLUInt, 16},         {"uint32", kDLUInt, 32},
    {"uint64", kDLUInt, 64},         {"float16", kDLFloat, 16},
    {"float32", kDLFloat, 32},       {"float64", kDLFloat, 64},
    {"bfloat16", kDLBfloat, 16},     {"complex64", kDLComplex, 64},
    {"complex128", kDLComplex, 128}, {"float8_e4m3fn", 10, 8},
    {"float8_e4m3fnuz", 11, 8},      {"float8_e5m2", 12, 8},
    {"float8_e5m2fnuz", 13, 8}};

std::string devmem::jit::toString(DLDataType dtype) {
  std::string lanes = dtype.lanes == 1 ? "" : "x" + std::to_string(dtype.lanes);
  for (const NamedType &type : namedTypes)
    if (type.code == dtype.code && type.bits == dtype.bits)
      return std::string(type.name) + lanes;
  return "DLPack type " + std::to_string(dtype.code) + " of " +
         std::to_string(dtype.bits) + lanes + " bits";
}

std::optional<DLDataType> devmem::jit::parseDataType(std::string_view name) {
  for (const NamedType &type : namedTypes)
    if (type.name == name)
      return DLDataType{type.code, type.bits, 1};
  return std::nullopt;
}

std::string devmem::jit::toString(DLDevice device) {
  std::string id =
      device.device_id < 0 ? "" : ":" + std::to_string(device.device_id);
  switch (device.device_type) {
  case kDLCPU:
    return "cpu";
  case kDLCUDA:
    return "cuda" + id;
  case kDLCUDAHost:
    return "cuda (pinned)";
  case kDLCUDAManaged:
    return "cuda (managed)";
  case kDLExtDev:
    return "openmp" + id;
  default:
    return "DLPack device " + std::to_string(device.device_type) + id;
  }
}
