#include "client/lib/set_types.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "proto/table_stream.h"

#define STEP(name) CLEAVE__WIRE__SET_STEP__SET_STEP_##name

enum { SAMPLED_FILES = 16 };

// Rejects and details cannot be taken back.
size_t set_types_begin(struct set_types *types, const Cleave__Wire__Options *options,
                       size_t count) {
  bool is_table = options->result == CLEAVE__WIRE__RESULT__RESULT_TABLE;
  if (!is_table && options->result != CLEAVE__WIRE__RESULT__RESULT_SCHEMA) return count;
  bool guesses = is_table && options->whole && !options->rejects && !options->explain;
  types->step = guesses ? STEP(SAMPLE) : STEP(SURVEY);
  return guesses ? MIN(count, SAMPLED_FILES) : count;
}

size_t set_types_next_round(struct set_types *types, size_t count) {
  if (set_types_deliver(types)) return 0;
  types->step = types->step == STEP(SAMPLE) ? STEP(GUESS) : STEP(WRITE);
  types->has_schema = false;
  return count;
}

bool set_types_deliver(const struct set_types *types) {
  return types->step != STEP(SAMPLE) && types->step != STEP(SURVEY);
}

// A job that writes has had no news, and so all schemas of a round are the same.
bool set_types_repeats(struct set_types *types, const struct cleave_batch *batch) {
  if (types->step == STEP(NONE) || batch->stream != CLEAVE_STREAM_RESULT) return false;
  struct table_header header;
  if (!types->has_head_begun && batch->data_size >= sizeof header) {
    memcpy(&header, batch->data, sizeof header);
    types->schema_left = header.size;
    types->drops_schema = types->has_schema;
    types->has_head_begun = types->has_schema = true;
  }
  if (types->schema_left == 0) return false;
  types->schema_left -= MIN(types->schema_left, batch->data_size);
  return types->drops_schema;
}

static int fact_compare(const void *one, const void *other) {
  return strcmp(one, other);
}

// Jobs that ran side by side have much the same news.
static bool types_add_fact(struct set_types *types, const char *fact) {
  if (tfind(fact, &types->facts, fact_compare)) return true;
  size_t size = strlen(fact) + 1;
  if (types->size + size > types->room) {
    size_t room = 2 * types->size + size;
    uint8_t *known = realloc(types->known, room);
    if (!known) return false;
    types->known = known;
    types->room = room;
  }
  memcpy(types->known + types->size, fact, size);
  types->size += size;
  char *copy = strdup(fact);
  if (copy && !tsearch(copy, &types->facts, fact_compare)) free(copy);
  return true;
}

// A NUL follows the news, whatever the daemon has sent.
static bool types_add(struct set_types *types, struct cleave_bytes news,
                      struct cleave_error *error) {
  const char *facts = news.data;
  for (size_t at = 0; at < news.size; at += strlen(facts + at) + 1) {
    if (!types_add_fact(types, facts + at)) return error_no_memory(error);
  }
  return true;
}

void set_types_destroy(struct set_types *types) {
  if (types->facts) tdestroy(types->facts, free);
  free(types->known);
  free(types->warning);
}

bool set_types_learn(struct set_types *types, struct cleave_job *job, struct cleave_error *error) {
  struct cleave_bytes news = job->types_news;
  types->has_head_begun = false;
  if (types->step == STEP(GUESS) && !types->warning) {
    types->warning = job->set_warning;
    job->set_warning = NULL;
  }
  if (!news.data) return true;
  free(types->warning);
  types->warning = NULL;
  if (news.size > 0 && types->size > 0 && *(const uint8_t *)news.data != *types->known) {
    return error_set(error, CLEAVE_ERROR_INPUT,
                     "its format is %s, and one table cannot be made of both CSV and JSON",
                     job->report.format ? job->report.format : "another");
  }
  if (types->step == STEP(WRITE))
    return error_set(error, CLEAVE_ERROR_IO, "the input changed while it was read");
  if (types->step == STEP(GUESS)) types->step = STEP(SURVEY);
  return types_add(types, news, error);
}

void set_types_to_wire(const struct set_types *types, Cleave__Wire__Options *options) {
  options->has_set_step = types->step != STEP(NONE);
  options->set_step = types->step;
  options->has_known_types = types->size > 0;
  options->known_types = (ProtobufCBinaryData){types->size, types->known};
}
