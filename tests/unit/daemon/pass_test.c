// A pass, on the scripted source and the copying operator of script.h.
#include <sched.h>
#include <string.h>

#include "kernels/scalar.h"
#include "tests/support/random.h"
#include "tests/unit/daemon/script.h"

// Five chunks of four bytes.
static const char *const ROWS = "\"a\"b,cd\nef,\ngh,i\njk\n";

static void take_all_turns(void) {
  for (int turns = 0; take_turn(); turns++) REQUIRE(turns < 1000);
}

static void assert_whole(struct pass_result result) {
  ck_assert_int_eq(result.failure.kind, FAILURE_NONE);
  ck_assert_str_eq(outcome.output, script.input);
  ck_assert_int_eq(outcome.ends, 1);
}

// What has happened while the first chunk is still being filled.
static uint64_t placed_meanwhile;
static void hold_up_first(enum point point, uint64_t position) {
  if (point != AT_FILL || position > 0) return;
  take_all_turns();
  ck_assert(!client_read() && outcome.retired == 0 && outcome.ends == 0);
  placed_meanwhile = outcome.started;
}

START_TEST(a_settled_carry_passes_a_slow_read) {
  script_reset(_i ? "abcd\"a\"b,cd\n" : "abcdefgh,cd\n", 4);
  script.meanwhile = hold_up_first;
  script_start();
  assert_whole(script_finish());
  ck_assert_uint_eq(placed_meanwhile, _i);
}
END_TEST

static void run_others_first(enum point point, uint64_t position) {
  if (point != AT_RUN || position > 0) return;
  take_all_turns();
  ck_assert(!client_read() && outcome.retired == 0);
  placed_meanwhile = outcome.placed;
}

START_TEST(later_chunks_run_ahead_and_retire_in_order) {
  script_reset(ROWS, 4);
  script.manner = _i;
  script.meanwhile = run_others_first;
  script_start();
  assert_whole(script_finish());
  ck_assert_uint_eq(placed_meanwhile, _i == PASSES_LATE ? 1 : 0x1f);
  ck_assert_uint_eq(outcome.retired, 5);
}
END_TEST

START_TEST(a_chunk_that_is_cut_short_passes_nothing_on) {
  script_reset(ROWS, 4);
  script.manner = OFFERS;
  script.damage_at = 6;
  script.meanwhile = run_others_first;
  script_start();
  ck_assert_str_eq(script_finish().failure.message, "fill");
  ck_assert_str_eq(outcome.output, "\"a\"b,c");
  ck_assert_uint_eq(outcome.placed, 3);
  ck_assert_int_eq(outcome.ends, 0);
}
END_TEST

static void run_first_in_second_claim(enum point point, uint64_t position) {
  if (point == AT_CLAIM && position == 4) ck_assert(outcome.retired == 0 && take_turn());
}

// The first task is parked for its upload, so that the claim begins before it fails. The second
// is the last, and so would not park.
START_TEST(a_chunk_that_is_claimed_during_a_failure_does_not_run) {
  script_reset("\"a\"b,cd\n", 4);
  script.on_gpu = true;
  script.run_fails_at = 2;
  script.meanwhile = run_first_in_second_claim;
  script_start();
  ck_assert(take_turn() && take_turn());
  ck_assert_uint_eq(outcome.retired, 1);
  ck_assert_uint_eq(script_finish().read_up_to, 8);
  ck_assert_uint_eq(outcome.placed, 1);
  ck_assert_str_eq(outcome.output, "\"a");
}
END_TEST

// The rig's own workers are free, and take no turn of this pass.
START_TEST(a_decoder_leaves_its_chunks_to_free_workers) {
  script_reset(ROWS, 4);
  script.has_decoder = true;
  struct work idle;
  work_init(&idle, workers_user(rig.workers, 1), NULL);
  for (bool has_help = false; !has_help;) LOCKED(has_help = work_has_help_locked(&idle));
  script_start();
  ck_assert(take_turn());
  ck_assert_uint_eq(outcome.retired, 0);  // the first chunk still waits for one
  assert_whole(script_finish());
}
END_TEST

