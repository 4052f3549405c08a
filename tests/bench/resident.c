// Rows whose input is already where the engine runs: the whole job through engine.h, by the host's
// clock. The CPU engine runs them on one core.
//
// Each run writes to zeroed memory of its own. So the runs follow each other without a pause, and
// all are checked afterwards.
#include <stdlib.h>
#include <string.h>

#include "tests/bench/bench.h"

enum { CPU_CHUNK = 256 << 10, STAGING_SIZE = 256 << 20 };

struct resident {
  struct engine *engine;
  struct lane *lane;
  bool on_gpu;
  size_t size, chunk_size;
  uint8_t *data;                  // the input, where the engine reads it
  const struct content *content;  // of `data`
  uint8_t *staging;               // pinned, for checking what is on the GPU
};

enum way { WAY_COUNT, WAY_ONE_GO, WAY_COUNT_FIRST };

struct run {
  struct output output;
  struct tally total;
};

void resident_close(struct resident *resident) {
  if (!resident) return;
  if (resident->staging) engine_unpin(resident->engine, resident->staging);
  pages_free(resident->staging, STAGING_SIZE);
  if (resident->on_gpu) engine_free(resident->engine, resident->data);
  lane_close(resident->lane);
  engine_close(resident->engine);
  free(resident);
}

static bool resident_reserve_gpu(struct resident *resident, struct failure *failure) {
  resident->data = engine_allocate(resident->engine, resident->size, failure);
  if (!resident->data) return false;
  resident->staging = pages_allocate(STAGING_SIZE);
  return engine_pin(resident->engine, resident->staging, STAGING_SIZE, failure);
}

static struct resident *resident_open(const struct settings *settings, struct failure *failure) {
  struct resident *resident = must_have(calloc(1, sizeof *resident));
  resident->on_gpu = settings->on_gpu;
  resident->size = settings->size;
  size_t host_chunk = settings->chunk_size ? settings->chunk_size : CPU_CHUNK;
  resident->chunk_size = settings->on_gpu ? settings->size : host_chunk;
  resident->engine =
      settings->on_gpu ? engine_open_cuda(0, failure) : engine_open_cpu(settings->variant, failure);
  if (resident->engine) resident->lane = lane_open(resident->engine, host_chunk, failure);
  if (resident->lane && (!resident->on_gpu || resident_reserve_gpu(resident, failure))) {
    return resident;
  }
  resident_close(resident);
  return NULL;
}

static bool resident_take(struct resident *resident, const struct input *input,
                          struct failure *failure) {
  if (!resident->on_gpu) {
    resident->data = input->data;
  } else if (resident->content != input->content &&
             !lane_copy(resident->lane, resident->data, input->data, input->size, failure)) {
    return false;
  }
  resident->content = input->content;
  return true;
}

static struct text text_of(const char *string) {
  return (struct text){(const uint8_t *)string, string ? strlen(string) : 0};
}

static struct program *job_compile(const struct job *job, struct failure *failure) {
  char *machine = job->machine_text ? job->machine_text() : NULL;
  struct recipe recipe = {
      .format = job->format,
      .builtin = job->builtin,
      .machine = text_of(machine),
      .shape = job->shape,
      .strip = job->strip,
      .delimiter = text_of(job->content->delimiter),
      .starts_with = text_of(job->starts_with),
      .dialect = DIALECT_DEFAULT,
  };
  struct program *program = program_compile(&recipe, failure);
  free(machine);
  return program;
}

static void *room_allocate(struct resident *resident, size_t size, struct failure *failure) {
  return resident->on_gpu ? engine_allocate(resident->engine, size, failure) : pages_allocate(size);
}

static bool output_open(struct resident *resident, struct answer right, struct output *output,
                        struct failure *failure) {
  output->on_device = resident->on_gpu;
  output->mark_width = sizeof(uint64_t);
  output->byte_room = right.bytes.size + OUTPUT_MIN_ROOM;
  output->mark_room = right.marks.size / sizeof(uint64_t) + OUTPUT_MIN_ROOM;
  output->bytes = room_allocate(resident, output->byte_room, failure);
  output->marks = room_allocate(resident, output->mark_room * sizeof(uint64_t), failure);
  return output->bytes && output->marks;
}

static void output_close(struct resident *resident, struct output *output) {
  if (resident->on_gpu) {
    engine_free(resident->engine, output->bytes);
    engine_free(resident->engine, output->marks);
  } else {
    pages_free(output->bytes, output->byte_room);
    pages_free(output->marks, output->mark_room * sizeof(uint64_t));
  }
}

static struct output output_behind(struct output output, const struct tally *written) {
  output.bytes += written->bytes;
  output.byte_room -= written->bytes;
  output.byte_base = written->bytes;
  output.marks = (uint64_t *)output.marks + written->marks;
  output.mark_room -= written->marks;
  return output;
}

// Takes the loaded chunk from where the run stands to `end`.
static bool chunk_run(struct lane *lane, const struct prepared *prepared, enum way way,
                      const struct run *run, uint64_t end, struct tally *tally,
                      struct failure *failure) {
  struct carry carry = run->total.carry;
  if (way == WAY_COUNT) return lane_count(lane, prepared, carry, end, NULL, tally, failure);
  struct output output = output_behind(run->output, &run->total);
  struct plan *plan = NULL;
  if (way == WAY_COUNT_FIRST) {
    if (!lane_count(lane, prepared, carry, end, &plan, tally, failure)) return false;
    output.byte_room = size_min(output.byte_room, tally->bytes);
    output.mark_room = size_min(output.mark_room, tally->marks);
  }
  bool ok = lane_emit(lane, prepared, carry, end, plan, &output, tally, failure);
  plan_free(plan);
  return ok;
}

