#include "tests/unit/daemon/rig.h"

struct rig rig;

static void ignore(void *context) {
  (void)context;
}

static void count_shortage(struct completion *completion, unsigned events) {
  (void)completion;
  (void)events;
  rig.shortages++;
}

void rig_open(void) {
  rig = (struct rig){.shortage.handle = count_shortage};
  rig.workers = workers_create(RIG_WORKERS, ignore, NULL, &(struct failure){0});
  ck_assert_ptr_nonnull(rig.workers);
  rig.ledger = (struct ledger){
      .workers = rig.workers,
      .shortage = &rig.shortage,
      .limit = RIG_MEMORY,
      .most_running = RIG_RUNNING,
      .most_queued = RIG_QUEUED,
  };
  ledger_init(&rig.ledger);
}

void rig_close(void) {
  workers_stop(rig.workers);
  pages_destroy(rig.pool.idle);
  struct ledger_figures figures = ledger_figures(&rig.ledger);
  for (size_t i = 0; i < RESOURCES; i++) ck_assert_uint_eq(figures.used[i], 0);
  ck_assert_uint_eq(figures.running + figures.queued + figures.waiting, 0);
  ledger_destroy(&rig.ledger);
  workers_destroy(rig.workers);
}

static void count_wake(struct waker *waker) {
  CONTAINER_OF(waker, struct rig_job, waker)->wakes++;
}

void rig_job_open(struct rig_job *job, uid_t uid) {
  struct account *account = ledger_account(&rig.ledger, uid);
  *job = (struct rig_job){.waker = {count_wake}, .ring.account = account};
  holder_init(&job->holder, account, &job->waker);
  job->share =
      (struct share){&job->ring, &job->holder, .most_size = 16 * MIB, .most_slots = UINT64_MAX};
  share_init(&job->share);
  REQUIRE(holder_enqueue(&job->holder, &(struct failure){0}));
  job->wakes = 0;
}

void rig_job_close(struct rig_job *job) {
  REQUIRE(job->holder.memory == job->share.size);
  share_close(&job->share);
  holder_close(&job->holder);
  segments_destroy(ring_close(&job->ring));
}
