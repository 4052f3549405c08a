// Loading a buffer, and mapping the daemon's GPU memory into this process.
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/include/cleave_gpu.h"
#include "tests/socket/sample.h"

// Copies to or from a view with the driver, as a user's program would. The pointers may be either
// kind.
static void device_copy(const struct cleave_gpu_view *view, void *to, const void *from,
                        size_t size) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  ck_assert_ptr_nonnull(driver);
  int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
  int (*set_current)(void *) = dlsym(driver, "cuCtxSetCurrent");
  int (*copy)(void *, const void *, size_t) = dlsym(driver, "cuMemcpy");
  int (*wait_for_all)(void) = dlsym(driver, "cuCtxSynchronize");
  void *context = NULL;
  ck_assert_int_eq(retain(&context, view->device), 0);
  ck_assert_int_eq(set_current(context), 0);
  ck_assert_int_eq(copy(to, from, size), 0);
  ck_assert_int_eq(wait_for_all(), 0);
}

static struct blob view_read(const struct cleave_gpu_view *view, size_t size) {
  struct blob content = blob_repeat("?", size);
  device_copy(view, content.data, view->data, size);
  return content;
}

static const struct cleave_gpu_view *view_of(struct cleave_buffer *buffer) {
  struct cleave_error error;
  const struct cleave_gpu_view *view = cleave_gpu_map(buffer, &error);
  if (!view) assert_done(&error);
  return view;
}

START_TEST(a_buffer_is_loaded_once_for_many_jobs) {
  enum cleave_place place = test_engine == CLEAVE_ENGINE_CUDA ? CLEAVE_ON_GPU : CLEAVE_ON_HOST;
  struct sample sample = sample_make(SAMPLE_CSV, 5 << 20);
  struct cleave_buffer *buffer = buffer_create(sample.text.size, place);
  int fd = _i ? pipe_holding(sample.text) : file_holding(sample.text);
  uint64_t size;
  struct cleave_error error;
  if (!cleave_buffer_load(buffer, CLEAVE_FD(fd), NULL, &size, &error)) assert_done(&error);
  close(fd);
  ck_assert_uint_eq(size, sample.text.size);
  for (enum cleave_result result = CLEAVE_OFFSETS; result <= CLEAVE_RECORDS; result++) {
    sample.options.result = result;
    struct outcome outcome =
        outcome_of(job_start(test_client, CLEAVE_BUFFER(buffer, size), &sample.options), result);
    assert_done(&outcome.error);
    sample_check(&sample, &sample.options, &outcome);
  }

  ck_assert(cleave_buffer_load(buffer, CLEAVE_MEMORY("\x1f\x8b", 2),
                               CLEAVE_OPTIONS(.compression = CLEAVE_COMPRESSION_NONE), &size,
                               NULL));
  ck_assert(!cleave_buffer_load(buffer, CLEAVE_MEMORY("\x1f\x8b", 2), NULL, &size, &error));
  assert_error(&error, CLEAVE_ERROR_INPUT, "gzip");
  ck_assert(
      !cleave_buffer_load(buffer_create(3, place), CLEAVE_MEMORY("four", 4), NULL, &size, &error));
  ck_assert_ptr_nonnull(strstr(error.message, "buffer"));
}
END_TEST

START_TEST(a_host_buffer_has_no_view_and_loads_no_driver) {
  struct cleave_error error;
  ck_assert_ptr_null(cleave_gpu_map(buffer_create(1, CLEAVE_ON_HOST), &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "on the host");
  ck_assert_ptr_null(cleave_gpu_map(NULL, NULL));
  cleave_gpu_unmap(NULL);
  ck_assert_ptr_null(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD));
}
END_TEST

START_TEST(a_job_reads_and_writes_mapped_buffers) {
  struct sample sample = sample_make(SAMPLE_CSV, 5 << 20);
  struct blob expected = job_run(sample.text, FROM_FILE, &sample.options).values;
  struct cleave_buffer *input = buffer_create(sample.text.size, CLEAVE_ON_GPU);
  sample.options.output.values = buffer_create(expected.size, CLEAVE_ON_GPU);
  const struct cleave_gpu_view *text = view_of(input);
  const struct cleave_gpu_view *offsets = view_of(sample.options.output.values);
  ck_assert_uint_eq(text->size, sample.text.size);
  device_copy(text, text->data, sample.text.data, sample.text.size);

  struct cleave_error error;
  struct cleave_job *job =
      job_start(test_client, CLEAVE_BUFFER(input, text->size), &sample.options);
  if (!cleave_finish(job, &error)) assert_done(&error);
  blob_assert_equal(view_read(offsets, expected.size), expected, "offsets");
  cleave_gpu_unmap(text);
  cleave_gpu_unmap(offsets);
}
END_TEST

START_TEST(a_view_outlives_its_buffer_and_daemon) {
  struct server server = server_start(ARGUMENTS("--workers", "2"));
  struct cleave_client *client = server_connect(&server);
  struct cleave_buffer *buffer = cleave_buffer_create(client, 4, CLEAVE_ON_GPU, NULL);
  uint64_t size;
  ck_assert(cleave_buffer_load(buffer, CLEAVE_MEMORY("kept", 4), NULL, &size, NULL));
  const struct cleave_gpu_view *view = view_of(buffer);
  cleave_buffer_close(buffer);

  // The next buffer is other memory, and holds zeros.
  const struct cleave_gpu_view *next =
      view_of(cleave_buffer_create(client, 4, CLEAVE_ON_GPU, NULL));
  ck_assert_mem_eq(view_read(next, 4).data, "\0\0\0\0", 4);
  cleave_gpu_unmap(next);
  server_stop(&server, SIGKILL);
  cleave_disconnect(client);
  ck_assert_str_eq(view_read(view, 4).data, "kept");
  cleave_gpu_unmap(view);
}
END_TEST

START_TEST(views_come_and_go_without_a_trace) {
  struct cleave_buffer *buffer = buffer_holding(blob_of_text("same"), CLEAVE_ON_GPU);
  const struct cleave_gpu_view *first = view_of(buffer);
  cleave_gpu_unmap(view_of(buffer_create(0, CLEAVE_ON_GPU)));
  int fd_count = process_fd_count(getpid());
  for (int i = 0; i < 20; i++) cleave_gpu_unmap(view_of(buffer));
  ck_assert_int_eq(process_fd_count(getpid()), fd_count);

  pid_t child = fork();
  if (child == 0) {
    cleave_gpu_unmap(first);
    _exit(cleave_gpu_map(buffer, NULL) != NULL);
  }
  int status = -1;
  waitpid(child, &status, 0);
  ck_assert_int_eq(status, 0);
  ck_assert_str_eq(view_read(first, 4).data, "same");
  cleave_gpu_unmap(first);
}
END_TEST

START_TEST(a_hidden_gpu_is_an_error) {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  struct cleave_error error;
  ck_assert_ptr_null(cleave_gpu_map(buffer_create(1, CLEAVE_ON_GPU), &error));
  assert_error(&error, CLEAVE_ERROR_UNAVAILABLE, "CUDA");
}
END_TEST

void load_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_buffer_is_loaded_once_for_many_jobs, 0, 2);
  tcase_add_test(tests, a_host_buffer_has_no_view_and_loads_no_driver);
}

void gpu_view_add_tests(TCase *tests) {
  tcase_add_test(tests, a_job_reads_and_writes_mapped_buffers);
  tcase_add_test(tests, a_view_outlives_its_buffer_and_daemon);
  tcase_add_test(tests, views_come_and_go_without_a_trace);
  tcase_add_test(tests, a_hidden_gpu_is_an_error);
}
