#include "daemon/server/requests.h"

#include <stdlib.h>

#include "daemon/server/async_requests.h"
#include "daemon/server/replies.h"
#include "daemon/server/status.h"
#include "daemon/server/submit.h"
#include "daemon/workers/routine.h"

static void refuse(struct connection *connection, const char *why) {
  connection_refuse(connection, CLEAVE__WIRE__CODE__CODE_PROTOCOL, "%s", why);
}

static void hello_handle(struct connection *connection, const Cleave__Wire__Hello *hello) {
  if (hello->version == 0) {
    refuse(connection, "the hello offers no version of the protocol");
    return;
  }
  connection->state = CONNECTION_SERVING;
  connection->features = hello->features & CLEAVE__WIRE__FEATURE__FEATURE_STORED_2;
  reply_hello(connection, smaller(hello->version, WIRE_VERSION));
}

static void supply_handle(struct connection *connection, struct job *job,
                          const Cleave__Wire__Supply *wire) {
  struct supply supply;
  struct failure failure;
  if (!supply_from_wire(connection, wire, &supply, &failure)) {
    job_stop(job, ENDED_FAILED, &failure);
  } else if (!job_supply(job, supply)) {
    refuse(connection, "buffers were supplied to a job that had not asked for them");
  }
}

// A job may end while a request for it is on its way, so one for no job is ignored.
static void job_request_handle(struct connection *connection,
                               const Cleave__Wire__Request *request) {
  const struct failure cancelled = {FAILURE_IO, "the job was cancelled"};
  struct item *item = item_find(connection, request->id);
  if (!item || !item->job) return;
  if (request->kind_case == CLEAVE__WIRE__REQUEST__KIND_CANCEL) {
    job_stop(item->job, ENDED_CANCELLED, &cancelled);
  } else if (request->kind_case == CLEAVE__WIRE__REQUEST__KIND_SUPPLY) {
    supply_handle(connection, item->job, request->supply);
  } else if (!job_fed(item->job, request->fed->written, request->fed->ended)) {
    refuse(connection, "a feed went backwards, past its credit or on after its end");
  }
}

static void status_handle(struct connection *connection, uint64_t id,
                          const Cleave__Wire__AskStatus *ask) {
  if ((unsigned)ask->style >= STATUS_STYLES) {
    reply_error(connection, id, CLEAVE__WIRE__CODE__CODE_USAGE, "there is no such style of status");
    return;
  }
  char *text = status_render(connection->server, (enum status_style)ask->style);
  if (text) {
    reply_success(connection, id, text);
  } else {
    reply_out_of_memory(connection, id);
  }
  free(text);
}

static void request_dispatch(struct connection *connection, const Cleave__Wire__Request *request,
                             struct frame *frame) {
  switch (request->kind_case) {
    case CLEAVE__WIRE__REQUEST__KIND_HELLO:
      hello_handle(connection, request->hello);
      break;
    case CLEAVE__WIRE__REQUEST__KIND_SUBMIT:
      submit_handle(connection, request, frame->fd_count ? frame->fds[--frame->fd_count] : -1);
      break;
    case CLEAVE__WIRE__REQUEST__KIND_FED:
    case CLEAVE__WIRE__REQUEST__KIND_CANCEL:
    case CLEAVE__WIRE__REQUEST__KIND_SUPPLY:
      job_request_handle(connection, request);
      break;
    case CLEAVE__WIRE__REQUEST__KIND_RELEASE:
      if (!ring_release(&connection->tenant->ring, request->release->slots,
                        request->release->n_slots)) {
        refuse(connection, "a slot was released that the client does not hold");
      }
      break;
    case CLEAVE__WIRE__REQUEST__KIND_MAKE_BUFFER:
      request_make_buffer(connection, request->id, request->make_buffer);
      break;
    case CLEAVE__WIRE__REQUEST__KIND_FREE_BUFFER: {
      struct item *item = item_find(connection, request->id);
      if (item && item->buffer) item_remove(item);
      break;
    }
    case CLEAVE__WIRE__REQUEST__KIND_COPY_BUFFER:
      request_copy_buffer(connection, request->id, request->copy_buffer);
      break;
    case CLEAVE__WIRE__REQUEST__KIND_EXPORT_BUFFER:
      request_export_buffer(connection, request->id);
      break;
    case CLEAVE__WIRE__REQUEST__KIND_STATUS:
      status_handle(connection, request->id, request->status);
      break;
    case CLEAVE__WIRE__REQUEST__KIND_MACHINE:
      request_view_machine(connection, request->id, request->machine);
      break;
    default:
      reply_error(connection, request->id, CLEAVE__WIRE__CODE__CODE_PROTOCOL,
                  "this kind of request is unknown: is cleaved too old?");
  }
}

// What is wrong with the request as a part of the conversation, or NULL.
static const char *request_flaw(const struct connection *connection,
                                const Cleave__Wire__Request *request, size_t fd_count) {
  if (!request) return "a frame holds no valid request";
  Cleave__Wire__Request__KindCase kind = request->kind_case;
  bool is_hello = kind == CLEAVE__WIRE__REQUEST__KIND_HELLO;
  if (is_hello != (connection->state == CONNECTION_GREETING)) {
    return "a hello must come first, and once";
  }
  if (fd_count > (kind == CLEAVE__WIRE__REQUEST__KIND_SUBMIT ? 1 : 0)) {
    return "a request came with descriptors that it has no use for";
  }
  if (request->id == 0 && !is_hello && kind != CLEAVE__WIRE__REQUEST__KIND_RELEASE) {
    return "a request needs an id above 0";
  }
  return NULL;
}

void request_handle(struct connection *connection, struct frame *frame) {
  struct server *server = connection->server;
  const Cleave__Wire__Request *request =
      arena_unpack(&server->arena, &cleave__wire__request__descriptor, frame->message, frame->size);
  const char *flaw = request_flaw(connection, request, frame->fd_count);
  if (flaw) {
    refuse(connection, flaw);
  } else {
    request_dispatch(connection, request, frame);
  }
  for (size_t i = 0; i < frame->fd_count; i++) defer_close(connection->user, frame->fds[i]);
  arena_reset(&server->arena);
}
