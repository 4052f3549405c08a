#include "daemon/server/errands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/jobs/chore.h"
#include "daemon/server/replies.h"
#include "daemon/server/submit.h"

// Each may hold a machine file, so a connection has only so many under way.
enum { MOST_ERRANDS = 64 };

// Room in a frame for all of a Done but its text.
enum { DONE_OVERHEAD = 64 };

struct errand {
  struct chore chore;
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
};

static struct errand *errand_of(struct chore *chore) {
  return CONTAINER_OF(chore, struct errand, chore);
}

// Returns NULL after telling the client why.
static struct errand *errand_create(struct connection *connection, uint64_t id) {
  if (connection->errands == MOST_ERRANDS) {
    reply_error(connection, id, CLEAVE__WIRE__CODE__CODE_LIMIT,
                "a connection can have 64 buffer and machine requests under way");
    return NULL;
  }
  struct errand *errand = calloc(1, sizeof *errand);
  if (!errand) {
    reply_out_of_memory(connection, id);
    return NULL;
  }
  errand->connection = connection;
  errand->id = id;
  connection->errands++;
  connection_hold(connection);
  return errand;
}

static void errand_destroy(struct errand *errand) {
  buffer_release(errand->buffer);
  buffer_release(errand->to);
  free(errand->texts);
  free(errand->answer);
  errand->connection->errands--;
  connection_release(errand->connection);
  free(errand);
}

static void errand_answer(struct chore *chore) {
  struct errand *errand = errand_of(chore);
  if (errand->failure.kind) {
    reply_failure(errand->connection, errand->id, &errand->failure);
    server_note_failure(errand->connection->server, &errand->failure);
  } else {
    reply_success(errand->connection, errand->id, errand->answer);
  }
  errand_destroy(errand);
}

static void make_perform(struct chore *chore) {
  struct errand *errand = errand_of(chore);
  errand->buffer =
      buffer_create(chore->work.tenant, errand->size, errand->on_gpu, &errand->failure);
}

static void make_finish(struct chore *chore) {
  struct errand *errand = errand_of(chore);
  struct connection *connection = errand->connection;
  struct item *item = item_find(connection, errand->id);
  if (!errand->buffer || connection->state == CONNECTION_CLOSED) {
    item_remove(item);
  } else {
    item->buffer = buffer_hold(errand->buffer);
    if (!errand->on_gpu) reply_memory(connection, item->id, &item->buffer->shared, errand->size);
  }
  errand_answer(chore);
}

void errand_make_buffer(struct connection *connection, uint64_t id,
                        const Cleave__Wire__MakeBuffer *request) {
  struct errand *errand = errand_create(connection, id);
  if (!errand) return;
  if (!item_add(connection, id)) {
    errand_destroy(errand);
    return;
  }
  errand->size = request->size;
  errand->on_gpu = request->on_gpu;
  chore_start(&errand->chore, connection->tenant, make_perform, make_finish);
}

static void copy_perform(struct chore *chore) {
  struct errand *errand = errand_of(chore);
  buffer_copy(errand->to, errand->to_offset, errand->buffer, errand->from_offset, errand->size,
              &errand->failure);
}

void errand_copy_buffer(struct connection *connection, uint64_t id,
                        const Cleave__Wire__CopyBuffer *request) {
  struct buffer *from, *to;
  struct failure failure = {FAILURE_USAGE, "a copy needs a buffer to go to"};
  if (!item_find_buffer(connection, id, &from, &failure) ||
      !item_find_buffer(connection, request->to_buffer, &to, &failure) || !to) {
    reply_failure(connection, id, &failure);
    return;
  }
  struct errand *errand = errand_create(connection, id);
  if (!errand) return;
  errand->buffer = buffer_hold(from);
  errand->to = buffer_hold(to);
  errand->from_offset = request->from_offset;
  errand->to_offset = request->to_offset;
  errand->size = request->size;
  chore_start(&errand->chore, connection->tenant, copy_perform, errand_answer);
}

static void export_perform(struct chore *chore) {
  struct errand *errand = errand_of(chore);
  const struct buffer *buffer = errand->buffer;
  engine_export(gpu_engine(buffer->gpu), buffer->memory, &errand->exported, &errand->failure);
}

static void export_finish(struct chore *chore) {
  struct errand *errand = errand_of(chore);
  if (!errand->failure.kind) reply_gpu_memory(errand->connection, errand->id, &errand->exported);
  errand_answer(chore);
}

void errand_export_buffer(struct connection *connection, uint64_t id) {
  struct buffer *buffer;
  struct failure failure = {FAILURE_USAGE, "the buffer is on the host, not on a GPU"};
  if (!item_find_buffer(connection, id, &buffer, &failure) || !buffer_is_on_gpu(buffer)) {
    reply_failure(connection, id, &failure);
    return;
  }
  struct errand *errand = errand_create(connection, id);
  if (!errand) return;
  errand->buffer = buffer_hold(buffer);
  chore_start(&errand->chore, connection->tenant, export_perform, export_finish);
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

static void view_perform(struct chore *chore) {
  struct errand *errand = errand_of(chore);
  const struct settings *settings = chore->work.tenant->scheduler->settings;
  struct failure *failure = &errand->failure;
  struct order order;
  errand->options.result = RESULT_OUTPUT_BYTES;
  if (errand->view == CLEAVE__WIRE__ASK_MACHINE__VIEW__VIEW_LIST) {
    errand->answer = builtins_list(failure);
  } else if ((unsigned)errand->view > CLEAVE__WIRE__ASK_MACHINE__VIEW__VIEW_DOT) {
    fail(failure, FAILURE_USAGE, "there is no such view of a machine");
  } else if (options_check(&errand->options, settings, &order, failure)) {
    bool draws = errand->view == CLEAVE__WIRE__ASK_MACHINE__VIEW__VIEW_DOT;
    errand->answer = machine_render(&order.recipe, draws ? RENDER_DOT : RENDER_RULES, failure);
  }
  if (errand->answer && strlen(errand->answer) + DONE_OVERHEAD > settings->max_frame) {
    fail(failure, FAILURE_LIMIT, "the answer does not fit in a frame (cleaved --max-frame)");
  }
}

void errand_view_machine(struct connection *connection, uint64_t id,
                         const Cleave__Wire__AskMachine *request) {
  struct errand *errand = errand_create(connection, id);
  if (!errand) return;
  errand->view = request->view;
  if (options_from_wire(request->options, &errand->options, &errand->failure)) {
    errand->texts = options_copy_texts(&errand->options);
    if (!errand->texts) fail_memory(&errand->failure);
  }
  if (errand->failure.kind) {
    errand_answer(&errand->chore);
  } else {
    chore_start(&errand->chore, connection->tenant, view_perform, errand_answer);
  }
}
