#include "tests/bench/drain.h"

static void digest_add(struct digest *digest, enum scrutiny scrutiny, const void *data,
                       size_t size) {
  if (scrutiny == WITH_CRCS) {
    *digest = digest_join(*digest, digest_of(data, size));
  } else {
    digest->size += size;
  }
}

bool job_drain(struct cleave_job *job, enum scrutiny scrutiny, struct answer *given,
               struct cleave_error *error) {
  *given = (struct answer){0};
  enum cleave_step step = CLEAVE_FAILED;
  const struct cleave_batch *batch;
  while (job && (step = cleave_next(job, CLEAVE_FOREVER, &batch, error)) == CLEAVE_BATCH) {
    digest_add(&given->bytes, scrutiny, batch->data, batch->data_size);
    digest_add(&given->marks, scrutiny, batch->values, batch->value_count * batch->value_width);
    cleave_release(batch);
  }
  return step == CLEAVE_DONE;
}
