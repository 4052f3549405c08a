// The CPU engine's side of backend.h.
#include "kernels/backend.h"

#include <stdio.h>
#include <stdlib.h>

#include "kernels/scalar.h"

static void *allocate(size_t size, struct failure *failure) {
  void *memory = calloc(1, size);
  if (!memory) fail(failure, FAILURE_LIMIT, "out of memory");
  return memory;
}

static void cpu_close(struct engine *engine) {
  free(engine);
}

static struct prepared *cpu_prepare(struct engine *engine, const struct program *program,
                                    struct failure *failure) {
  (void)engine, (void)program;
  return allocate(sizeof(struct prepared), failure);
}

static void cpu_prepared_free(struct prepared *prepared) {
  free(prepared);
}

static struct lane *cpu_lane_open(struct engine *engine, size_t size, struct failure *failure) {
  (void)engine, (void)size;
  return allocate(sizeof(struct lane), failure);
}

static void cpu_lane_close(struct lane *lane) {
  free(lane);
}

static bool cpu_summarize(struct lane *lane, const struct prepared *prepared, uint64_t begin,
                          uint64_t end, struct summary *summary, struct failure *failure) {
  (void)failure;
  scalar_summarize(prepared->program, &lane->chunk, begin, end, summary);
  return true;
}

static bool cpu_emit(struct lane *lane, const struct prepared *prepared, struct carry carry,
                     uint64_t end, const struct plan *plan, const struct output *output,
                     struct tally *tally, struct failure *failure) {
  (void)plan, (void)failure;
  *tally = scalar_run(prepared->program, &lane->chunk, carry, end, output);
  return true;
}

static bool cpu_count(struct lane *lane, const struct prepared *prepared, struct carry carry,
                      uint64_t end, struct plan **plan, struct tally *tally,
                      struct failure *failure) {
  (void)plan;
  return cpu_emit(lane, prepared, carry, end, NULL, NULL, tally, failure);
}

static const struct backend cpu_backend = {
    .name = "cpu",
    .close = cpu_close,
    .prepare = cpu_prepare,
    .prepared_free = cpu_prepared_free,
    .lane_open = cpu_lane_open,
    .lane_close = cpu_lane_close,
    .summarize = cpu_summarize,
    .count = cpu_count,
    .emit = cpu_emit,
};

struct engine *engine_open_cpu(enum cpu_variant variant, struct failure *failure) {
  if (variant > CPU_PORTABLE) {
    fail(failure, FAILURE_UNAVAILABLE, "this build has only the portable CPU engine");
    return NULL;
  }
  struct engine *engine = allocate(sizeof *engine, failure);
  if (engine) *engine = (struct engine){.backend = &cpu_backend, .hardware = "portable"};
  return engine;
}
