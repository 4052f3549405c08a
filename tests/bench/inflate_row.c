// Rows in which the GPU inflates a file that it holds, with the CRCs, by the host's clock.
#include <stdlib.h>

#include "kernels/inflate/inflate.h"
#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"

// Its scratch memory then stays within what the engine's pool keeps.
enum { CALL_INPUT = 160 << 20 };

struct trial {
  struct engine *engine;
  struct lane *lane;
  uint8_t *packed, *content;  // on the GPU
  size_t packed_size, size;
  bool is_bgzf;
};

static bool trial_open(struct trial *trial, const struct input *packed, struct failure *failure) {
  return (trial->engine = engine_open_cuda(0, failure)) &&
         (trial->lane = lane_open(trial->engine, 0, failure)) &&
         (trial->packed = engine_allocate(trial->engine, trial->packed_size, failure)) &&
         lane_copy(trial->lane, trial->packed, packed->data, trial->packed_size, failure);
}

static void trial_close(struct trial *trial) {
  if (!trial->engine) return;
  engine_free(trial->engine, trial->packed);
  engine_free(trial->engine, trial->content);
  lane_close(trial->lane);
  engine_trim(trial->engine);
  engine_close(trial->engine);
}

// The empty block that ends BGZF is not the GPU's.
static bool trial_inflate(const struct trial *trial, struct failure *failure) {
  enum { BGZF_END_SIZE = 28 };
  struct inflation inflation = {trial->packed, .output = trial->content, .is_bgzf = trial->is_bgzf};
  size_t end = trial->is_bgzf ? BGZF_END_SIZE : 0;
  for (size_t left = trial->packed_size; left > end; left -= inflation.used) {
    inflation.input_size = size_min(left, CALL_INPUT);
    inflation.room = size_min(trial->content + trial->size - inflation.output, INT32_MAX);
    if (!inflation_run(0, &inflation, failure)) return false;
    if (inflation.used == 0)
      return fail(failure, FAILURE_INPUT, "the GPU stops %zu bytes short of the end", left);
    inflation.input += inflation.used;
    inflation.output += inflation.made;
  }
  return true;
}

static bool trial_check(const struct trial *trial, struct digest right, struct failure *failure) {
  uint8_t *content = pages_allocate(trial->size);
  bool ok =
      lane_copy(trial->lane, content, trial->content, trial->size, failure) &&
      answer_check((struct answer){.bytes = right},
                   (struct answer){.bytes = digest_on_all_cores(content, trial->size)}, failure);
  pages_free(content, trial->size);
  return ok;
}

// Each run writes to zeros. All check their CRCs, and the host checks the last one's bytes.
bool inflate_resident(struct bench *bench, const struct row *row, struct result *result,
                      struct failure *failure) {
  if (!gpu_name()) return result_skip(result, "no GPU");
  const struct input *packed = bench_packed(bench, row->job, bench->settings.size, failure);
  if (!packed) return false;
  struct trial trial = {.packed_size = packed->size,
                        .size = bench->table.size,
                        .is_bgzf = row->job->packing == AS_BGZF};
  struct runs runs = bench_runs(bench);
  bool ok = trial_open(&trial, packed, failure);
  while (ok && !runs_are_over(&runs)) {
    engine_free(trial.engine, trial.content);
    trial.content = engine_allocate(trial.engine, trial.size, failure);
    double start = seconds_now();
    ok = trial.content && trial_inflate(&trial, failure);
    runs_add(&runs, seconds_now() - start);
  }
  ok = ok && trial_check(&trial, packer_content(&bench->packer), failure);
  if (ok) result->value = runs_rate(&runs, trial.size);
  trial_close(&trial);
  return ok;
}
