// Transducers: each output, streams in pieces, and the least and the most that a machine can write.
#include <signal.h>
#include <string.h>

#include "tests/socket/sample.h"
#include "tests/support/random.h"

static const char SQUEEZE[] =
    "word [ \\r] gap  \"_\"\n"
    "word any    word $\n"
    "gap  [ \\r] gap\n"
    "gap  any    word \"<\" $\n"
    "word end    word \".\"\n";

static void outcome_emit(struct outcome *outcome, char byte, size_t index) {
  blob_add(&outcome->data, &byte, 1);
  blob_add_value(&outcome->values, (int64_t)index);
}

static struct outcome squeeze_by_hand(struct blob input) {
  struct outcome expected = {0};
  bool in_gap = false;
  for (size_t i = 0; i < input.size; i++) {
    bool blank = input.data[i] == ' ' || input.data[i] == '\r';
    if (blank != in_gap) outcome_emit(&expected, blank ? '_' : '<', i);
    if (!blank) outcome_emit(&expected, input.data[i], i);
    in_gap = blank;
  }
  if (!in_gap) outcome_emit(&expected, '.', input.size);
  return expected;
}

static struct cleave_options machine_options(const char *text, enum cleave_result result) {
  return *CLEAVE_OPTIONS(.machine_text = {text, strlen(text)}, .result = result);
}

START_TEST(each_output_alone_and_together) {
  struct blob input = sample_make(SAMPLE_NEWLINE, 300000).text;
  struct outcome expected = squeeze_by_hand(input);
  struct cleave_options options = machine_options(SQUEEZE, _i);
  bool has_bytes = _i == CLEAVE_OUTPUT_BYTES || _i == CLEAVE_OUTPUT_BYTES_AND_INDEXES;
  bool has_indexes = _i == CLEAVE_OUTPUT_INDEXES || _i == CLEAVE_OUTPUT_BYTES_AND_INDEXES;
  enum route last = test_engine == CLEAVE_ENGINE_CUDA ? FROM_GPU_BUFFER : FROM_HOST_BUFFER;
  for (enum route route = FROM_FILE; route <= last; route++) {
    options.chunk_size = route % 2 ? 4099 : 0;
    options.offset_width = route == FROM_MEMORY ? 32 : 64;
    struct outcome outcome = job_run(input, route, &options);
    blob_assert_equal(outcome.data, has_bytes ? expected.data : (struct blob){0}, "bytes");
    blob_assert_equal(outcome.values, has_indexes ? expected.values : (struct blob){0}, "indexes");
    ck_assert_uint_eq(outcome.report.count, expected.data.size);
  }
}
END_TEST

// The first piece holds the head, and those after it are 0 to 99 bytes.
static struct outcome job_run_in_pieces(struct blob input, struct cleave_options options) {
  struct random random = {test_seed()};
  struct outcome whole = {0};
  size_t done = 0;
  for (size_t size = 40; done < input.size || options.more; size = random_below(&random, 100)) {
    options.more = size <= input.size - done;
    struct blob piece = blob_of(input.data + done, options.more ? size : input.size - done);
    struct outcome outcome = job_try(piece, size % 2 ? FROM_PIPE : FROM_MEMORY, &options);
    blob_add(&whole.data, outcome.data.data, outcome.data.size);
    blob_add(&whole.values, outcome.values.data, outcome.values.size);
    whole.error = outcome.error;
    if (whole.error.code != CLEAVE_OK) break;
    options.carry = (struct cleave_bytes){outcome.carry.data, outcome.carry.size};
    done += piece.size;
  }
  return whole;
}

START_TEST(pieces_give_what_the_whole_does) {
  static const char *const MACHINES[] = {NULL, "json-minify", "newlines", "csv-to-tsv"};
  struct cleave_options options = machine_options(SQUEEZE, CLEAVE_OUTPUT_BYTES_AND_INDEXES);
  if (MACHINES[_i]) options = *CLEAVE_OPTIONS(.machine = MACHINES[_i], .result = options.result);
  struct blob input = blob_of_text("\xef\xbb\xbf");
  blob_add_text(&input, blob_repeat("1;\"a b\r\n\"\"\";c  d\r\n\xef\xbb\xbf;;\r", 100).data);
  if (_i == 3) options.separator = CLEAVE_LITERAL(";");

  struct outcome whole = job_run(input, FROM_MEMORY, &options);
  struct outcome pieces = job_run_in_pieces(input, options);
  assert_done(&pieces.error);
  ck_assert_uint_gt(whole.data.size, input.size / 2);
  blob_assert_equal(pieces.data, whole.data, "bytes");
  blob_assert_equal(pieces.values, whole.values, "indexes");
}
END_TEST

START_TEST(pieces_keep_the_json_stack) {
  struct blob input = blob_repeat("[{\"k\":", 300), tokens = blob_repeat("[{Kk", 300);
  blob_add_text(&input, "12.5e3");
  blob_add_text(&tokens, "Vv");
  blob_add_text(&input, blob_repeat("},\"\\u00e9\"]", 300).data);
  blob_add_text(&tokens, blob_repeat("}Ss]", 300).data);
  struct outcome pieces = job_run_in_pieces(
      input, *CLEAVE_OPTIONS(.machine = "json-tokens", .result = CLEAVE_OUTPUT_BYTES));
  assert_done(&pieces.error);
  blob_assert_equal(pieces.data, tokens, "tokens");
}
END_TEST

