// Summaries and carries in the form that users keep, and send between hosts.
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "daemon/jobs/job.h"

// Room for either: a state takes at most 12 bytes of a summary.
struct stored_bytes {
  uint8_t bytes[PROGRAM_MAX_STATES * 12 + 128];
};

ProtobufCBinaryData summary_pack(const struct outcome *outcome, struct stored_bytes *room);
ProtobufCBinaryData carry_pack(const struct stored_carry *carry, struct stored_bytes *room);
bool carry_unpack(ProtobufCBinaryData bytes, struct stored_carry *carry, struct failure *failure);
