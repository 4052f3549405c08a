// The ledger: who gets memory, who waits and who is stopped; and the pools and rings on top of it.
#include <string.h>

#include "tests/unit/daemon/rig.h"

enum { ANN = 1, BOB };

static struct rig_job first, second, other;  // two of Ann's, and one of Bob's

static void open_jobs(void) {
  rig_open();
  rig_job_open(&first, ANN);
  rig_job_open(&second, ANN);
  rig_job_open(&other, BOB);
}

static void close_jobs(void) {
  rig_job_close(&first);
  rig_job_close(&second);
  rig_job_close(&other);
  rig_close();
}

// Adds to a charge, a MiB at a time, for as long as it may.
static void fill(struct charge *charge, enum priority priority) {
  while (charge_try(charge, charge->amount + MIB, priority)) continue;
}

static struct charge hold(struct rig_job *job, uint64_t size) {
  struct charge charge = holder_charge(&job->holder);
  ck_assert(charge_try(&charge, size, PRIORITY_BULK));
  return charge;
}

static uint64_t memory_used(void) {
  return ledger_figures(&rig.ledger).used[RESOURCE_MEMORY];
}

static void assert_stopped(const struct rig_job *job, const char *flag) {
  ck_assert(job->holder.is_stopped);
  ck_assert_int_eq(job->holder.why_stopped.kind, FAILURE_LIMIT);
  ck_assert_ptr_nonnull(strstr(job->holder.why_stopped.message, flag));
}

START_TEST(each_priority_has_room_that_the_last_had_not) {
  struct charge charge = holder_charge(&first.holder);
  for (enum priority priority = PRIORITY_SPARE; priority <= PRIORITY_REQUEST; priority++) {
    uint64_t before = charge.amount;
    fill(&charge, priority);
    ck_assert_uint_gt(charge.amount, before);
  }
  ck_assert_uint_lt(charge.amount, RIG_MEMORY);
  ck_assert_uint_eq(memory_used(), charge.amount);
  charge_refund(&charge);
}
END_TEST

START_TEST(a_user_leaves_room_for_another) {
  struct charge anns = holder_charge(&first.holder), bobs = holder_charge(&other.holder);
  fill(&anns, PRIORITY_REQUEST);
  fill(&bobs, PRIORITY_BULK);
  ck_assert_uint_ge(bobs.amount, MIB);
  ck_assert_uint_le(memory_used(), RIG_MEMORY);
  charge_refund(&anns);
  charge_refund(&bobs);
}
END_TEST

START_TEST(a_waiter_is_woken_when_its_need_fits) {
  struct charge held = hold(&first, 50 * MIB), wanted = holder_charge(&second.holder);
  ck_assert(!charge_try(&wanted, 20 * MIB, PRIORITY_BULK));
  ck_assert_uint_eq(ledger_figures(&rig.ledger).waiting, 1);
  charge_set(&held, 45 * MIB);
  ck_assert_int_eq(second.wakes, 0);
  charge_set(&held, 30 * MIB);
  ck_assert_int_eq(second.wakes, 1);
  ck_assert(charge_try(&wanted, 20 * MIB, PRIORITY_BULK));
  charge_refund(&held);
  charge_refund(&wanted);
  ck_assert_int_eq(second.wakes, 1);
}
END_TEST

START_TEST(spare_memory_is_not_awaited_and_not_taken_from_a_waiter) {
  struct charge held = hold(&first, 10 * MIB), wanted = holder_charge(&second.holder);
  ck_assert(!charge_try(&wanted, 50 * MIB, PRIORITY_SPARE));
  ck_assert_uint_eq(ledger_figures(&rig.ledger).waiting, 0);
  ck_assert(charge_try(&held, 11 * MIB, PRIORITY_SPARE));
  ck_assert(!charge_try(&wanted, 55 * MIB, PRIORITY_BULK));
  ck_assert(!charge_try(&held, 12 * MIB, PRIORITY_SPARE));
  charge_refund(&held);
}
END_TEST

START_TEST(a_need_that_can_never_be_met_stops_the_job_at_once) {
  struct charge wanted = holder_charge(&first.holder);
  ck_assert(!charge_try(&wanted, RIG_MEMORY, PRIORITY_BULK));
  assert_stopped(&first, "--memory");
  ck_assert_int_eq(first.wakes, 1);
}
END_TEST

