// A machine that changes nothing is not run: its input is copied into the buffer. That must give
// what the machine gives in batches. On the CUDA engine, GPU buffers too.
#include <unistd.h>

#include "tests/socket/pack.h"
#include "tests/socket/sample.h"

static const char COPYING[] = "all any all $";

struct load {
  enum cleave_place place;
  struct cleave_buffer *buffer;
};

static bool supply(void *context, uint64_t data_size, uint64_t values_size,
                   struct cleave_output *output) {
  struct load *load = context;
  ck_assert_uint_eq(values_size, 0);
  load->buffer = buffer_create(data_size, load->place);
  if (data_size > 0) output->data = load->buffer;
  return true;
}

static enum cleave_place place_for(int turn) {
  return turn % 2 && test_engine == CLEAVE_ENGINE_CUDA ? CLEAVE_ON_GPU : CLEAVE_ON_HOST;
}

static struct cleave_options options_for(const char *machine) {
  struct blob text = blob_of_text(machine);
  return *CLEAVE_OPTIONS(.result = CLEAVE_OUTPUT_BYTES, .machine_text = {text.data, text.size},
                         .chunk_size = 30011);
}

static struct blob buffer_content(struct cleave_buffer *buffer) {
  uint64_t size = cleave_buffer_size(buffer);
  struct cleave_buffer *copy = buffer_create(size, CLEAVE_ON_HOST);
  ck_assert(cleave_buffer_copy(copy, 0, buffer, 0, size, NULL));
  return blob_of(size ? cleave_buffer_data(copy) : "", size);
}

// Into a buffer of the size that the daemon asks for, and into one that has a byte to spare.
static void assert_loads(struct blob input, enum route route, struct cleave_options options,
                         enum cleave_place place) {
  struct outcome expected = job_run(input, FROM_FILE, &options);
  if (route != FROM_PIPE) {
    struct load load = {.place = place};
    options.supply = supply;
    options.context = &load;
    ck_assert_uint_eq(job_run(input, route, &options).report.count, expected.data.size);
    blob_assert_equal(buffer_content(load.buffer), expected.data, "the supplied buffer");
  }
  options.supply = NULL;
  options.output.data = buffer_create(expected.data.size + 1, place);
  struct cleave_report report = job_run(input, route, &options).report;
  ck_assert_uint_eq(report.data_size, expected.data.size);
  ck_assert_uint_eq(report.input_bytes, expected.report.input_bytes);
  blob_add(&expected.data, "", 1);
  blob_assert_equal(buffer_content(options.output.data), expected.data, "the given buffer");
}

START_TEST(a_load_takes_every_route) {
  enum route route = _i / 2;
  if (route == FROM_GPU_BUFFER && test_engine != CLEAVE_ENGINE_CUDA) route = FROM_HOST_BUFFER;
  assert_loads(sample_make(SAMPLE_CSV, 300000).text, route, options_for(COPYING), place_for(_i));
  assert_loads(blob_of_text("x"), route, options_for(COPYING), place_for(_i));
  assert_loads(blob_of_text(""), route, options_for(COPYING), place_for(_i));
}
END_TEST

START_TEST(a_load_decompresses_and_decodes) {
  struct blob text = blob_repeat("naïve, 12345\n", 20000);
  struct cleave_options options = options_for(COPYING);
  for (enum packing packing = 0; packing < PACKINGS; packing++) {
    assert_loads(blob_pack(text, packing, &(struct blob){0}), FROM_FILE, options, place_for(_i));
  }
  assert_loads(blob_of_text("\xef\xbb\xbfmarked"), FROM_FILE, options, place_for(_i));
  options.encoding = "utf-16";
  assert_loads(blob_widen(text), FROM_FILE, options, place_for(_i));
  options.encoding = "latin1";
  assert_loads(text, FROM_PIPE, options, place_for(_i));
}
END_TEST

START_TEST(a_load_takes_a_virtual_range) {
  struct blob members = {0};
  struct blob packed = blob_pack(sample_make(SAMPLE_CSV, 300000).text, BGZF, &members);
  struct cleave_virtual_range range = {blob_value(members, 2) << 16 | 77,
                                       blob_value(members, 7) << 16 | 5};
  struct cleave_options options = options_for(COPYING);
  options.virtual_range = &range;
  assert_loads(packed, FROM_FILE, options, place_for(_i));
}
END_TEST

START_TEST(a_machine_that_changes_anything_is_run) {
  static const char *const MACHINES[] = {
      "all \"q\" all \"Q\"\nall any all $",
      "all \"q\" all\nall any all $",
      "all \"q\" all $ $\nall any all $",
      "all any all $\nall end all \"!\"",
      "all \"q\" rest $\nall any all $\nrest any rest",
  };
  for (size_t i = 0; i < sizeof MACHINES / sizeof *MACHINES; i++) {
    assert_loads(blob_repeat("a quiz\n", 9000), FROM_FILE, options_for(MACHINES[i]), place_for(_i));
  }
}
END_TEST

START_TEST(a_load_fails_in_a_small_buffer) {
  struct blob input = blob_repeat("0123456789", 10000);
  const uint64_t sizes[] = {0, 30011, input.size - 1};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    struct cleave_options options = options_for(COPYING);
    options.output.data = buffer_create(sizes[i], place_for(_i));
    struct outcome outcome = job_try(input, i % 2 ? FROM_PIPE : FROM_FILE, &options);
    assert_error(&outcome.error, CLEAVE_ERROR_LIMIT, "does not fit");
  }
}
END_TEST

static bool note_size_and_decline(void *context, uint64_t data_size, uint64_t values_size,
                                  struct cleave_output *output) {
  (void)values_size, (void)output;
  *(uint64_t *)context = data_size;
  return false;
}

// No test could wait for this many bytes to be counted.
START_TEST(a_plain_file_is_not_read_for_its_size) {
  uint64_t size = 1ULL << 50, asked = 0;
  struct cleave_options options = options_for(COPYING);
  options.supply = note_size_and_decline;
  options.context = &asked;
  int file = file_of_zeros(size);
  ck_assert(!cleave_finish(job_start(test_client, CLEAVE_FD(file), &options), NULL));
  close(file);
  ck_assert_uint_eq(asked, size);
}
END_TEST

void copy_add_tests(TCase *tests) {
  tcase_add_test(tests, a_plain_file_is_not_read_for_its_size);
  tcase_add_loop_test(tests, a_load_takes_every_route, 0, 2 * (FROM_GPU_BUFFER + 1));
  tcase_add_loop_test(tests, a_load_decompresses_and_decodes, 0, 2);
  tcase_add_loop_test(tests, a_load_takes_a_virtual_range, 0, 2);
  tcase_add_loop_test(tests, a_machine_that_changes_anything_is_run, 0, 2);
  tcase_add_loop_test(tests, a_load_fails_in_a_small_buffer, 0, 2);
}
