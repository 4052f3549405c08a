#include "daemon/server/async_requests.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/server/replies.h"
#include "daemon/server/submit.h"
#include "daemon/workers/routine.h"

// Each may hold a machine file, so a connection has only so many under way.
enum { MOST_ASYNC_REQUESTS = 64 };

// Room in a frame for all of a Done but its text.
enum { DONE_OVERHEAD = 64 };

struct async_request {
  struct routine routine;
  struct connection *connection;
  uint64_t id;
  struct failure failure;

  struct buffer *buffer, *to;  // the one made, or the two of a copy
  uint64_t size, from_offset, to_offset;
  bool on_gpu;
  struct exported exported;

  Cleave__Wire__AskMachine__View view;
  struct options options;
  void *texts;
  char *answer;
  struct charge charge;
};

static struct async_request *async_of(struct routine *routine) {
  return CONTAINER_OF(routine, struct async_request, routine);
}

static struct async_request *async_of_completion(struct completion *completion) {
  return CONTAINER_OF(completion, struct async_request, routine.completion);
}

// Has a worker call `perform`, and then the loop thread `finish`.
static void async_start(struct async_request *async, enum progress (*perform)(struct routine *),
                        void (*finish)(struct completion *, unsigned events)) {
  routine_init(&async->routine, &async->connection->tenant->group, perform, finish);
  routine_wake(&async->routine);
}

// Returns NULL after telling the client why.
static struct async_request *async_create(struct connection *connection, uint64_t id) {
  if (connection->async_requests == MOST_ASYNC_REQUESTS) {
    reply_error(connection, id, CLEAVE__WIRE__CODE__CODE_LIMIT,
                "a connection can have 64 buffer and machine requests under way");
    return NULL;
  }
  struct async_request *async = calloc(1, sizeof *async);
  if (!async) {
    reply_out_of_memory(connection, id);
    return NULL;
  }
  async->connection = connection;
  async->id = id;
  async->charge.account = connection->tenant->account;
  connection->async_requests++;
  connection_hold(connection);
  return async;
}

static void async_destroy(struct async_request *async) {
  buffer_release(async->buffer);
  buffer_release(async->to);
  free(async->texts);
  free(async->answer);
  charge_refund(&async->charge);
  async->connection->async_requests--;
  connection_release(async->connection);
  free(async);
}

static void async_answer(struct completion *completion, unsigned events) {
  (void)events;
  struct async_request *async = async_of_completion(completion);
  if (async->failure.kind) {
    reply_failure(async->connection, async->id, &async->failure);
    server_note_failure(async->connection->server, &async->failure);
  } else {
    reply_success(async->connection, async->id, async->answer);
  }
  connection_recharge(async->connection);
  async_destroy(async);
}

static enum progress make_perform(struct routine *routine) {
  struct async_request *async = async_of(routine);
  async->buffer = buffer_create(&async->connection->tenant->buffers, async->size, async->on_gpu,
                                &async->failure);
  return PROGRESS_DONE;
}

static void make_finish(struct completion *completion, unsigned events) {
  struct async_request *async = async_of_completion(completion);
  struct connection *connection = async->connection;
  struct item *item = item_find(connection, async->id);
  if (!async->buffer || connection->state == CONNECTION_CLOSED) {
    item_remove(item);
  } else {
    item->buffer = buffer_hold(async->buffer);
    if (!async->on_gpu) reply_memory(connection, item->id, &item->buffer->client_fd, async->size);
  }
  async_answer(completion, events);
}

void request_make_buffer(struct connection *connection, uint64_t id,
                         const Cleave__Wire__MakeBuffer *request) {
  struct async_request *async = async_create(connection, id);
  if (!async) return;
  if (!item_add(connection, id)) {
    async_destroy(async);
    return;
  }
  async->size = request->size;
  async->on_gpu = request->on_gpu;
  async_start(async, make_perform, make_finish);
}

static enum progress copy_perform(struct routine *routine) {
  struct async_request *async = async_of(routine);
  buffer_copy(async->to, async->to_offset, async->buffer, async->from_offset, async->size,
              &async->failure);
  return PROGRESS_DONE;
}

