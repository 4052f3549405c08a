// Sixteen clients at once, each with its own connection, thread and unaligned range of one file.
#include <err.h>
#include <pthread.h>

#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"
#include "tests/bench/process.h"

enum { CLIENTS = 16 };

struct member {
  pthread_t thread;
  struct cleave_client *client;
  struct cleave_options options;
  struct cleave_range range;
  int fd;
  bool is_timed;  // and so takes no CRC
  struct digest starts;
  struct cleave_error error;
  enum cleave_step step;
};

// A range's last offset is the next range's first, so the newest value is always held back.
static void *member_work(void *argument) {
  struct member *member = argument;
  struct cleave_job *job =
      cleave_submit(member->client, CLEAVE_FD(member->fd), &member->options, &member->error);
  struct digest held = member->starts = (struct digest){0};
  member->step = job ? CLEAVE_BATCH : CLEAVE_FAILED;
  while (member->step == CLEAVE_BATCH) {
    const struct cleave_batch *batch;
    member->step = cleave_next(job, CLEAVE_FOREVER, &batch, &member->error);
    if (member->step != CLEAVE_BATCH) break;
    if (batch->value_count > 0) {
      size_t size = (batch->value_count - 1) * batch->value_width;
      member->starts = digest_join(member->starts, held);
      member->starts =
          digest_join(member->starts, member->is_timed ? (struct digest){.size = size}
                                                       : digest_of(batch->values, size));
      held = digest_of((const uint8_t *)batch->values + size, batch->value_width);
    }
    cleave_release(batch);
  }
  cleave_job_close(job);
  return NULL;
}

static bool crowd_run(struct member *members, struct answer *given, struct failure *failure) {
  for (struct member *member = members; member < members + CLIENTS; member++) {
    if (pthread_create(&member->thread, NULL, member_work, member) != 0) errx(1, "out of threads");
  }
  bool ok = true;
  for (struct member *member = members; member < members + CLIENTS; member++) {
    pthread_join(member->thread, NULL);
    if (member->step != CLEAVE_DONE) ok = fail_as_client(failure, &member->error);
    given->marks = digest_join(given->marks, member->starts);
  }
  return ok;
}

bool crowd_of_ranges(struct bench *bench, const struct row *row, struct result *result,
                     struct failure *failure) {
  if (row->engine == CLEAVE_ENGINE_CUDA && !gpu_name()) return result_skip(result, "no GPU");
  const struct input *file = bench_file(bench, row->job->content, failure);
  if (!file || !daemon_prepare(bench, failure)) return false;
  struct answer right = reference_answer(row->job->reference, file);

  struct member members[CLIENTS] = {0};
  uint64_t share = (file->size / CLIENTS + 1) | 1;
  bool ok = true;
  for (size_t i = 0; ok && i < CLIENTS; i++) {
    struct member *member = &members[i];
    *member = (struct member){.range = {i * share, share}, .fd = file->fd};
    member->options =
        *CLEAVE_OPTIONS(.format = row->job->format, .engine = row->engine, .range = &member->range);
    member->client = daemon_connect(bench->daemon, failure);
    ok = member->client != NULL;
  }
  double seconds[MAX_REPEATS + 1];
  for (int i = 0; ok && i <= bench->settings.repeats; i++) {
    struct answer given = {0};
    double start = seconds_now();
    ok = crowd_run(members, &given, failure);
    seconds[i] = seconds_now() - start;
    ok =
        ok && (i == 0 ? answer_check(right, given, failure)
                      : answer_check_sizes(right, 0, given.marks.size / sizeof(uint64_t), failure));
    for (size_t k = 0; k < CLIENTS; k++) members[k].is_timed = true;
  }
  if (ok) result->value = median_rate(file->size, seconds, bench->settings.repeats);
  daemon_note_memory(bench->daemon, result);
  for (size_t i = 0; i < CLIENTS; i++) cleave_disconnect(members[i].client);
  return ok;
}
