#include "daemon/sinks/sink.h"

#include <inttypes.h>

enum layout sink_layout(const struct sink *sink, enum stream stream) {
  if (stream == STREAM_RESULT) return sink->layout;
  return stream == STREAM_FAULTS ? LAYOUT_BOTH : LAYOUT_RECORDS;
}

bool fail_too_wide(uint64_t value, struct failure *failure) {
  return fail(failure, FAILURE_INPUT,
              "offset %" PRIu64 " does not fit in 32 bits: use --offset-width 64", value);
}
