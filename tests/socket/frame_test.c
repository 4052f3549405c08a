// The framing alone, across a socket pair.
#include "proto/frame.h"

#include <sys/socket.h>
#include <unistd.h>

#include "proto/arena.h"
#include "proto/cleave.pb-c.h"
#include "tests/socket/outcome.h"
#include "tests/support/random.h"

enum { FRAME_COUNT = 400 };

static size_t size_for(uint64_t id) {
  struct random random = {test_seed() + id};
  return random_below(&random, id % 50 == 0 ? 700000 : 300);
}

// Every third frame has a descriptor, whose offset is the frame's id.
static void frame_add(struct frame_writer *writer, uint64_t id) {
  Cleave__Wire__Submit submit = CLEAVE__WIRE__SUBMIT__INIT;
  submit.has_data = submit.has_file_offset = true;
  submit.file_offset = id;
  submit.data = (ProtobufCBinaryData){size_for(id), (uint8_t *)blob_repeat("x", size_for(id)).data};
  if (id % 3 != 0) {
    ck_assert(frame_writer_add(writer, &submit.base));
    return;
  }
  int fd = file_holding((struct blob){0});
  lseek(fd, (off_t)id, SEEK_SET);
  ck_assert(frame_writer_add_with_fd(writer, &submit.base, fd, true));
}

static void frame_check(const struct frame *frame, struct arena *arena, uint64_t id) {
  const Cleave__Wire__Submit *submit =
      arena_unpack(arena, &cleave__wire__submit__descriptor, frame->message, frame->size);
  ck_assert(submit && submit->file_offset == id);
  blob_assert_equal(blob_of(submit->data.data, submit->data.len), blob_repeat("x", size_for(id)),
                    "data");
  ck_assert_uint_eq(frame->fd_count, id % 3 == 0);
  if (frame->fd_count == 0) return;
  ck_assert_int_eq(lseek(frame->fds[0], 0, SEEK_CUR), id);
  close(frame->fds[0]);
}

START_TEST(frames_keep_their_order_and_descriptors) {
  int ends[2];
  ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  int descriptors = process_fd_count(getpid());
  struct frame_writer writer = {0};
  struct frame_reader reader = {.max_size = FRAME_DEFAULT_MAX_SIZE};
  struct arena arena = {0};
  for (uint64_t added = 0, taken = 0; taken < FRAME_COUNT;) {
    for (int i = 0; i < 7 && added < FRAME_COUNT; i++) frame_add(&writer, added++);
    ck_assert_int_le(frame_writer_flush(&writer, ends[0]), FRAME_AGAIN);
    ck_assert_int_eq(frame_reader_fill(&reader, ends[1], false), FRAME_OK);
    struct frame frame;
    while (frame_reader_next(&reader, &frame) == FRAME_OK) frame_check(&frame, &arena, taken++);
  }
  ck_assert_int_eq(frame_reader_fill(&reader, ends[1], false), FRAME_AGAIN);

  frame_add(&writer, 0);
  shutdown(ends[1], SHUT_RDWR);
  ck_assert_int_eq(frame_writer_flush(&writer, ends[0]), FRAME_CLOSED);
  frame_writer_destroy(&writer);
  frame_reader_destroy(&reader);
  arena_destroy(&arena);
  ck_assert_int_eq(process_fd_count(getpid()), descriptors);
}
END_TEST

START_TEST(arena_refuses_a_message_that_swells) {
  struct arena arena = {0};
  struct blob few = blob_repeat("\x78\x01", 100), many = blob_repeat("\x78\x01", 100000);
  const ProtobufCMessageDescriptor *request = &cleave__wire__request__descriptor;
  ck_assert_ptr_null(arena_unpack(&arena, request, (uint8_t *)many.data, many.size));
  const ProtobufCMessage *message = arena_unpack(&arena, request, (uint8_t *)few.data, few.size);
  ck_assert(message && message->n_unknown_fields == 100);
  arena_destroy(&arena);
}
END_TEST

void frame_add_tests(TCase *tests) {
  tcase_add_test(tests, frames_keep_their_order_and_descriptors);
  tcase_add_test(tests, arena_refuses_a_message_that_swells);
}
