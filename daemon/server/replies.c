#include "daemon/server/replies.h"

#include <stdio.h>

#include "daemon/base/log.h"
#include "daemon/server/stored.h"

// Sets an optional field.
#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))

static Cleave__Wire__Reply reply_of(uint64_t id, Cleave__Wire__Reply__KindCase kind) {
  Cleave__Wire__Reply reply = CLEAVE__WIRE__REPLY__INIT;
  SET(reply, id, id);
  reply.kind_case = kind;
  return reply;
}

static ProtobufCBinaryData bytes_of(const void *data, size_t size) {
  return (ProtobufCBinaryData){size, (uint8_t *)data};
}

static Cleave__Wire__Engine engine_of(bool on_gpu) {
  return on_gpu ? CLEAVE__WIRE__ENGINE__ENGINE_CUDA : CLEAVE__WIRE__ENGINE__ENGINE_CPU;
}

static Cleave__Wire__Code code_of(enum ending ending, enum failure_kind kind) {
  static const Cleave__Wire__Code codes[] = {
      [FAILURE_NONE] = CLEAVE__WIRE__CODE__CODE_IO,
      [FAILURE_INPUT] = CLEAVE__WIRE__CODE__CODE_INPUT,
      [FAILURE_IO] = CLEAVE__WIRE__CODE__CODE_IO,
      [FAILURE_USAGE] = CLEAVE__WIRE__CODE__CODE_USAGE,
      [FAILURE_LIMIT] = CLEAVE__WIRE__CODE__CODE_LIMIT,
      [FAILURE_UNAVAILABLE] = CLEAVE__WIRE__CODE__CODE_UNAVAILABLE,
      [FAILURE_DEVICE_LOST] = CLEAVE__WIRE__CODE__CODE_UNAVAILABLE,
  };
  if (ending == ENDED_WELL) return CLEAVE__WIRE__CODE__CODE_OK;
  if (ending == ENDED_CANCELLED) return CLEAVE__WIRE__CODE__CODE_CANCELLED;
  return ending == ENDED_LATE ? CLEAVE__WIRE__CODE__CODE_DEADLINE : codes[kind];
}

void reply_hello(struct connection *connection, uint32_t version) {
  Cleave__Wire__Hello hello = CLEAVE__WIRE__HELLO__INIT;
  SET(hello, version, version);
  SET(hello, features, connection->features);
  SET(hello, max_frame, connection->server->settings->max_frame);
  hello.software = SOFTWARE;
  Cleave__Wire__Reply reply = reply_of(0, CLEAVE__WIRE__REPLY__KIND_HELLO);
  reply.hello = &hello;
  connection_send(connection, &reply, -1);
}

static void send_done(struct connection *connection, uint64_t id, Cleave__Wire__Done done,
                      Cleave__Wire__Code code, const char *message) {
  char line[sizeof(struct failure){0}.message];
  if (code != CLEAVE__WIRE__CODE__CODE_OK) {
    snprintf(line, sizeof line, "%s", message);
    text_make_printable(line);
    done.message = line;
  }
  SET(done, code, code);
  Cleave__Wire__Reply reply = reply_of(id, CLEAVE__WIRE__REPLY__KIND_DONE);
  reply.done = &done;
  connection_send(connection, &reply, -1);
}

void reply_success(struct connection *connection, uint64_t id, const char *text) {
  Cleave__Wire__Done done = CLEAVE__WIRE__DONE__INIT;
  done.text = (char *)text;
  send_done(connection, id, done, CLEAVE__WIRE__CODE__CODE_OK, NULL);
}

void reply_error(struct connection *connection, uint64_t id, Cleave__Wire__Code code,
                 const char *message) {
  send_done(connection, id, (Cleave__Wire__Done)CLEAVE__WIRE__DONE__INIT, code, message);
}

void reply_failure(struct connection *connection, uint64_t id, const struct failure *failure) {
  reply_error(connection, id, code_of(ENDED_FAILED, failure->kind), failure->message);
}

void reply_out_of_memory(struct connection *connection, uint64_t id) {
  struct failure failure;
  fail_memory(&failure);
  reply_failure(connection, id, &failure);
}

static void send_memory(struct connection *connection, uint64_t id, int *fd, size_t size,
                        uint64_t ring) {
  Cleave__Wire__Memory memory = CLEAVE__WIRE__MEMORY__INIT;
  SET(memory, size, size);
  if (ring) SET(memory, ring, ring);
  Cleave__Wire__Reply reply = reply_of(id, CLEAVE__WIRE__REPLY__KIND_MEMORY);
  reply.memory = &memory;
  connection_send(connection, &reply, *fd);
  *fd = -1;
}

