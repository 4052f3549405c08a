// A program in the forms that the kernels read.
#pragma once

#include <vector>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/memory.h"

namespace cleave {

// A gram table on the host. `grams` lacks its pointers.
struct GramTable {
  Grams grams = {};
  std::vector<uint2> entries;
  std::vector<uint32_t> selectors;
};

// Empty if the program has too many states or symbols for one.
GramTable build_grams(const program &program);

struct Prepared : prepared {
  explicit Prepared(const struct program &program);

  Delimiter delimiter = {};
  Table table = {};
  Grams grams = {};
  Matcher pattern_matcher = {}, delimiter_matcher = {};

 private:
  template <class Item>
  const Item *upload(const Item *items, size_t count);
  template <class Item>
  const Item *upload(const std::vector<Item> &items);
  Table upload_table(const struct program &program);
  Matcher upload_pattern(const pattern &pattern);
  Matcher upload_delimiter(const struct program &program);

  std::vector<DeviceMemory> memory_;
};

}  // namespace cleave
