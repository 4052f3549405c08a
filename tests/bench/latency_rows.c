// Rows that time a 4 KiB job: on an idle daemon, on a busy one, and from a cold start.
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/bench.h"
#include "tests/bench/process.h"

enum { SMALL_SIZE = 4096, ROUND_TRIPS = 400, COLD_STARTS = 4 };  // the last two for each repeat
enum { LARGE_JOBS = 8, PAUSE_MICROSECONDS = 500 };

// Times round trips with a pause after each, and gives that quantile of them.
static bool round_trips_measure(struct bench *bench, const struct job *job, useconds_t pause,
                                double share, struct result *result, struct failure *failure) {
  struct cleave_client *client = daemon_connect(bench->daemon, failure);
  if (!client) return false;
  struct input input;
  input_open_memory(&input, SMALL_SIZE);
  input_fill(&input, job->content);
  struct answer right = reference_client_answer(job->reference, &input);

  size_t trips = (size_t)ROUND_TRIPS * bench->settings.repeats;
  double *seconds = must_have(calloc(trips + 1, sizeof *seconds));
  bool ok = true;
  for (size_t i = 0; ok && i <= trips; i++) {
    struct cleave_error error;
    size_t count;
    double start = seconds_now();
    int64_t *offsets =
        cleave_offsets(client, CLEAVE_MEMORY(input.data, input.size), NULL, &count, &error);
    seconds[i] = seconds_now() - start;
    if (offsets) {
      struct answer given = {.marks = digest_of(offsets, count * sizeof *offsets)};
      ok = answer_check(right, given, failure);
    } else {
      ok = fail_as_client(failure, &error);
    }
    free(offsets);
    if (pause) usleep(pause);
  }
  if (ok) result->value = quantile(seconds + 1, trips, share) * 1e6;
  daemon_note_memory(bench->daemon, result);
  free(seconds);
  input_close(&input);
  cleave_disconnect(client);
  return ok;
}

bool latency_idle(struct bench *bench, const struct row *row, struct result *result,
                  struct failure *failure) {
  return daemon_prepare(bench, failure) &&
         round_trips_measure(bench, row->job, 0, 0.5, result, failure);
}

// A thread that keeps the daemon busy, with one large job after another or with new connections.
struct load {
  pthread_t thread;
  const struct daemon *daemon;
  const struct input *file;  // NULL to do nothing but connect
  struct answer right;
  const atomic_bool *over;
  bool ok;
  struct failure failure;
};

// The batches are dropped unread, so only their number of offsets is checked.
static bool large_job_run(struct load *load, struct cleave_client *client) {
  struct cleave_error error;
  struct cleave_job *job = cleave_submit(client, CLEAVE_FD(load->file->fd), NULL, &error);
  bool ok = job && cleave_finish(job, &error);
  ok = ok ? answer_check_sizes(load->right, 0, cleave_job_report(job)->value_count, &load->failure)
          : fail_as_client(&load->failure, &error);
  cleave_job_close(job);
  return ok;
}

static void *load_work(void *argument) {
  struct load *load = argument;
  while (load->ok && !*load->over) {
    struct cleave_client *client = daemon_connect(load->daemon, &load->failure);
    load->ok = client && (!load->file || large_job_run(load, client));
    cleave_disconnect(client);
    if (!load->file) usleep(PAUSE_MICROSECONDS);
  }
  return NULL;
}

bool latency_loaded(struct bench *bench, const struct row *row, struct result *result,
                    struct failure *failure) {
  const struct input *file = bench_file(bench, row->job->content, failure);
  if (!file || !daemon_prepare(bench, failure)) return false;
  struct answer right = reference_client_answer(row->job->reference, file);
  atomic_bool over = false;
  struct load loads[LARGE_JOBS + 1];
  for (size_t i = 0; i <= LARGE_JOBS; i++) {
    loads[i] = (struct load){.daemon = bench->daemon,
                             .file = i < LARGE_JOBS ? file : NULL,
                             .right = right,
                             .over = &over,
                             .ok = true};
    if (pthread_create(&loads[i].thread, NULL, load_work, &loads[i])) errx(1, "out of threads");
  }
  bool ok = round_trips_measure(bench, row->job, PAUSE_MICROSECONDS, 0.99, result, failure);
  over = true;
  for (size_t i = 0; i <= LARGE_JOBS; i++) {
    pthread_join(loads[i].thread, NULL);
    if (ok && !loads[i].ok) *failure = loads[i].failure;
    ok = ok && loads[i].ok;
  }
  return ok;
}

static struct answer printed_answer(const char *text) {
  struct answer answer = {0};
  for (char *end;; text = end) {
    uint64_t offset = strtoull(text, &end, 10);
    if (end == text) return answer;
    answer.marks = digest_join(answer.marks, digest_of(&offset, sizeof offset));
  }
}

bool latency_cold(struct bench *bench, const struct row *row, struct result *result,
                  struct failure *failure) {
  if (access("/run/cleave/cleaved.sock", F_OK) == 0) {
    return result_skip(result, "the command would use the system's daemon");
  }
  unsetenv("CLEAVE_SOCKET");
  setenv("CLEAVE_DAEMON", bench->settings.daemon, 1);
  struct input file;
  if (!input_open_file(&file, SMALL_SIZE, bench->settings.directory, failure)) return false;
  input_fill(&file, row->job->content);
  struct answer right = reference_client_answer(row->job->reference, &file);

  char *arguments[] = {(char *)bench->settings.command, "split", "-", NULL};
  char printed[SMALL_SIZE];
  size_t starts = (size_t)COLD_STARTS * bench->settings.repeats;
  double seconds[COLD_STARTS * MAX_REPEATS + 1];
  bool ok = true;
  for (size_t i = 0; ok && i <= starts; i++) {
    double start = seconds_now();
    ok = process_run(arguments, file.fd, printed, sizeof printed, failure);
    seconds[i] = seconds_now() - start;
    ok = ok && answer_check(right, printed_answer(printed), failure);
  }
  if (ok) result->value = quantile(seconds + 1, starts, 0.5) * 1e6;
  input_close(&file);
  return ok;
}