static bool run_once(struct resident *resident, const struct prepared *prepared, enum way way,
                     struct run *run, struct failure *failure) {
  for (size_t begin = 0, end; begin < resident->size; begin = end) {
    end = size_min(begin + resident->chunk_size, resident->size);
    struct chunk chunk = {.data = resident->data + begin,
                          .size = end - begin,
                          .position = begin,
                          .before = size_min(begin, MARGIN),
                          .after = size_min(resident->size - end, MARGIN),
                          .ends = resident->size - end <= MARGIN,
                          .on_device = resident->on_gpu};
    struct tally tally;
    if (!lane_load(resident->lane, &chunk, failure)) return false;
    bool ok = chunk_run(resident->lane, prepared, way, run, end, &tally, failure);
    lane_unload(resident->lane);
    if (!ok) return false;
    if (tally.failed || tally.carry.position != end) {
      return fail(failure, FAILURE_INPUT, "wrong result: %s at byte %zu",
                  tally.failed ? "the program failed" : "the output stopped",
                  (size_t)tally.carry.position);
    }
    run->total.carry = tally.carry;
    run->total.bytes += tally.bytes;
    run->total.marks += tally.marks;
  }
  return true;
}

static bool stream_digest(struct resident *resident, const uint8_t *stream, size_t size,
                          struct digest *digest, struct failure *failure) {
  for (size_t at = 0; at < size; at += STAGING_SIZE) {
    size_t length = size_min(STAGING_SIZE, size - at);
    const uint8_t *piece = stream + at;
    if (resident->on_gpu) {
      if (!lane_copy(resident->lane, resident->staging, piece, length, failure)) return false;
      piece = resident->staging;
    }
    *digest = digest_join(*digest, digest_on_all_cores(piece, length));
  }
  return true;
}

static bool run_check(struct resident *resident, enum way way, const struct run *run,
                      struct answer right, struct failure *failure) {
  if (!answer_check_sizes(right, run->total.bytes, run->total.marks, failure)) return false;
  if (way == WAY_COUNT) return true;
  struct answer given = {0};
  return stream_digest(resident, run->output.bytes, right.bytes.size, &given.bytes, failure) &&
         stream_digest(resident, run->output.marks, right.marks.size, &given.marks, failure) &&
         answer_check(right, given, failure);
}

static bool runs_measure(struct resident *resident, const struct prepared *prepared, enum way way,
                         int repeats, struct answer right, double *rate, struct failure *failure) {
  struct run runs[MAX_REPEATS + 1] = {0};
  double seconds[MAX_REPEATS + 1];
  bool ok = true;
  for (int i = 0; ok && way != WAY_COUNT && i <= repeats; i++) {
    ok = output_open(resident, right, &runs[i].output, failure);
  }
  for (int i = 0; ok && i <= repeats; i++) {
    double start = seconds_now();
    ok = run_once(resident, prepared, way, &runs[i], failure);
    seconds[i] = seconds_now() - start;
  }
  if (ok) *rate = median_rate(resident->size, seconds, repeats);
  for (int i = 0; ok && i <= repeats; i++) ok = run_check(resident, way, &runs[i], right, failure);
  for (int i = 0; i <= repeats; i++) output_close(resident, &runs[i].output);
  return ok;
}

static bool resident_row(struct bench *bench, const struct job *job, enum way way,
                         struct result *result, struct failure *failure) {
  if (!engine_has_width(sizeof(uint64_t))) return result_skip(result, "no 64-bit offsets");
  if (!bench->resident) bench->resident = resident_open(&bench->settings, failure);
  struct resident *resident = bench->resident;
  if (!resident) return false;
  const struct input *input = bench_memory(bench, job->content);
  if (!resident_take(resident, input, failure)) return false;

  struct answer right = reference_answer(job->reference, input);
  if (job->shape == SHAPE_BYTES) right.marks = (struct digest){0};
  if (way != WAY_COUNT) {
    result->traffic += (double)(right.bytes.size + right.marks.size) / (double)input->size;
  }

  struct program *program = job_compile(job, failure);
  struct prepared *prepared = program ? engine_prepare(resident->engine, program, failure) : NULL;
  bool ok = prepared && runs_measure(resident, prepared, way, bench->settings.repeats, right,
                                     &result->value, failure);
  prepared_free(prepared);
  if (program) program_free(program);
  return ok;
}

bool resident_count(struct bench *bench, const struct row *row, struct result *result,
                    struct failure *failure) {
  return resident_row(bench, row->job, WAY_COUNT, result, failure);
}

bool resident_emit(struct bench *bench, const struct row *row, struct result *result,
                   struct failure *failure) {
  return resident_row(bench, row->job, WAY_ONE_GO, result, failure);
}

bool resident_count_first(struct bench *bench, const struct row *row, struct result *result,
                          struct failure *failure) {
  return resident_row(bench, row->job, WAY_COUNT_FIRST, result, failure);
}
