// Ties a stored summary or carry to the job that it is for.
#include <ctype.h>

#include "daemon/jobs/internal.h"

static uint64_t fingerprint_add(uint64_t fingerprint, uint64_t fact) {
  return (fingerprint ^ fact) * 0x100000001b3;  // as in FNV-1a
}

// Ranges of one input agree on the head. The pieces of a stream have only the program in common.
uint64_t job_fingerprint(const struct job *job) {
  const struct head *head = job->input.head;
  uint64_t fingerprint = program_fingerprint(job_program(job));
  if (job->spec.transduces) return fingerprint;
  fingerprint = fingerprint_add(fingerprint, head->begin);
  fingerprint = fingerprint_add(fingerprint, head->file_positions);
  fingerprint = fingerprint_add(fingerprint, job->spec.source.virtual_begin);
  for (const char *name = head->encoding; name && *name; name++) {
    fingerprint = fingerprint_add(fingerprint, toupper((unsigned char)*name));
  }
  return fingerprint;
}

// The engines rely on what struct carry promises.
static bool carry_is_sound(const struct carry *carry, const struct program *program) {
  int64_t depth = program->nest ? carry->counter : 0;
  for (int64_t bit = depth > 0 ? depth : 0; bit < STACK_DEPTH; bit++) {
    if (carry->stack[bit / 32] >> (bit % 32) & 1) return false;
  }
  return carry->state < program->state_count &&
         carry->nest_state < (program->nest ? program->nest->state_count : 1) &&
         carry->counter <= INT64_MAX / 2 && carry->counter >= INT64_MIN / 2;
}

bool job_vet_carry(const struct job *job, struct failure *failure) {
  const struct stored_carry *stored = &job->spec.carry;
  if (job->spec.more && !job->input.head->file_positions) {
    return fail(failure, FAILURE_USAGE,
                "a stream in pieces cannot be decompressed: feed it as one job, or give "
                "--compression none");
  }
  if (!stored->given) return true;
  if (stored->fingerprint != job_fingerprint(job)) {
    return fail(failure, FAILURE_USAGE, "the carry was made with other options or another input");
  }
  return carry_is_sound(&stored->carry, job_program(job)) ||
         fail(failure, FAILURE_USAGE, "the carry is damaged");
}
