// All of the array passes through here on one core, so blocks of 64 bytes are taken as bit masks.
// A prefix XOR of the quotes gives the bytes inside strings, as in simdjson.
#include "daemon/sources/document/array_end.h"

#include "daemon/base/basics.h"
#include "daemon/sources/document/block.h"

static void search_byte(struct array_end *end, uint8_t byte) {
  if (end->in_string) {
    end->in_string = end->escaped || byte != '"';
    end->escaped = !end->escaped && byte == '\\';
  } else if (byte == '[' || byte == '{') {
    end->depth++;
  } else if (byte == ']' || byte == '}') {
    end->is_found = --end->depth == 0;
  } else {
    end->in_string = byte == '"';
  }
}

static uint64_t prefix_xor(uint64_t mask) {
#pragma GCC unroll 6
  for (int shift = 1; shift < BLOCK_SIZE; shift *= 2) mask ^= mask << shift;
  return mask;
}

// Of the backslashes, those that escape the next byte and are not escaped themselves.
static uint64_t escapes_among(uint64_t backslashes, bool first_is_escaped) {
  uint64_t escapes = 0;
  for (uint64_t left = backslashes & ~(uint64_t)first_is_escaped; left;) {
    uint64_t lowest = left & -left;
    escapes |= lowest;
    left &= ~(lowest | lowest << 1);
  }
  return escapes;
}

// It declines a block in which the array ends, or with a backslash outside strings, which escapes
// nothing.
static bool search_block(struct array_end *end, const uint8_t *block) {
  uint64_t escapes = escapes_among(block_mask(block, '\\', 0), end->escaped);
  uint64_t quotes = block_mask(block, '"', 0) & ~(escapes << 1 | end->escaped);
  uint64_t in_string = prefix_xor(quotes) ^ -(uint64_t)end->in_string;
  if (escapes & ~in_string) return false;

  enum { SQUARE_TO_CURLY = '{' - '[' };
  uint64_t openers = block_mask(block, '{', SQUARE_TO_CURLY);
  uint64_t brackets = (openers | block_mask(block, '}', SQUARE_TO_CURLY)) & ~in_string;
  uint64_t depth = end->depth;
  for (; brackets; brackets &= brackets - 1) {
    depth = depth + 2 * (openers >> __builtin_ctzll(brackets) & 1) - 1;
    if (depth == 0) return false;
  }
  *end = (struct array_end){depth, .in_string = in_string >> 63, .escaped = escapes >> 63};
  return true;
}

size_t array_end_search(struct array_end *end, struct text text) {
  size_t at = 0;
  while (at < text.size && !end->is_found) {
    size_t stop = smaller(at + BLOCK_SIZE, text.size);
    if (stop - at == BLOCK_SIZE && search_block(end, text.data + at)) at = stop;
    for (; at < stop && !end->is_found; at++) search_byte(end, text.data[at]);
  }
  return at;
}