void reply_memory(struct connection *connection, uint64_t id, int *fd, size_t size) {
  send_memory(connection, id, fd, size, 0);
}

void reply_gpu_memory(struct connection *connection, uint64_t id, struct exported *exported,
                      uint64_t part, uint64_t quota) {
  Cleave__Wire__Memory memory = CLEAVE__WIRE__MEMORY__INIT;
  SET(memory, size, exported->size);
  SET(memory, gpu, bytes_of(exported->uuid, sizeof exported->uuid));
  if (part) SET(memory, part, part);
  if (part) SET(memory, quota, quota);
  Cleave__Wire__Reply reply = reply_of(id, CLEAVE__WIRE__REPLY__KIND_MEMORY);
  reply.memory = &memory;
  connection_send(connection, &reply, exported->fd);
  exported->fd = -1;
}

static bool segment_is_known(const struct segment *segment) {
  return segment->shared.fd < 0;
}

void reply_ring_gone(struct connection *connection, const struct segment *segment) {
  if (!segment_is_known(segment)) return;
  Cleave__Wire__RingGone gone = CLEAVE__WIRE__RING_GONE__INIT;
  SET(gone, ring, segment->id);
  Cleave__Wire__Reply reply = reply_of(0, CLEAVE__WIRE__REPLY__KIND_RING_GONE);
  reply.ring_gone = &gone;
  connection_send(connection, &reply, -1);
}

static void send_start(struct connection *connection, uint64_t id, const struct start *start) {
  Cleave__Wire__Started started = CLEAVE__WIRE__STARTED__INIT;
  const struct head *head = &start->head;
  const struct dialect *dialect = &head->dialect;
  uint8_t quote = dialect->quote, quote_escape = dialect->quote_escape;
  SET(started, engine, engine_of(start->on_gpu));
  SET(started, file_positions, head->file_positions);
  SET(started, value_width, start->value_width);
  if (head->size != SIZE_UNKNOWN) SET(started, input_size, head->size);
  if (dialect->separator.size > 0) {
    SET(started, separator, bytes_of(dialect->separator.bytes, dialect->separator.size));
    SET(started, quote, bytes_of(&quote, dialect->quote != NO_BYTE));
    if (dialect->quote_escape != NO_BYTE) SET(started, quote_escape, bytes_of(&quote_escape, 1));
    if (dialect->skip_spaces) SET(started, skip_spaces, true);
  }
  if (head->title_rows) SET(started, title_rows, head->title_rows);
  started.encoding = (char *)head->encoding;
  started.format = (char *)head->format;
  if (head->fields) SET(started, fields, head->fields);
  if (head->header.data) SET(started, header, bytes_of(head->header.data, head->header.size));
  if (head->warning[0]) started.warning = (char *)head->warning;
  char *reasons[FAULT_BEFORE] = {"none"};
  started.reasons = reasons;
  for (uint32_t code = 1; start->checks && fault_name(code); code++) {
    reasons[code] = (char *)fault_name(code);
    started.n_reasons = code + 1;
  }
  started.compression = (char *)head->compression;
  Cleave__Wire__Reply reply = reply_of(id, CLEAVE__WIRE__REPLY__KIND_STARTED);
  reply.started = &started;
  connection_send(connection, &reply, -1);
}

static void send_credit(struct connection *connection, uint64_t id, uint64_t taken) {
  Cleave__Wire__Credit credit = CLEAVE__WIRE__CREDIT__INIT;
  SET(credit, taken, taken);
  Cleave__Wire__Reply reply = reply_of(id, CLEAVE__WIRE__REPLY__KIND_CREDIT);
  reply.credit = &credit;
  connection_send(connection, &reply, -1);
}

static void send_sized(struct connection *connection, uint64_t id, const struct amount *amount) {
  Cleave__Wire__Sized sized = CLEAVE__WIRE__SIZED__INIT;
  SET(sized, data_size, amount->data_size);
  SET(sized, value_count, amount->value_count);
  Cleave__Wire__Reply reply = reply_of(id, CLEAVE__WIRE__REPLY__KIND_SIZED);
  reply.sized = &sized;
  connection_send(connection, &reply, -1);
}

static void send_starved(struct connection *connection, uint64_t id) {
  Cleave__Wire__Empty starved = CLEAVE__WIRE__EMPTY__INIT;
  Cleave__Wire__Reply reply = reply_of(id, CLEAVE__WIRE__REPLY__KIND_STARVED);
  reply.starved = &starved;
  connection_send(connection, &reply, -1);
}

