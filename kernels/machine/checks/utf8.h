// UTF-8 as RFC 3629 has it: no overlong forms, no surrogates, and nothing past U+10FFFF.
#pragma once

enum utf8_state {
  UTF8_WHOLE,   // between characters
  UTF8_TAIL_1,  // this many continuation bytes are to come
  UTF8_TAIL_2,
  UTF8_TAIL_3,
  UTF8_AFTER_E0,  // these first bytes narrow the range of the second
  UTF8_AFTER_ED,
  UTF8_AFTER_F0,
  UTF8_AFTER_F4,
  UTF8_STATE_COUNT,
  UTF8_INVALID = UTF8_STATE_COUNT,
};

// Nothing leads out of UTF8_INVALID.
enum utf8_state utf8_next(enum utf8_state state, int byte);
