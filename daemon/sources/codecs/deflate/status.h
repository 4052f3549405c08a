// How a step of inflating ends. Damage is judged as zlib judges it: the same inputs are refused,
// for the same cause, after the same output.
#pragma once

enum inflate_status {
  INFLATE_OK,
  INFLATE_NEEDS_INPUT,
  INFLATE_ENDED,

  INFLATE_BAD_MAGIC,
  INFLATE_BAD_METHOD,
  INFLATE_BAD_FLAGS,
  INFLATE_BAD_HEADER_CRC,

  INFLATE_BAD_BLOCK_TYPE,
  INFLATE_BAD_STORED_SIZE,
  INFLATE_TOO_MANY_SYMBOLS,
  INFLATE_BAD_PRECODE,
  INFLATE_BAD_REPEAT,
  INFLATE_NO_END_OF_BLOCK,
  INFLATE_BAD_LITLEN_CODE,
  INFLATE_BAD_DISTANCE_CODE,

  INFLATE_BAD_LITLEN,
  INFLATE_BAD_DISTANCE,
  INFLATE_TOO_FAR_BACK,

  INFLATE_BAD_CRC,
  INFLATE_BAD_SIZE,
  INFLATE_STATUS_COUNT,
};

// The cause, for a message. NULL if the status is not damage.
const char *inflate_damage(enum inflate_status status);
