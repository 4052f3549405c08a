// Cuts a socket's bytes into frames, and gives each frame the descriptors that came with it.
//
// The kernel ends a receive at the first bytes that carry descriptors. As nothing is received while
// a whole frame is buffered, the descriptors of at most two frames wait here.
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/frame.h"

enum {
  FIRST_CAPACITY = 16 << 10,
  KEPT_CAPACITY = 256 << 10,  // a larger buffer is freed when it empties
};

struct frame_header {
  uint32_t size, fd_count;
};

const char *frame_status_text(enum frame_status status) {
  switch (status) {
    case FRAME_OK:
      return "no error";
    case FRAME_AGAIN:
      return "the socket is not ready";
    case FRAME_CLOSED:
      return "the connection was closed";
    case FRAME_FAILED:
      return strerror(errno);
    case FRAME_TOO_LARGE:
      return "a frame is over the size limit";
    case FRAME_BAD_FDS:
      return "a frame came with the wrong number of descriptors";
    case FRAME_LOST_FDS:
      return "descriptors were lost, as too many files are open";
  }
  return "unknown error";
}

size_t frame_reader_buffered(const struct frame_reader *reader) {
  return reader->end - reader->begin;
}

// Judges the first buffered frame as early as its bytes allow. FRAME_OK means that it is whole.
static enum frame_status reader_peek(const struct frame_reader *reader,
                                     struct frame_header *header) {
  size_t buffered = frame_reader_buffered(reader);
  if (buffered < FRAME_HEADER_SIZE) {
    size_t allowed = buffered > 0 ? FRAME_MAX_FDS : 0;
    return reader->fd_count > allowed ? FRAME_BAD_FDS : FRAME_AGAIN;
  }
  memcpy(header, reader->bytes + reader->begin, FRAME_HEADER_SIZE);
  header->size = le32toh(header->size);
  header->fd_count = le32toh(header->fd_count);
  if (header->size > reader->max_size) return FRAME_TOO_LARGE;
  if (header->fd_count > FRAME_MAX_FDS || header->fd_count > reader->fd_count) return FRAME_BAD_FDS;

  size_t body = buffered - FRAME_HEADER_SIZE;
  bool followed = body > header->size;
  if (!followed && reader->fd_count > header->fd_count) return FRAME_BAD_FDS;
  return body < header->size ? FRAME_AGAIN : FRAME_OK;
}

// The buffer grows only as bytes arrive, so a header alone cannot claim memory.
static bool reader_make_room(struct frame_reader *reader) {
  if (reader->begin > 0) {
    reader->end -= reader->begin;
    memmove(reader->bytes, reader->bytes + reader->begin, reader->end);
    reader->begin = 0;
  }
  size_t capacity = reader->capacity;
  if (capacity == 0 || (reader->end == 0 && capacity > KEPT_CAPACITY)) {
    capacity = FIRST_CAPACITY;
  } else if (reader->end == capacity) {
    size_t most = FRAME_HEADER_SIZE + reader->max_size;
    capacity = 2 * capacity < most ? 2 * capacity : most;
  } else {
    return true;
  }
  uint8_t *bytes = realloc(reader->bytes, capacity);
  if (!bytes) return false;
  reader->bytes = bytes;
  reader->capacity = capacity;
  return true;
}

static enum frame_status reader_keep_fds(struct frame_reader *reader, struct msghdr *received) {
  size_t count = 0;
  struct cmsghdr *control = CMSG_FIRSTHDR(received);
  if (control && control->cmsg_level == SOL_SOCKET && control->cmsg_type == SCM_RIGHTS) {
    count = (control->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    memcpy(reader->fds + reader->fd_count, CMSG_DATA(control), count * sizeof(int));
    reader->fd_count += count;
  }
  if (!(received->msg_flags & MSG_CTRUNC)) return FRAME_OK;
  return count == FRAME_MAX_FDS ? FRAME_BAD_FDS : FRAME_LOST_FDS;
}

enum frame_status frame_reader_fill(struct frame_reader *reader, int socket, bool wait) {
  struct frame_header header;
  enum frame_status status = reader_peek(reader, &header);
  if (status != FRAME_AGAIN) return status;
  if (!reader_make_room(reader)) return FRAME_FAILED;

  _Alignas(struct cmsghdr) char control[CMSG_SPACE(FRAME_MAX_FDS * sizeof(int))];
  struct iovec room = {reader->bytes + reader->end, reader->capacity - reader->end};
  struct msghdr received = {
      .msg_iov = &room, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  ssize_t size = recvmsg(socket, &received, MSG_CMSG_CLOEXEC | (wait ? 0 : MSG_DONTWAIT));
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return FRAME_AGAIN;
  if (size < 0) return errno == ECONNRESET ? FRAME_CLOSED : FRAME_FAILED;
  if (size == 0) return FRAME_CLOSED;
  reader->end += (size_t)size;
  return reader_keep_fds(reader, &received);
}

enum frame_status frame_reader_next(struct frame_reader *reader, struct frame *frame) {
  struct frame_header header;
  enum frame_status status = reader_peek(reader, &header);
  if (status != FRAME_OK) return status;

  frame->message = reader->bytes + reader->begin + FRAME_HEADER_SIZE;
  frame->size = header.size;
  frame->fd_count = header.fd_count;
  for (size_t i = 0; i < frame->fd_count; i++) frame->fds[i] = frame_reader_take_fd(reader);
  reader->begin += FRAME_HEADER_SIZE + frame->size;
  return FRAME_OK;
}

int frame_reader_take_fd(struct frame_reader *reader) {
  if (reader->fd_count == 0) return -1;
  int fd = reader->fds[0];
  reader->fd_count--;
  memmove(reader->fds, reader->fds + 1, reader->fd_count * sizeof(int));
  return fd;
}

void frame_reader_destroy(struct frame_reader *reader) {
  while (reader->fd_count > 0) close(frame_reader_take_fd(reader));
  free(reader->bytes);
  *reader = (struct frame_reader){.max_size = reader->max_size};
}
