// A program in the forms that the kernels read.
#pragma once

#include <vector>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/memory.h"

namespace cleave {

// A gram table on the host. `grams` lacks its pointer.
struct GramTable {
  Grams grams = {};
  std::vector<uint32_t> entries;
};

// Empty if the program has too many states or symbols for one.
GramTable build_grams(const program &program, bool with_output);
Selection selection_of(const program &program);

struct Automaton {
  Table table;
  Grams grams;
  Selection selection;
};

struct Prepared : prepared {
  explicit Prepared(const struct program &program);

  Delimiter delimiter = {};
  Matcher pattern_matcher = {}, delimiter_matcher = {};
  Automaton whole = {};
  Automaton motion = {};  // its states and counter alone, which tell fewer bytes apart
  Automaton nest = {};    // likewise, of its nest

 private:
  template <class Item>
  const Item *upload(const Item *items, size_t count);
  template <class Item>
  const Item *upload(const std::vector<Item> &items);
  Automaton upload_automaton(const struct program &program, bool with_output);
  Automaton upload_motion(const struct program &program);
  Matcher upload_pattern(const pattern &pattern);
  Matcher upload_delimiter(const struct program &program);

  std::vector<DeviceMemory> memory_;
};

}  // namespace cleave