static void unblock(void) {
  script.fed = script.blocks_at = NO_POSITION;
  holder_wake(&job.holder);
}

START_TEST(a_blocked_source_or_task_waits_for_a_wake) {
  script_reset(ROWS, 4);
  *(_i ? &script.fed : &script.blocks_at) = 8;
  script_start();
  take_all_turns();
  ck_assert_uint_eq(outcome.retired, 2);
  unblock();
  assert_whole(script_finish());
}
END_TEST

static void unblock_too_late(enum point point, uint64_t position) {
  bool has_looked = point == (script.fed == 8 ? AT_CLAIM : AT_RUN) && position == 8;
  if (has_looked && script.fed != script.blocks_at) unblock();
}

START_TEST(a_wake_just_before_blocking_is_not_lost) {
  script_reset(ROWS, 4);
  *(_i ? &script.fed : &script.blocks_at) = 8;
  script.meanwhile = unblock_too_late;
  script_start();
  take_all_turns();
  ck_assert_uint_gt(outcome.retired, 2);
  assert_whole(script_finish());
}
END_TEST

// Another job leaves room for the source's memory, and `_i` pages more. A chunk needs three.
START_TEST(a_source_that_lacks_memory_waits_without_spinning) {
  static struct rig_job hog;
  rig_job_open(&hog, 1);
  struct charge held = holder_charge(&hog.holder);
  script_reset(ROWS, 4);
  script.source_size = 8 * MIB;
  uint64_t size = RIG_MEMORY / 64 * 59 - script.source_size - (uint64_t)_i * 4 * KIB;
  ck_assert(charge_try(&held, size, PRIORITY_BULK));
  script_start();
  take_all_turns();
  ck_assert_uint_eq(outcome.placed, 0);
  ck_assert_uint_eq(ledger_figures(&rig.ledger).waiting, 1);
  charge_refund(&held);
  assert_whole(script_finish());
  rig_job_close(&hog);
}
END_TEST

START_TEST(an_unread_job_stops_reading) {
  static char input[MOST_INPUT];
  script_reset(memset(input, '\n', sizeof input - 1), 2);
  script_start();
  take_all_turns();
  ck_assert_uint_le(outcome.started, job.share.most_slots + 1);
  assert_whole(script_finish());
}
END_TEST

static struct random dice;
static int points_until_stop;

static void interleave(enum point point, uint64_t position) {
  (void)point;
  (void)position;
  if (points_until_stop-- == 0) holder_stop(&job.holder, &(struct failure){0});
  while (random_percent(&dice, 60) && take_turn()) continue;
  if (random_percent(&dice, 10)) client_read();
}

static void give_way(enum point point, uint64_t position) {
  if ((position + point) % 7 == 0) sched_yield();
}

// The first record start at or after `position`, or else the input's end.
static uint64_t edge_at(uint64_t position) {
  uint64_t starts[MOST_INPUT], size = strlen(script.input);
  struct chunk whole = {(const uint8_t *)script.input, size, .ends = true};
  struct output output = {.marks = starts, .mark_room = MOST_INPUT, .mark_width = 8};
  uint64_t count = scalar_run(csv, &whole, (struct carry){0}, size, &output).marks;
  for (size_t i = 0; i < count; i++) {
    if (starts[i] >= position) return starts[i];
  }
  return size;
}

static uint64_t line_at(uint64_t position) {
  uint64_t line = 1;
  for (const char *at = script.input; at < script.input + position; at++) {
    line += *at == '\r' || (*at == '\n' && (at == script.input || at[-1] != '\r'));
  }
  return line;
}

static uint64_t seldom_below(uint64_t size) {
  return size > 0 && random_percent(&dice, 20) ? random_below(&dice, size) : NO_POSITION;
}

