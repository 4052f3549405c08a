#include "daemon/server/stored.h"

#include "proto/arena.h"
#include "proto/cleave.pb-c.h"

enum { STACK_SIZE = STACK_DEPTH / 8 };

ProtobufCBinaryData summary_pack(const struct outcome *outcome, struct stored_bytes *room) {
  const struct summary *summary = outcome->summary;
  size_t count = outcome->summary_states;
  uint8_t next[PROGRAM_MAX_STATES], resets[PROGRAM_MAX_STATES];
  int64_t counter[PROGRAM_MAX_STATES];
  for (size_t state = 0; state < count; state++) {
    next[state] = summary->from[state].next;
    resets[state] = summary->from[state].resets;
    counter[state] = summary->from[state].counter;
  }
  Cleave__Wire__StoredSummary wire = CLEAVE__WIRE__STORED_SUMMARY__INIT;
  wire.has_version = wire.has_fingerprint = wire.has_begin = wire.has_end = true;
  wire.has_next = wire.has_resets = true;
  wire.version = outcome->summary_version;
  wire.fingerprint = outcome->summary_fingerprint;
  wire.begin = summary->begin;
  wire.end = summary->end;
  wire.next = (ProtobufCBinaryData){count, next};
  wire.resets = (ProtobufCBinaryData){count, resets};
  wire.n_counter = count;
  wire.counter = counter;
  return (ProtobufCBinaryData){cleave__wire__stored_summary__pack(&wire, room->bytes), room->bytes};
}

// Returns how many bytes there are up to the last bit that is set.
static size_t stack_pack(const struct carry *carry, uint8_t bytes[STACK_SIZE]) {
  size_t size = 0;
  for (size_t i = 0; i < STACK_SIZE; i++) {
    bytes[i] = (uint8_t)(carry->stack[i / 4] >> (i % 4 * 8));
    if (bytes[i]) size = i + 1;
  }
  return size;
}

static void stack_unpack(ProtobufCBinaryData bytes, struct carry *carry) {
  for (size_t i = 0; i < bytes.len; i++)
    carry->stack[i / 4] |= (uint32_t)bytes.data[i] << (i % 4 * 8);
}

// `bytes` is room for the quote and its escape.
static Cleave__Wire__StoredDialect dialect_pack(const struct stored_carry *carry,
                                                uint8_t bytes[2]) {
  const struct dialect *dialect = &carry->dialect;
  Cleave__Wire__StoredDialect wire = CLEAVE__WIRE__STORED_DIALECT__INIT;
  bytes[0] = dialect->quote;
  bytes[1] = dialect->quote_escape;
  wire.has_quote = wire.has_quote_escape = wire.has_skip_spaces = true;
  wire.has_spare_field_after = wire.has_one_column = true;
  wire.quote = (ProtobufCBinaryData){dialect->quote != NO_BYTE, &bytes[0]};
  wire.quote_escape = (ProtobufCBinaryData){dialect->quote_escape != NO_BYTE, &bytes[1]};
  wire.skip_spaces = dialect->skip_spaces;
  wire.spare_field_after = dialect->spare_field_after;
  wire.one_column = carry->one_column;
  return wire;
}

static int byte_unpack(ProtobufCBinaryData bytes) {
  return bytes.len > 0 ? bytes.data[0] : NO_BYTE;
}

static void dialect_unpack(const Cleave__Wire__StoredCarry *wire, struct stored_carry *carry) {
  struct dialect *dialect = &carry->dialect;
  *dialect = (struct dialect)DIALECT_DEFAULT;
  dialect->separator.size = wire->separator.len;
  for (size_t i = 0; i < wire->separator.len; i++)
    dialect->separator.bytes[i] = wire->separator.data[i];
  if (!wire->dialect) return;
  dialect->quote = byte_unpack(wire->dialect->quote);
  dialect->quote_escape = byte_unpack(wire->dialect->quote_escape);
  dialect->skip_spaces = wire->dialect->skip_spaces;
  dialect->spare_field_after = wire->dialect->spare_field_after;
  carry->one_column = wire->dialect->one_column;
}

ProtobufCBinaryData carry_pack(const struct stored_carry *carry, struct stored_bytes *room) {
  struct token separator = carry->dialect.separator;
  uint8_t quotes[2], stack[STACK_SIZE];
  Cleave__Wire__StoredDialect dialect = dialect_pack(carry, quotes);
  Cleave__Wire__StoredCarry wire = CLEAVE__WIRE__STORED_CARRY__INIT;
  wire.has_version = wire.has_fingerprint = wire.has_position = true;
  wire.has_state = wire.has_counter = wire.has_whole = wire.whole = true;
  wire.version = carry->version;
  wire.fingerprint = carry->fingerprint;
  wire.position = carry->carry.position;
  wire.state = carry->carry.state;
  wire.counter = carry->carry.counter;
  wire.has_separator = separator.size > 0;
  wire.separator = (ProtobufCBinaryData){separator.size, separator.bytes};
  if (separator.size > 0 && carry->version > 1) wire.dialect = &dialect;
  wire.has_record_start = carry->record_start != NO_POSITION;
  wire.record_start = carry->record_start;
  wire.has_nest_state = carry->carry.nest_state != 0;
  wire.nest_state = carry->carry.nest_state;
  wire.stack = (ProtobufCBinaryData){stack_pack(&carry->carry, stack), stack};
  wire.has_stack = wire.stack.len > 0;
  return (ProtobufCBinaryData){cleave__wire__stored_carry__pack(&wire, room->bytes), room->bytes};
}

static bool carry_is_whole(const Cleave__Wire__StoredCarry *wire) {
  return wire->whole && wire->has_version && wire->has_fingerprint && wire->has_position &&
         wire->has_state && wire->has_counter && wire->separator.len <= TOKEN_MAX_SIZE &&
         wire->stack.len <= STACK_SIZE;
}

bool carry_unpack(ProtobufCBinaryData bytes, struct stored_carry *carry, struct failure *failure) {
  struct arena arena = {0};
  const Cleave__Wire__StoredCarry *wire =
      arena_unpack(&arena, &cleave__wire__stored_carry__descriptor, bytes.data, bytes.len);
  *carry = (struct stored_carry){0};
  if (wire && wire->has_version && (wire->version == 0 || wire->version > STORED_VERSION)) {
    fail(failure, FAILURE_USAGE,
         "the carry has version %u, and this cleaved reads versions 1 to %d", wire->version,
         STORED_VERSION);
  } else if (!wire || !carry_is_whole(wire)) {
    fail(failure, FAILURE_USAGE, "the carry is damaged");
  } else {
    *carry = (struct stored_carry){
        .given = true,
        .fingerprint = wire->fingerprint,
        .carry = {wire->position, wire->counter, wire->state, wire->nest_state, {0}},
        .version = wire->version,
        .record_start = wire->has_record_start ? wire->record_start : NO_POSITION,
    };
    dialect_unpack(wire, carry);
    stack_unpack(wire->stack, &carry->carry);
  }
  arena_destroy(&arena);
  return carry->given;
}