// The loop's index says whether the job that holds the memory moves.
START_TEST(a_waiter_is_stopped_only_behind_stalled_jobs) {
  struct charge held = hold(&first, 50 * MIB), wanted = holder_charge(&second.holder);
  for (int tick = 0; tick < (_i ? 3 : 1) * STALL_TICKS; tick++) {
    ck_assert(!second.holder.is_stopped);
    ck_assert(!charge_try(&wanted, 20 * MIB, PRIORITY_BULK));
    if (_i) holder_move(&first.holder);
    ledger_tick(&rig.ledger);
  }
  if (!_i) assert_stopped(&second, "--memory");
  ck_assert(second.holder.is_stopped == !_i && !first.holder.is_stopped);
  charge_refund(&held);
}
END_TEST

START_TEST(queued_jobs_are_admitted_in_order_or_stopped_behind_stalled_ones) {
  static struct rig_job third, queued[RIG_QUEUED];
  rig_job_open(&third, ANN);
  for (int i = 0; i < RIG_QUEUED; i++) rig_job_open(&queued[i], ANN);
  struct holder refused = {0};
  struct failure failure = {0};
  holder_init(&refused, first.holder.account, NULL);
  ck_assert(!holder_enqueue(&refused, &failure));
  ck_assert_ptr_nonnull(strstr(failure.message, "--user-queued"));

  ck_assert(third.holder.is_admitted && !queued[0].holder.is_admitted);
  rig_job_close(&third);
  ck_assert(queued[0].holder.is_admitted && queued[0].wakes == 1);
  for (int tick = 0; tick < STALL_TICKS; tick++) {
    ck_assert(!queued[1].holder.is_admitted && !queued[1].holder.is_stopped);
    ledger_tick(&rig.ledger);
  }
  assert_stopped(&queued[1], "--user-running");
  for (int i = 0; i < RIG_QUEUED; i++) rig_job_close(&queued[i]);
}
END_TEST

START_TEST(a_quota_is_for_all_of_one_users_charges) {
  struct charge one = {first.holder.account, .resource = RESOURCE_HOST_BUFFERS}, two = one;
  struct charge bobs = {other.holder.account, .resource = RESOURCE_HOST_BUFFERS};
  ck_assert(charge_try_quota(&one, 6, 10) && charge_try_quota(&bobs, 10, 10));
  ck_assert(!charge_try_quota(&two, 5, 10) && !charge_try_quota(&two, UINT64_MAX, 10));
  ck_assert(charge_try_quota(&two, 4, 10));
  charge_refund(&one);
  ck_assert(charge_try_quota(&two, 10, 10));
  ck_assert_uint_eq(memory_used(), 0);
  charge_refund(&two);
  charge_refund(&bobs);
}
END_TEST

static struct pages *take_pages(struct rig_job *job, size_t size) {
  struct failure failure = {0};
  struct pages *pages;
  LOCKED(pages = pages_take_locked(&rig.pool, &job->holder, size, PRIORITY_CHUNK, &failure));
  ck_assert(pages && pages_map(pages, NULL, &failure));
  return pages;
}

START_TEST(idle_pages_are_reused_and_go_when_their_room_is_needed) {
  struct pages *pages = take_pages(&first, 40 * MIB);
  LOCKED(pages_give_locked(&rig.pool, pages));
  ck_assert_uint_eq(first.holder.account->used[RESOURCE_MEMORY], 0);
  ck_assert_ptr_eq(take_pages(&other, 39 * MIB), pages);
  LOCKED(pages_give_locked(&rig.pool, pages));
  ck_assert_uint_eq(memory_used(), 40 * MIB);
  ck_assert_ptr_null(page_pool_trim(&rig.pool, &rig.ledger, 1));

  struct charge wanted = holder_charge(&second.holder);
  ck_assert(!charge_try(&wanted, 30 * MIB, PRIORITY_BULK));
  completions_run(rig.workers);
  ck_assert(rig.shortages == 1 && second.wakes == 0);
  pages_destroy(page_pool_trim(&rig.pool, &rig.ledger, 0));
  ck_assert_int_eq(second.wakes, 1);
  ck_assert_uint_eq(memory_used(), 0);
}
END_TEST

