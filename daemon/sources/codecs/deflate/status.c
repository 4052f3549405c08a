// The words for each kind of damage.
#include "daemon/sources/codecs/deflate/status.h"

static const char *const causes[INFLATE_STATUS_COUNT] = {
    [INFLATE_BAD_MAGIC] = "it lacks gzip's signature",
    [INFLATE_BAD_METHOD] = "its compression method is not deflate",
    [INFLATE_BAD_FLAGS] = "its header has a reserved flag set",
    [INFLATE_BAD_HEADER_CRC] = "its header's checksum is wrong",
    [INFLATE_BAD_BLOCK_TYPE] = "a block has the reserved type",
    [INFLATE_BAD_STORED_SIZE] = "a stored block's two sizes disagree",
    [INFLATE_TOO_MANY_SYMBOLS] = "a block declares too many symbols",
    [INFLATE_BAD_PRECODE] = "a block's code for code lengths is not valid",
    [INFLATE_BAD_REPEAT] = "a block repeats a code length out of bounds",
    [INFLATE_NO_END_OF_BLOCK] = "a block has no codeword for its end",
    [INFLATE_BAD_LITLEN_CODE] = "a block's code for literals and lengths is not valid",
    [INFLATE_BAD_DISTANCE_CODE] = "a block's code for distances is not valid",
    [INFLATE_BAD_LITLEN] = "a codeword is no literal or length",
    [INFLATE_BAD_DISTANCE] = "a codeword is no distance",
    [INFLATE_TOO_FAR_BACK] = "a match starts in front of the content",
    [INFLATE_BAD_CRC] = "its checksum is wrong",
    [INFLATE_BAD_SIZE] = "it does not inflate to its stated size",
};

const char *inflate_damage(enum inflate_status status) {
  return causes[status];
}
