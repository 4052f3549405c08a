// engine.h over backend.h: passes each call to its engine, and does what the engines share.
#include "kernels/engine.h"

#include <inttypes.h>
#include <string.h>

#include "kernels/backend.h"
#include "kernels/columns/schema.h"
#include "kernels/engine_tail.h"
#include "kernels/narrow.h"
#include "kernels/scalar.h"

void engine_close(struct engine *engine) {
  if (engine) engine->backend->close(engine);
}

const char *engine_name(const struct engine *engine) {
  return engine->backend->name;
}

const char *engine_hardware(const struct engine *engine) {
  return engine->hardware;
}

uint64_t engine_memory(const struct engine *engine) {
  return engine->memory;
}

void engine_trim(struct engine *engine) {
  if (engine->backend->trim) engine->backend->trim(engine);
}

struct prepared *engine_prepare(struct engine *engine, const struct program *program,
                                struct failure *failure) {
  struct prepared *prepared = engine->backend->prepare(engine, program, failure);
  if (prepared) *prepared = (struct prepared){.engine = engine, .program = program};
  return prepared;
}

void prepared_free(struct prepared *prepared) {
  if (prepared) prepared->engine->backend->prepared_free(prepared);
}

bool engine_pin(struct engine *engine, void *memory, size_t size, struct failure *failure) {
  return !engine->backend->pin || engine->backend->pin(engine, memory, size, failure);
}

void engine_unpin(struct engine *engine, void *memory) {
  if (engine->backend->unpin) engine->backend->unpin(engine, memory);
}

static bool need_device(const struct engine *engine, struct failure *failure) {
  if (engine->backend->allocate) return true;
  return fail(failure, FAILURE_UNAVAILABLE, "the %s engine cannot use GPU memory",
              engine_name(engine));
}

void *engine_allocate(struct engine *engine, size_t size, struct failure *failure) {
  return need_device(engine, failure) ? engine->backend->allocate(engine, size, failure) : NULL;
}

void engine_free(struct engine *engine, void *memory) {
  if (memory) engine->backend->free(engine, memory);
}

bool engine_export(struct engine *engine, void *memory, struct exported *exported,
                   struct failure *failure) {
  return need_device(engine, failure) && engine->backend->share(engine, memory, exported, failure);
}

struct lane *lane_open(struct engine *engine, size_t chunk_size, struct failure *failure) {
  struct lane *lane = engine->backend->lane_open(engine, chunk_size, failure);
  if (lane) *lane = (struct lane){.engine = engine};
  return lane;
}

void lane_close(struct lane *lane) {
  if (lane) lane->engine->backend->lane_close(lane);
}

bool lane_copy(struct lane *lane, void *to, const void *from, size_t size,
               struct failure *failure) {
  const struct backend *backend = lane->engine->backend;
  if (size == 0) return true;
  if (backend->copy) return backend->copy(lane, to, from, size, failure);
  memcpy(to, from, size);
  return true;
}

bool lane_load(struct lane *lane, const struct chunk *chunk, struct failure *failure) {
  if (chunk->on_device && !need_device(lane->engine, failure)) return false;
  lane->chunk = *chunk;
  return !lane->engine->backend->load || lane->engine->backend->load(lane, failure);
}

void lane_unload(struct lane *lane) {
  if (lane->engine->backend->unload) lane->engine->backend->unload(lane);
  lane->chunk = (struct chunk){0};
}

static uint8_t symbol_at(const struct program *program, const struct chunk *chunk,
                         uint64_t position) {
  uint32_t context = program->plane_count > 0 ? scalar_byte_context(program, chunk, position) : 0;
  return (uint8_t)(context * program->class_count +
                   program->class_of[chunk->data[position - chunk->position]]);
}

// Walks back from the span's end, keeping the state that each state would end in. Once those are
// all one, nothing earlier matters. Gives up when that has cost a small share of a whole pass.
static bool summarize_from_end(const struct program *program, const struct chunk *chunk,
                               struct summary *summary) {
  const uint32_t states = program->state_count;
  const size_t stride = program_symbol_count(program);
  uint8_t rows[2][PROGRAM_MAX_STATES];
  uint8_t *ends = rows[0];
  for (uint32_t state = 0; state < states; state++) ends[state] = (uint8_t)state;

  int64_t budget = (int64_t)(1024 + (summary->end - summary->begin) / 128);
  struct byte_set idle = {0};  // the symbols that are known to leave `ends` as it is
  bool differ = states > 1;
  for (uint64_t at = summary->end; differ && at > summary->begin; at--) {
    if (--budget < 0) return false;
    const uint8_t symbol = symbol_at(program, chunk, at - 1);
    if (byte_set_has(&idle, symbol)) continue;
    const struct rule *rule = program_rule(program, 0, symbol);
    budget -= states;
    uint8_t *earlier = ends == rows[0] ? rows[1] : rows[0];
    bool changed = false;
    differ = false;
    for (uint32_t state = 0; state < states; state++) {
      earlier[state] = ends[rule[state * stride].next];
      differ |= earlier[state] != earlier[0];
      changed |= earlier[state] != ends[state];
    }
    idle.words[symbol / 32] |= 1U << symbol % 32;
    if (changed) idle = (struct byte_set){0};
    ends = earlier;
  }
  for (uint32_t state = 0; state < states; state++) {
    summary->from[state] = (struct effect){.next = ends[state]};
  }
  return true;
}

