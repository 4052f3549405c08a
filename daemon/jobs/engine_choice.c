// Which engine a job runs on.
#include "daemon/jobs/internal.h"

// Below these sizes the CPU is done sooner. On a plain split it is nearly as fast as the link, so
// the GPU takes long to make up for filling its pipeline.
#define GPU_MIN_SIZE_FOR_TABLE MIB
#define GPU_MIN_SIZE (32 * MIB)
#define GPU_MIN_SIZE_FOR_PLAIN_SPLIT (256 * MIB)

// A set's files overlap, so their sum counts, unless this one cannot pay for its launches.
#define GPU_MIN_SIZE_IN_SET (4 * MIB)

// A GPU gives each row of a table a thread, and a chunk of wider rows has too few.
enum { GPU_MOST_FIELDS = 2048 };

// What one worker gets through while the CUDA driver starts; of a table, half.
#define COLD_GPU_MIN_SIZE_PER_WORKER GIB

// Of compressed bytes: what a core inflates during the GPU's first call, and while the driver
// starts. BGZF and the files of a set have all the cores.
#define GPU_MIN_PACKED_SIZE (2 * MIB)
#define COLD_GPU_MIN_PACKED_SIZE (128 * MIB)

static bool gpu_is_ready(const struct job *job) {
  return gpus_survey(job_service(job)->devices.gpus).ready > 0;
}

static bool gpu_inflates_faster(const struct job *job) {
  const struct head *head = job->input.head;
  if (head->packed_size < GPU_MIN_PACKED_SIZE) return false;
  bool has_all_cores = head->least_chunk > 0 || spec_is_in_set(&job->spec);
  uint64_t size = larger(head->packed_size, job->spec.set_size);
  size /= has_all_cores ? job_service(job)->settings->workers : 1;
  return size >= (gpu_is_ready(job) ? GPU_MIN_PACKED_SIZE : COLD_GPU_MIN_PACKED_SIZE);
}

// The decoders of a set take all the cores, which then do well to leave a table's cells to the GPU.
static bool set_needs_cores(const struct job *job) {
  return spec_is_in_set(&job->spec) && spec_makes_table(&job->spec) &&
         !job->input.head->file_positions && job->submission.size.value >= GPU_MIN_SIZE_IN_SET;
}

// The rule behind `--engine auto`, for input in host memory. Cores search for a literal faster than
// the link carries it. A pipe or one decoder on the CPU is slower than either engine.
static bool gpu_is_faster(const struct job *job) {
  const struct head *head = job->input.head;
  const struct program *program = job_program(job);
  bool only_splits = job->spec.source.only_splits;
  bool is_search = only_splits && program->literal.shape != LITERAL_NONE;
  bool is_plain = only_splits && program->plane_count == 0 && !program->counts;
  bool is_table = spec_makes_table(&job->spec);
  bool is_wide = is_table && head->fields > GPU_MOST_FIELDS;
  if (head->packed_size > 0) return !is_wide && gpu_inflates_faster(job);
  if (!head->seekable && !set_needs_cores(job)) return false;
  if (is_search || is_wide || job_only_loads(job)) return false;
  uint64_t size = head->seekable ? smaller(head->size, job->spec.range_end - job->spec.range_begin)
                                 : job->submission.size.value;
  if (size >= GPU_MIN_SIZE_IN_SET) size = larger(size, job->spec.set_size);
  uint64_t least = is_plain ? GPU_MIN_SIZE_FOR_PLAIN_SPLIT : GPU_MIN_SIZE;
  if (size < (is_table ? GPU_MIN_SIZE_FOR_TABLE : least)) return false;
  uint64_t cold_size = COLD_GPU_MIN_SIZE_PER_WORKER / (is_table ? 2 : 1);
  return gpu_is_ready(job) || size / job_service(job)->settings->workers >= cold_size;
}

static bool job_uses_gpu_memory(const struct job *job) {
  const struct submission *submission = &job->submission;
  return job->spec.table.on_gpu || buffer_is_on_gpu(submission->buffer) ||
         buffer_is_on_gpu(submission->output.data) || buffer_is_on_gpu(submission->output.values);
}

static bool runnable_ready(struct runnable *runnable, const struct gpu *gpu,
                           struct failure *failure) {
  runnable->prepared =
      gpu ? compiled_on_gpu(runnable->compiled, gpu, failure) : runnable->compiled->on_cpu;
  return runnable->prepared != NULL;
}

static bool job_ready_programs(struct job *job, struct failure *failure) {
  for (size_t i = 0; i < job->pipeline.program_count; i++) {
    if (!runnable_ready(&job->pipeline.programs[i], job->pipeline.gpu, failure)) return false;
  }
  return true;
}

static bool job_move_to_gpu(struct job *job, struct failure *failure) {
  if (job_uses_gpu_memory(job)) {
    job->pipeline.gpu = buffer_owner_gpu(&job->tenant->buffers, failure);
  } else if (!job->pipeline.gpu) {
    job->pipeline.gpu = gpus_pick(job_service(job)->devices.gpus, failure);
  }
  if (!job->pipeline.gpu || !job_ready_programs(job, failure)) return false;
  if (job->input.head->in_place) buffer_pin(job->submission.buffer, job->pipeline.gpu);
  buffer_pin(job->submission.output.data, job->pipeline.gpu);
  buffer_pin(job->submission.output.values, job->pipeline.gpu);
  return true;
}

bool engine_choose(struct job *job, struct failure *failure) {
  enum engine_choice choice = job->spec.engine;
  if (choice == ENGINE_CPU && job_uses_gpu_memory(job)) {
    return fail(failure, FAILURE_USAGE,
                "--engine cpu cannot use a buffer on the GPU, or leave a table there");
  }
  if (choice == ENGINE_CUDA || job_uses_gpu_memory(job)) return job_move_to_gpu(job, failure);
  if (choice == ENGINE_AUTO && gpu_is_faster(job)) {
    if (job_move_to_gpu(job, failure)) return true;
    if (failure->kind == FAILURE_DEVICE_LOST) return false;
    *failure = (struct failure){0};
  }
  job->pipeline.gpu = NULL;
  return job_ready_programs(job, failure);
}