static void send_batch(struct connection *connection, uint64_t id, Cleave__Wire__Batch *batch) {
  Cleave__Wire__Reply reply = reply_of(id, CLEAVE__WIRE__REPLY__KIND_BATCH);
  reply.batch = batch;
  connection_send(connection, &reply, -1);
}

static void send_slot(struct connection *connection, uint64_t id, const struct slot *slot,
                      uint32_t width) {
  const struct batch *batch = &slot->batch;
  struct segment *segment = slot->segment;
  Cleave__Wire__Batch wire = CLEAVE__WIRE__BATCH__INIT;
  SET(wire, data_size, batch->data_size);
  SET(wire, value_count, batch->value_count);
  SET(wire, position, batch->position);
  if (batch->stream != STREAM_RESULT) SET(wire, stream, (Cleave__Wire__Stream)batch->stream);
  if (batch->unfinished) SET(wire, unfinished, true);
  if (batch->unfinished && batch->record_start != NO_POSITION) {
    SET(wire, unfinished_start, batch->record_start);
  }
  if (segment) {
    if (!segment_is_known(segment)) {
      send_memory(connection, id, &segment->shared.fd, segment->shared.size, segment->id);
    }
    SET(wire, ring, segment->id);
    SET(wire, slot, slot_id(slot));
    SET(wire, data_offset, batch->data - segment->shared.memory);
    SET(wire, value_offset, batch->values - segment->shared.memory);
  } else {
    SET(wire, inline_data, bytes_of(batch->data, batch->data_size));
    SET(wire, inline_values, bytes_of(batch->values, batch->value_count * width));
  }
  send_batch(connection, id, &wire);
}

static void send_progress(struct connection *connection, uint64_t id, uint64_t position) {
  Cleave__Wire__Batch wire = CLEAVE__WIRE__BATCH__INIT;
  SET(wire, position, position);
  send_batch(connection, id, &wire);
}

static void send_outcome(struct connection *connection, uint64_t id,
                         const struct outcome *outcome) {
  Cleave__Wire__Done done = CLEAVE__WIRE__DONE__INIT;
  struct stored_bytes stored;
  if (outcome->started) SET(done, engine, engine_of(outcome->on_gpu));
  if (outcome->error_position != NO_POSITION) SET(done, error_position, outcome->error_position);
  SET(done, input_bytes, outcome->input_bytes);
  SET(done, count, outcome->count);
  SET(done, data_size, outcome->amount.data_size);
  SET(done, value_count, outcome->amount.value_count);
  SET(done, nanoseconds, outcome->nanoseconds);
  if (outcome->bad_count) SET(done, bad_count, outcome->bad_count);
  if (outcome->nulled_count) SET(done, nulled_count, outcome->nulled_count);
  if (outcome->replaced_count) SET(done, replaced_count, outcome->replaced_count);
  if (outcome->warning[0]) done.warning = (char *)outcome->warning;
  if (outcome->set_warning[0]) done.set_warning = (char *)outcome->set_warning;
  if (outcome->news.data) SET(done, news, bytes_of(outcome->news.data, outcome->news.size));
  if (outcome->reason) SET(done, reason, outcome->reason);
  if (outcome->summary) {
    SET(done, summary, summary_pack(outcome, &stored));
  } else if (outcome->carry.given) {
    SET(done, carry, carry_pack(&outcome->carry, &stored));
  }
  send_done(connection, id, done, code_of(outcome->ending, outcome->failure.kind),
            outcome->failure.message);
}

void reply_events(struct connection *connection, uint64_t id, const struct job_events *events) {
  if (events->feed) reply_memory(connection, id, &events->feed->fd, events->feed->size);
  if (events->start) send_start(connection, id, events->start);
  if (events->feed_taken) send_credit(connection, id, *events->feed_taken);
  for (struct part_notice *part = events->parts; part; part = part->next)
    reply_gpu_memory(connection, id, &part->exported, part->number, part->quota);
  const struct slot *slot;
  STAILQ_FOREACH(slot, &events->slots, link) send_slot(connection, id, slot, events->value_width);
  if (events->progress && STAILQ_EMPTY(&events->slots))
    send_progress(connection, id, *events->progress);
  if (events->sized) send_sized(connection, id, events->sized);
  if (events->is_starved) send_starved(connection, id);
  if (events->outcome) send_outcome(connection, id, events->outcome);
}
