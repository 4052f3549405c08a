#include "daemon/server/submit.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/server/replies.h"
#include "daemon/server/stored.h"
#include "daemon/workers/routine.h"

#define NUMBER(message, field) ((struct number){(message)->has_##field, (message)->field})
#define BYTES(message, field) text_of_bytes((message)->has_##field, (message)->field)

// These enums pass from the wire as they are.
_Static_assert((int)CLEAVE__WIRE__RESULT__RESULT_SUMMARY == RESULT_SUMMARY &&
                   (int)CLEAVE__WIRE__RESULT__RESULT_SHARDS == RESULT_SHARDS &&
                   (int)CLEAVE__WIRE__INVALID__INVALID_NULL == INVALID_NULL &&
                   (int)CLEAVE__WIRE__STREAM__STREAM_DETAILS == STREAM_DETAILS &&
                   (int)CLEAVE__WIRE__COMPRESSION__COMPRESSION_NONE == COMPRESSION_NONE &&
                   (int)CLEAVE__WIRE__QUOTING__QUOTING_LOOSE == QUOTING_LOOSE + 1 &&
                   (int)CLEAVE__WIRE__ENGINE__ENGINE_CUDA == ENGINE_CUDA &&
                   (int)CLEAVE__WIRE__EMPTY_RECORDS__EMPTY_SKIP == EMPTY_SKIP &&
                   (int)CLEAVE__WIRE__SET_STEP__SET_STEP_WRITE == SET_WRITE,
               "an enum differs from the protocol's");

static struct text text_of_bytes(bool given, ProtobufCBinaryData bytes) {
  if (!given) return (struct text){0};
  return (struct text){bytes.data ? bytes.data : (const uint8_t *)"", bytes.len};
}

static struct text text_of_name(const char *name) {
  return (struct text){(const uint8_t *)name, name ? strlen(name) : 0};
}

// A newer client's option must not be passed over in silence.
static bool has_known_fields(const ProtobufCMessage *message, struct failure *failure) {
  if (message->n_unknown_fields == 0) return true;
  return fail(failure, FAILURE_USAGE, "%s has an unknown field, number %u: is cleaved too old?",
              message->descriptor->short_name, message->unknown_fields[0].tag);
}

bool options_from_wire(const Cleave__Wire__Options *wire, struct options *options,
                       struct failure *failure) {
  static const Cleave__Wire__Options none = CLEAVE__WIRE__OPTIONS__INIT;
  if (!wire) wire = &none;
#define TAKE_NAME(field) .field = text_of_name(wire->field),
#define TAKE_BYTES(field) .field = BYTES(wire, field),
#define TAKE_NUMBER(field) .field = NUMBER(wire, field),
#define TAKE_AS_IS(field) .field = wire->field,
  // clang-format off
  *options = (struct options){
      OPTION_NAMES(TAKE_NAME) OPTION_BYTES(TAKE_BYTES) OPTION_NUMBERS(TAKE_NUMBER)
      OPTION_SWITCHES(TAKE_AS_IS) OPTION_CHOICES(TAKE_AS_IS)};
  // clang-format on
  return has_known_fields(&wire->base, failure) &&
         (!wire->has_carry || carry_unpack(wire->carry, &options->carry, failure));
}

bool supply_from_wire(struct connection *connection, const Cleave__Wire__Supply *wire,
                      struct supply *supply, struct failure *failure) {
  *supply = (struct supply){0};
  return !wire || (has_known_fields(&wire->base, failure) &&
                   item_find_buffer(connection, wire->data_buffer, &supply->data, failure) &&
                   item_find_buffer(connection, wire->value_buffer, &supply->values, failure));
}

static bool submission_from_wire(struct connection *connection, const Cleave__Wire__Submit *wire,
                                 struct submission *submission, struct failure *failure) {
  if ((submission->fd >= 0) + wire->has_data + !!wire->feed + (wire->input_buffer != 0) != 1) {
    return fail(failure, FAILURE_USAGE, "a job needs one input: a file, data, a feed or a buffer");
  }
  if (wire->file_offset > 0 && (wire->has_data || wire->feed)) {
    return fail(failure, FAILURE_USAGE, "only a file or a buffer takes an offset");
  }
  if (wire->has_data) submission->kind = INPUT_DATA;
  if (wire->feed) submission->kind = INPUT_FEED;
  if (wire->input_buffer) submission->kind = INPUT_BUFFER;
  submission->data = BYTES(wire, data);
  submission->offset = wire->file_offset;
  submission->size = NUMBER(wire, input_size);
  submission->count_first = wire->count_first;
  submission->progress = wire->progress;
  return has_known_fields(&wire->base, failure) &&
         options_from_wire(wire->options, &submission->options, failure) &&
         item_find_buffer(connection, wire->input_buffer, &submission->buffer, failure) &&
         supply_from_wire(connection, wire->output, &submission->output, failure);
}

static void on_job_events(void *owner, const struct job_events *events) {
  struct item *item = owner;
  struct connection *connection = item->connection;
  reply_events(connection, item->id, events);
  connection_recharge(connection);
  if (!events->outcome) return;
  item_remove(item);
  server_note_failure(connection->server, &events->outcome->failure);
  connection_release(connection);
}

static void on_deadline(uv_timer_t *timer) {
  const struct failure late = {FAILURE_LIMIT, "the job passed its deadline"};
  job_stop(((struct item *)timer->data)->job, ENDED_LATE, &late);
}

static bool item_set_deadline(struct item *item, const Cleave__Wire__Options *options) {
  if (!options || options->deadline_ms == 0) return true;
  item->deadline = malloc(sizeof *item->deadline);
  if (!item->deadline) return false;
  uv_timer_init(&item->connection->server->loop, item->deadline);
  item->deadline->data = item;
  uv_timer_start(item->deadline, on_deadline, options->deadline_ms, 0);
  return true;
}

static bool submit_start(struct connection *connection, const Cleave__Wire__Request *request,
                         int fd) {
  struct item *item = item_add(connection, request->id);
  if (!item) return false;
  struct submission submission = {.kind = INPUT_FILE, .fd = fd};
  struct failure failure;
  if (connection->server->draining) {
    fail(&failure, FAILURE_UNAVAILABLE, SHUTTING_DOWN);
  } else if (has_known_fields(&request->base, &failure) &&
             submission_from_wire(connection, request->submit, &submission, &failure)) {
    submission.options.stores_version_1 =
        !(connection->features & CLEAVE__WIRE__FEATURE__FEATURE_STORED_2);
    if (item_set_deadline(item, request->submit->options) || fail_memory(&failure)) {
      item->job = job_submit(connection->tenant, &submission, on_job_events, item, &failure);
    }
    if (item->job) return true;
  }
  reply_failure(connection, item->id, &failure);
  item_remove(item);
  return false;
}

void submit_handle(struct connection *connection, const Cleave__Wire__Request *request, int fd) {
  if (submit_start(connection, request, fd)) {
    connection_hold(connection);
  } else if (fd >= 0) {
    defer_close(connection->user, fd);
  }
}