static void choose_script(bool on_workers) {
  static char input[MOST_INPUT];
  size_t size = random_below(&dice, random_percent(&dice, 50) ? 20 : 200);
  random_fill(&dice, (uint8_t *)input, size, "aaa,,\"\r\n\n", 9);
  input[size] = 0;
  script_reset(input, random_between(&dice, 1, 24));
  if (random_percent(&dice, 40)) {
    script.range_begin = random_below(&dice, size + 2);
    script.range_end = script.range_begin + 1 + random_below(&dice, size + 2);
  }
  script.manner = random_below(&dice, MANNERS);
  script.on_workers = on_workers;
  script.on_gpu = random_percent(&dice, 50);
  script.has_decoder = random_percent(&dice, 30);
  script.claim_fails_at = seldom_below(size);
  script.damage_at = seldom_below(size);
  script.run_fails_at = seldom_below(size);
  script.finish_fails = random_percent(&dice, 10);
  script.meanwhile = on_workers ? give_way : interleave;
  points_until_stop = random_percent(&dice, 20) ? (int)random_below(&dice, 40) : -1;
}

// The output is the range's records up to the first failure that bears on them.
static void verify_result(const struct pass_result *result) {
  uint64_t size = strlen(script.input), damage = smaller(script.damage_at, script.claim_fails_at);
  uint64_t begin = script.range_begin > 0 ? edge_at(script.range_begin) : 0;
  uint64_t end = larger(begin, edge_at(script.range_end));
  // How far it must read, to see the last edge or that there is no first.
  uint64_t needed = smaller(begin >= script.range_end ? script.range_end : end + 1, size);
  const char *expected = script.finish_fails ? "finish" : "";
  if (damage < needed) {
    expected = damage == script.claim_fails_at ? "claim" : "fill";
    end = larger(begin, damage);
  }
  bool run_fails = script.run_fails_at >= begin && script.run_fails_at < end;
  if (run_fails) {
    expected = "run";
    end = script.run_fails_at;
  }
  REQUIRE(outcome.output_size <= end - begin);
  REQUIRE(memcmp(outcome.output, script.input + begin, outcome.output_size) == 0);
  if (job.holder.is_stopped) return;
  REQUIRE(outcome.output_size == end - begin && result->total.bytes == end - begin);
  REQUIRE(strcmp(result->failure.kind ? result->failure.message : "", expected) == 0);
  REQUIRE(outcome.ends == !*expected && (*expected || outcome.verified_up_to >= needed));
  REQUIRE(!run_fails || (result->blamed == end && result->blamed_line == line_at(end)));
}

// In one thread, and then on the workers.
START_TEST(any_order_failure_or_stop_gives_a_prefix_and_refunds_all) {
  dice = (struct random){test_seed()};
  for (int round = 0; round < (_i ? 200 : 3000); round++) {
    choose_script(_i);
    script_start();
    for (int i = 0; _i && i <= points_until_stop; i++) client_read();
    if (_i && points_until_stop >= 0) holder_stop(&job.holder, &(struct failure){0});
    struct pass_result result = script_finish();
    verify_result(&result);
  }
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("pass");
  tcase_set_timeout(tests, 120);
  tcase_add_checked_fixture(tests, script_open, script_close);
  tcase_add_loop_test(tests, a_settled_carry_passes_a_slow_read, 0, 2);
  tcase_add_loop_test(tests, later_chunks_run_ahead_and_retire_in_order, 0, MANNERS);
  tcase_add_test(tests, a_chunk_that_is_cut_short_passes_nothing_on);
  tcase_add_test(tests, a_chunk_that_is_claimed_during_a_failure_does_not_run);
  tcase_add_loop_test(tests, a_blocked_source_or_task_waits_for_a_wake, 0, 2);
  tcase_add_loop_test(tests, a_wake_just_before_blocking_is_not_lost, 0, 2);
  tcase_add_loop_test(tests, a_source_that_lacks_memory_waits_without_spinning, 0, 4);
  tcase_add_test(tests, a_decoder_leaves_its_chunks_to_free_workers);
  tcase_add_test(tests, an_unread_job_stops_reading);
  tcase_add_loop_test(tests, any_order_failure_or_stop_gives_a_prefix_and_refunds_all, 0, 2);
  Suite *suite = suite_create("pass");
  suite_add_tcase(suite, tests);
  return suite;
}