bool lane_summarize(struct lane *lane, const struct prepared *prepared, uint64_t begin,
                    uint64_t end, struct summary *summary, struct failure *failure) {
  const struct program *program = prepared->program;
  summary->begin = begin;
  summary->end = end;
  struct tail tail;
  if (!tail_fetch(&tail, lane, program, begin, end, failure)) return false;
  summary->blank_lines = tail_line_count(&tail, program, end);
  bool try_end = begin == end || (!program->counts && !lane->chunk.on_device);
  if (try_end && summarize_from_end(program, &lane->chunk, summary)) return true;
  return lane->engine->backend->summarize(lane, prepared, begin, end, summary, failure);
}

bool lane_count(struct lane *lane, const struct prepared *prepared, struct carry carry,
                uint64_t end, struct plan **plan, struct tally *tally, struct failure *failure) {
  *tally = (struct tally){.carry = carry, .last_start = NO_POSITION};
  if (plan) *plan = NULL;
  struct tail tail;
  return tail_fetch(&tail, lane, prepared->program, carry.position, end, failure) &&
         (carry.position == tail.begin ||
          lane->engine->backend->count(lane, prepared, carry, tail.begin, plan, tally, failure)) &&
         tail_run(&tail, lane, prepared->program, end, NULL, tally, failure);
}

bool lane_emit(struct lane *lane, const struct prepared *prepared, struct carry carry, uint64_t end,
               const struct plan *plan, const struct output *output, struct tally *tally,
               struct failure *failure) {
  *tally = (struct tally){.carry = carry, .last_start = NO_POSITION};
  if (output->on_device && !need_device(lane->engine, failure)) return false;
  bool has_marks = prepared->program->most_marks > 0;
  if (has_marks && !engine_has_width(output->mark_width)) {
    return fail(failure, FAILURE_UNAVAILABLE, "this build has no kernels for %u-bit offsets",
                output->mark_width * 8);
  }
  if (carry.position == end) return true;

  uint64_t stop = end;
  if (has_marks && output->mark_width == 4 &&
      !narrow_span(lane, prepared, carry, output, &stop, failure)) {
    return false;
  }
  if (stop == carry.position) {
    return fail(failure, FAILURE_INPUT,
                "the offset for byte %" PRIu64 " does not fit in 32 bits; use --offset-width 64",
                stop);
  }
  if (stop < end) plan = NULL;
  struct tail tail;
  return tail_fetch(&tail, lane, prepared->program, carry.position, stop, failure) &&
         (carry.position == tail.begin ||
          lane->engine->backend->emit(lane, prepared, carry, tail.begin, plan, output, tally,
                                      failure)) &&
         tail_run(&tail, lane, prepared->program, stop, output, tally, failure);
}

void plan_free(struct plan *plan) {
  if (plan) plan->engine->backend->plan_free(plan);
}

struct prepared_schema *engine_prepare_schema(struct engine *engine, const struct schema *schema,
                                              struct failure *failure) {
  struct prepared_schema *prepared = engine->backend->tables->prepare(engine, schema, failure);
  if (prepared) *prepared = (struct prepared_schema){engine, schema};
  return prepared;
}

void prepared_schema_free(struct prepared_schema *prepared) {
  if (prepared) prepared->engine->backend->tables->free(prepared);
}

size_t prepared_schema_scratch(const struct prepared_schema *prepared, const struct rows *rows) {
  return prepared->engine->backend->tables->scratch(prepared->schema, rows);
}

bool lane_convert(struct lane *lane, const struct prepared_schema *prepared,
                  struct conversion *conversion, struct failure *failure) {
  return lane->engine->backend->tables->convert(lane, prepared, conversion, failure);
}

bool lane_pack(struct lane *lane, const struct prepared_schema *prepared,
               const struct conversion *conversion, const struct body *body,
               struct failure *failure) {
  return (!body->on_device || need_device(lane->engine, failure)) &&
         lane->engine->backend->tables->pack(lane, prepared, conversion, body, failure);
}