void request_copy_buffer(struct connection *connection, uint64_t id,
                         const Cleave__Wire__CopyBuffer *request) {
  struct buffer *from, *to;
  struct failure failure = {FAILURE_USAGE, "a copy needs a buffer to go to"};
  if (!item_find_buffer(connection, id, &from, &failure) ||
      !item_find_buffer(connection, request->to_buffer, &to, &failure) || !to) {
    reply_failure(connection, id, &failure);
    return;
  }
  struct async_request *async = async_create(connection, id);
  if (!async) return;
  async->buffer = buffer_hold(from);
  async->to = buffer_hold(to);
  async->from_offset = request->from_offset;
  async->to_offset = request->to_offset;
  async->size = request->size;
  async_start(async, copy_perform, async_answer);
}

static enum progress export_perform(struct routine *routine) {
  struct async_request *async = async_of(routine);
  const struct buffer *buffer = async->buffer;
  engine_export(gpu_engine(buffer->gpu), buffer->memory, &async->exported, &async->failure);
  return PROGRESS_DONE;
}

static void export_finish(struct completion *completion, unsigned events) {
  struct async_request *async = async_of_completion(completion);
  if (!async->failure.kind) reply_gpu_memory(async->connection, async->id, &async->exported, 0, 0);
  async_answer(completion, events);
}

void request_export_buffer(struct connection *connection, uint64_t id) {
  struct buffer *buffer;
  struct failure failure = {FAILURE_USAGE, "the buffer is on the host, not on a GPU"};
  if (!item_find_buffer(connection, id, &buffer, &failure) || !buffer_is_on_gpu(buffer)) {
    reply_failure(connection, id, &failure);
    return;
  }
  struct async_request *async = async_create(connection, id);
  if (!async) return;
  async->buffer = buffer_hold(buffer);
  async_start(async, export_perform, export_finish);
}

static char *builtins_list(struct failure *failure) {
  char *text = NULL;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  const struct entry *entry;
  for (size_t i = 0; out && (entry = builtin_at(i)); i++) {
    fprintf(out, "%-15s %s\n", entry->name, entry->purpose);
  }
  if (!out || fclose(out) != 0) fail_memory(failure);
  return text;
}

static bool view_charge(struct async_request *async, uint64_t size) {
  return charge_try_now(&async->charge, size) ||
         fail(&async->failure, FAILURE_LIMIT,
              "there is no memory left to show a machine (cleaved --memory)");
}

// A rule's line is padded to the longest name, and the text is copied as it grows.
static uint64_t view_text_size(const struct recipe *recipe) {
  return smaller(64 * recipe->machine.size, 48 * MIB);
}

static char *view_render(struct async_request *async, const struct recipe *recipe,
                         enum rendering rendering) {
  return view_charge(async, recipe_compile_size(recipe) + view_text_size(recipe))
             ? machine_render(recipe, rendering, &async->failure)
             : NULL;
}

static enum progress view_perform(struct routine *routine) {
  struct async_request *async = async_of(routine);
  const struct settings *settings = async->connection->server->settings;
  struct failure *failure = &async->failure;
  struct spec spec;
  async->options.result = RESULT_OUTPUT_BYTES;
  if (async->view == CLEAVE__WIRE__ASK_MACHINE__VIEW__VIEW_LIST) {
    async->answer = builtins_list(failure);
  } else if ((unsigned)async->view > CLEAVE__WIRE__ASK_MACHINE__VIEW__VIEW_DOT) {
    fail(failure, FAILURE_USAGE, "there is no such view of a machine");
  } else if (spec_from_options(&async->options, settings, &spec, failure)) {
    bool draws = async->view == CLEAVE__WIRE__ASK_MACHINE__VIEW__VIEW_DOT;
    async->answer = view_render(async, &spec.recipe, draws ? RENDER_DOT : RENDER_RULES);
  }
  if (async->answer && strlen(async->answer) + DONE_OVERHEAD > settings->max_frame) {
    fail(failure, FAILURE_LIMIT, "the answer does not fit in a frame (cleaved --max-frame)");
  }
  return PROGRESS_DONE;
}

void request_view_machine(struct connection *connection, uint64_t id,
                          const Cleave__Wire__AskMachine *request) {
  struct async_request *async = async_create(connection, id);
  if (!async) return;
  async->view = request->view;
  if (options_from_wire(request->options, &async->options, &async->failure) &&
      view_charge(async, options_text_size(&async->options))) {
    async->texts = options_copy_texts(&async->options);
    if (!async->texts) fail_memory(&async->failure);
  }
  if (async->failure.kind) {
    async_answer(&async->routine.completion, EVENT_OVER);
  } else {
    async_start(async, view_perform, async_answer);
  }
}