START_TEST(tokens_of_lines_do_not_depend_on_chunks) {
  struct blob input = {0}, tokens = {0};
  for (size_t i = 0; i < 300; i++) {
    size_t depth = 1 + (i % 50 == 7 ? 1000 : i % 5);
    blob_add_text(&input, blob_repeat("[ \"a long enough string\",", depth).data);
    blob_add_text(&tokens, blob_repeat("[Ss", depth).data);
    blob_add_text(&input, i % 3 ? "1" : "}");
    blob_add_text(&tokens, i % 3 ? "Vv" : "!");
    blob_add_text(&input, blob_repeat("]", depth).data);
    if (i % 3) blob_add_text(&tokens, blob_repeat("]", depth).data);
    blob_add_text(&input, "\n");
    blob_add_text(&tokens, "\n");
  }
  const uint64_t chunk_sizes[] = {64, 4099, 20011};
  struct outcome outcome =
      job_run(input, _i % 2 ? FROM_PIPE : FROM_FILE,
              CLEAVE_OPTIONS(.machine = "jsonl-tokens", .result = CLEAVE_OUTPUT_BYTES,
                             .chunk_size = chunk_sizes[_i]));
  blob_assert_equal(outcome.data, tokens, "tokens");
}
END_TEST

START_TEST(later_piece_names_the_open_record) {
  struct blob input = blob_repeat("a;b\n", 100);
  blob_add_text(&input, "c;\"");
  blob_add_text(&input, blob_repeat("d\n", 200).data);
  struct outcome pieces =
      job_run_in_pieces(input, *CLEAVE_OPTIONS(.machine = "csv-fields", .separator = {";", 1},
                                               .result = CLEAVE_OUTPUT_BYTES));
  assert_error(&pieces.error, CLEAVE_ERROR_INPUT, "400");
  ck_assert_int_eq(pieces.error.position, 400);
}
END_TEST

START_TEST(failure_follows_the_output_before_it) {
  struct blob input = blob_repeat("abc", 1000000);
  input.data[2000003] = 'x';
  struct cleave_options options = machine_options("a \"x\" fail\na any a $\n", CLEAVE_OUTPUT_BYTES);
  options.chunk_size = _i ? 30011 : 0;
  struct outcome outcome = job_try(input, FROM_FILE, &options);
  assert_error(&outcome.error, CLEAVE_ERROR_INPUT, "2000003");
  ck_assert_int_eq(outcome.error.position, 2000003);
  blob_assert_equal(outcome.data, blob_of(input.data, 2000003), "output");
}
END_TEST

START_TEST(no_output_at_all) {
  struct blob input = blob_repeat("abc", 5000000);
  struct cleave_options options = machine_options("a any a\n", CLEAVE_OUTPUT_BYTES_AND_INDEXES);
  struct outcome outcome = job_run(input, _i ? FROM_PIPE : FROM_FILE, &options);
  ck_assert_uint_eq(outcome.data.size + outcome.values.size + outcome.report.count, 0);
  ck_assert_uint_eq(outcome.report.input_bytes, input.size);
}
END_TEST

START_TEST(sixteen_bytes_for_each_through_the_smallest_ring) {
  const char *gpu_flag = test_engine == CLEAVE_ENGINE_CUDA ? NULL : "--no-gpu";
  struct server server = server_start(ARGUMENTS("--ring-size", "256K", gpu_flag));
  cleave_disconnect(test_client);
  test_client = server_connect(&server);

  struct blob input = sample_make(SAMPLE_LOG, 200000).text;
  struct outcome expected = {0};
  for (size_t i = 0; i < input.size; i++) {
    for (const char *text = "0123456789abcde"; *text; text++) outcome_emit(&expected, *text, i);
    outcome_emit(&expected, input.data[i], i);
  }
  struct cleave_options options =
      machine_options("a any a \"0123456789abcde\" $\n", CLEAVE_OUTPUT_BYTES_AND_INDEXES);
  for (enum route route = FROM_FILE; route <= FROM_PIPE; route++) {
    struct outcome outcome = job_run(input, route, &options);
    blob_assert_equal(outcome.data, expected.data, "bytes");
    blob_assert_equal(outcome.values, expected.values, "indexes");
  }
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
}
END_TEST

void transduce_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, each_output_alone_and_together, CLEAVE_OUTPUT_BYTES,
                      CLEAVE_OUTPUT_COUNT + 1);
  tcase_add_loop_test(tests, pieces_give_what_the_whole_does, 0, 4);
  tcase_add_test(tests, pieces_keep_the_json_stack);
  tcase_add_loop_test(tests, tokens_of_lines_do_not_depend_on_chunks, 0, 3);
  tcase_add_test(tests, later_piece_names_the_open_record);
  tcase_add_loop_test(tests, failure_follows_the_output_before_it, 0, 2);
  tcase_add_loop_test(tests, no_output_at_all, 0, 2);
  tcase_add_test(tests, sixteen_bytes_for_each_through_the_smallest_ring);
}