// Takes a slot and sends it to the client. NULL if the job must wait.
static struct slot *lend(struct rig_job *job, size_t size, bool is_for_oldest) {
  struct slot *slot;
  struct failure failure = {0};
  LOCKED(slot = share_take_locked(&job->share, size, SLOT_IN_RING, is_for_oldest, &failure));
  ck_assert_int_eq(failure.kind, FAILURE_NONE);
  if (!slot) return NULL;
  struct slot_list sent = STAILQ_HEAD_INITIALIZER(sent);
  LOCKED(share_deliver_locked(&job->share, slot));
  share_collect(&job->share, &sent);
  ck_assert_ptr_eq(STAILQ_FIRST(&sent), slot);
  share_note_sent(&job->share, &sent);
  return slot;
}

static bool release(struct rig_job *job, const struct slot *slot) {
  uint64_t id = slot_id(slot);
  return ring_release(&job->ring, &id, 1);
}

START_TEST(a_full_share_has_a_few_slots_for_the_oldest_chunk_alone) {
  first.share.most_slots = 2;
  struct slot *slot = lend(&first, SLOT_MIN_SIZE, false);
  ck_assert(slot && lend(&first, SLOT_MIN_SIZE, false) && !lend(&first, SLOT_MIN_SIZE, false));
  while (lend(&first, SLOT_MIN_SIZE, true)) ck_assert_uint_le(first.share.slots, 5);
  ck_assert_uint_eq(first.share.slots, 5);
  ck_assert(release(&first, slot) && !release(&first, slot));
  ck_assert_int_eq(first.wakes, 1);
  ck_assert_ptr_eq(lend(&first, SLOT_MIN_SIZE, true), slot);
}
END_TEST

START_TEST(unread_jobs_get_little_and_hold_up_no_other) {
  struct slot *slot = lend(&first, MIB, false), *next = lend(&first, MIB, false);
  while (lend(&first, MIB, false)) continue;
  ck_assert_uint_le(first.share.size, RIG_MEMORY / 32);
  ck_assert(!lend(&second, MIB, false) && lend(&other, MIB, false));
  ck_assert_uint_eq(lend(&second, MIB, true)->size, SLOT_MIN_SIZE);
  ck_assert(release(&first, slot));
  while (lend(&first, MIB, false)) continue;
  ck_assert_uint_le(first.share.size, RIG_MEMORY / 32);
  ck_assert(release(&first, next));
  while (lend(&first, MIB, false)) continue;
  ck_assert_uint_gt(first.share.size, RIG_MEMORY / 8);
  ck_assert_uint_le(first.share.size, first.share.most_size);
}
END_TEST

START_TEST(a_slot_outlives_its_job_and_its_segment_goes_once_it_is_idle) {
  struct slot *slot = lend(&first, MIB, true);
  share_close(&first.share);
  ck_assert_ptr_null(ring_trim(&first.ring, 0));
  ck_assert(release(&first, slot));
  ck_assert_int_eq(first.wakes, 0);
  ck_assert_uint_eq(first.holder.account->used[RESOURCE_MEMORY], 0);
  ck_assert_ptr_null(ring_trim(&first.ring, 1));
  ledger_tick(&rig.ledger);
  segments_destroy(ring_trim(&first.ring, 1));
  ck_assert_uint_eq(memory_used(), 0);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("memory");
  tcase_set_timeout(tests, 60);
  tcase_add_checked_fixture(tests, open_jobs, close_jobs);
  tcase_add_test(tests, each_priority_has_room_that_the_last_had_not);
  tcase_add_test(tests, a_user_leaves_room_for_another);
  tcase_add_test(tests, a_waiter_is_woken_when_its_need_fits);
  tcase_add_test(tests, spare_memory_is_not_awaited_and_not_taken_from_a_waiter);
  tcase_add_test(tests, a_need_that_can_never_be_met_stops_the_job_at_once);
  tcase_add_loop_test(tests, a_waiter_is_stopped_only_behind_stalled_jobs, 0, 2);
  tcase_add_test(tests, queued_jobs_are_admitted_in_order_or_stopped_behind_stalled_ones);
  tcase_add_test(tests, a_quota_is_for_all_of_one_users_charges);
  tcase_add_test(tests, idle_pages_are_reused_and_go_when_their_room_is_needed);
  tcase_add_test(tests, a_full_share_has_a_few_slots_for_the_oldest_chunk_alone);
  tcase_add_test(tests, unread_jobs_get_little_and_hold_up_no_other);
  tcase_add_test(tests, a_slot_outlives_its_job_and_its_segment_goes_once_it_is_idle);
  Suite *suite = suite_create("memory");
  suite_add_tcase(suite, tests);
  return suite;
}
