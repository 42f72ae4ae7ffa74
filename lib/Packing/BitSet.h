//===- BitSet.h - Sets of items, as rows of bits ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_BITSET_H
#define DEVMEM_LIB_PACKING_BITSET_H

#include <algorithm>
#include <cstdint>
#include <vector>

namespace devmem::packing {

/// A view of one row of a BitMatrix. Sets that meet have the same width.
class BitSet {
public:
  BitSet(uint64_t *words, int32_t numWords)
      : words(words), numWords(numWords) {}

  bool contains(int32_t i) const { return words[i >> 6] >> (i & 63) & 1; }
  void insert(int32_t i) { words[i >> 6] |= uint64_t(1) << (i & 63); }
  void erase(int32_t i) { words[i >> 6] &= ~(uint64_t(1) << (i & 63)); }
  void clear() { std::fill_n(words, numWords, 0); }
  void assign(BitSet other) { std::copy_n(other.words, numWords, words); }

  void insertAll(BitSet other) {
    for (int32_t w = 0; w < numWords; ++w)
      words[w] |= other.words[w];
  }
  void insertCommon(BitSet a, BitSet b) {
    for (int32_t w = 0; w < numWords; ++w)
      words[w] |= a.words[w] & b.words[w];
  }

  /// Calls `visit` with each member that `other` has too, in rising order,
  /// while it returns true. Returns the number of calls.
  template <typename Visit>
  int32_t forEachCommon(BitSet other, Visit visit) const {
    int32_t count = 0;
    for (int32_t w = 0; w < numWords; ++w)
      for (uint64_t bits = words[w] & other.words[w]; bits; bits &= bits - 1) {
        ++count;
        if (!visit(w * 64 + countTrailingZeros(bits)))
          return count;
      }
    return count;
  }

private:
  static int32_t countTrailingZeros(uint64_t bits) {
#ifdef __GNUC__
    return __builtin_ctzll(bits);
#else
    int32_t count = 0;
    for (; !(bits & 1); bits >>= 1)
      ++count;
    return count;
#endif
  }

  uint64_t *words;
  int32_t numWords;
};

class BitMatrix {
public:
  BitMatrix(size_t numRows, int32_t numBits)
      : numWords((numBits + 63) / 64), words(numRows * numWords) {}

  BitSet operator[](size_t row) { return {&words[row * numWords], numWords}; }
  int32_t getNumWords() const { return numWords; }

  /// Adding rows invalidates the views.
  void ensureRow(size_t row) {
    if (words.size() <= row * numWords)
      words.resize(2 * (row + 1) * numWords);
  }

private:
  int32_t numWords;
  std::vector<uint64_t> words;
};

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_BITSET_H
