// Batches go to the readers in turn, and are joined and released in that order. Only the caller's
// thread touches the client.
#include "tests/bench/readers.h"

#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

// A batch below WORTH_A_THREAD bytes is read in less time than it takes to wake one.
enum { READERS = 8, WORTH_A_THREAD = 64 << 10 };

struct reader {
  pthread_t thread;
  sem_t given, done;
  const struct cleave_batch *batch;  // NULL tells the thread to end
  struct answer answer;
};

struct readers {
  struct reader readers[READERS];
  size_t dealt, collected;
};

static void reader_read(struct reader *reader) {
  const struct cleave_batch *batch = reader->batch;
  reader->answer.bytes = digest_of(batch->data, batch->data_size);
  reader->answer.marks = digest_of(batch->values, batch->value_count * batch->value_width);
  sem_post(&reader->done);
}

static void *reader_work(void *argument) {
  struct reader *reader = argument;
  while (sem_wait(&reader->given) == 0 && reader->batch) reader_read(reader);
  return NULL;
}

struct readers *readers_start(void) {
  struct readers *readers = must_have(calloc(1, sizeof *readers));
  for (size_t i = 0; i < READERS; i++) {
    struct reader *reader = &readers->readers[i];
    sem_init(&reader->given, 0, 0);
    sem_init(&reader->done, 0, 0);
    if (pthread_create(&reader->thread, NULL, reader_work, reader) != 0) errx(1, "out of threads");
  }
  return readers;
}

void readers_stop(struct readers *readers) {
  for (size_t i = 0; i < READERS; i++) {
    readers->readers[i].batch = NULL;
    sem_post(&readers->readers[i].given);
    pthread_join(readers->readers[i].thread, NULL);
  }
  free(readers);
}

static void readers_deal(struct readers *readers, const struct cleave_batch *batch) {
  struct reader *reader = &readers->readers[readers->dealt++ % READERS];
  reader->batch = batch;
  if (batch->data_size + batch->value_count * batch->value_width < WORTH_A_THREAD) {
    reader_read(reader);
  } else {
    sem_post(&reader->given);
  }
}

// Takes back the oldest batch. Returns false if there is none, or it is not read and `wait` is not.
static bool readers_collect(struct readers *readers, bool wait, struct answer *given) {
  if (readers->collected == readers->dealt) return false;
  struct reader *reader = &readers->readers[readers->collected % READERS];
  if ((wait ? sem_wait(&reader->done) : sem_trywait(&reader->done)) != 0) return false;
  *given = answer_join(*given, reader->answer);
  cleave_release(reader->batch);
  readers->collected++;
  return true;
}

bool readers_read(struct readers *readers, struct cleave_job *job, struct answer *given,
                  struct cleave_error *error) {
  *given = (struct answer){0};
  enum cleave_step step;
  do {
    // The job may be waiting for a batch that is held here, so never block while there is one.
    int timeout = readers->dealt == readers->collected ? CLEAVE_FOREVER : 0;
    const struct cleave_batch *batch;
    step = cleave_next(job, timeout, &batch, error);
    if (step == CLEAVE_BATCH) readers_deal(readers, batch);
    bool wait = step == CLEAVE_AGAIN || readers->dealt - readers->collected == READERS;
    while (readers_collect(readers, wait, given)) wait = false;
  } while (step == CLEAVE_BATCH || step == CLEAVE_AGAIN);
  while (readers->collected < readers->dealt) readers_collect(readers, true, given);
  return step == CLEAVE_DONE;
}
