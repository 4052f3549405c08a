// Queues frames and sends them. A frame with a descriptor begins a system call of its own, so that
// the descriptor travels with the frame's first byte.
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/frame.h"

enum {
  FIRST_CAPACITY = 8 << 10,
  KEPT_CAPACITY = 256 << 10,  // a larger buffer is freed when it empties
};

struct frame_attachment {
  struct frame_attachment *next;
  uint64_t position;  // of its frame, among all the bytes that the writer sends
  int fd;
  bool owned;
};

size_t frame_writer_buffered(const struct frame_writer *writer) {
  return writer->end - writer->begin;
}

static bool writer_make_room(struct frame_writer *writer, size_t size) {
  if (writer->capacity - writer->end >= size) return true;

  // Twice the need, so that the copy is paid for by as many bytes added.
  size_t buffered = frame_writer_buffered(writer);
  size_t capacity = 2 * buffered + size + FIRST_CAPACITY;
  uint8_t *bytes = malloc(capacity);
  if (!bytes) return false;
  if (buffered > 0) memcpy(bytes, writer->bytes + writer->begin, buffered);
  free(writer->bytes);
  writer->bytes = bytes;
  writer->capacity = capacity;
  writer->begin = 0;
  writer->end = buffered;
  return true;
}

static bool writer_pack(struct frame_writer *writer, const ProtobufCMessage *message,
                        uint32_t fd_count) {
  size_t size = protobuf_c_message_get_packed_size(message);
  if (size > UINT32_MAX || !writer_make_room(writer, FRAME_HEADER_SIZE + size)) return false;
  uint32_t header[2] = {htole32((uint32_t)size), htole32(fd_count)};
  memcpy(writer->bytes + writer->end, header, FRAME_HEADER_SIZE);
  protobuf_c_message_pack(message, writer->bytes + writer->end + FRAME_HEADER_SIZE);
  writer->end += FRAME_HEADER_SIZE + size;
  return true;
}

bool frame_writer_add(struct frame_writer *writer, const ProtobufCMessage *message) {
  return writer_pack(writer, message, 0);
}

bool frame_writer_add_with_fd(struct frame_writer *writer, const ProtobufCMessage *message, int fd,
                              bool owned) {
  uint64_t position = writer->sent + frame_writer_buffered(writer);
  struct frame_attachment *attachment = malloc(sizeof *attachment);
  if (!attachment || !writer_pack(writer, message, 1)) {
    free(attachment);
    if (owned) close(fd);
    return false;
  }
  *attachment = (struct frame_attachment){.position = position, .fd = fd, .owned = owned};
  if (writer->first) {
    writer->last->next = attachment;
  } else {
    writer->first = attachment;
  }
  writer->last = attachment;
  return true;
}

static void writer_drop_attachment(struct frame_writer *writer) {
  struct frame_attachment *attachment = writer->first;
  writer->first = attachment->next;
  if (attachment->owned) close(attachment->fd);
  free(attachment);
}

// Sends the bytes up to the next descriptor that is not yet due.
static enum frame_status writer_send(struct frame_writer *writer, int socket) {
  struct iovec run = {writer->bytes + writer->begin, frame_writer_buffered(writer)};
  struct msghdr message = {.msg_iov = &run, .msg_iovlen = 1};
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};

  const struct frame_attachment *attachment = writer->first;
  bool due = attachment && attachment->position == writer->sent;
  if (due) {
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    struct cmsghdr header = {
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(control, &header, sizeof header);
    memcpy(control + CMSG_LEN(0), &attachment->fd, sizeof(int));
    attachment = attachment->next;
  }
  if (attachment) run.iov_len = attachment->position - writer->sent;

  ssize_t size = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return FRAME_AGAIN;
  if (size < 0) return errno == EPIPE || errno == ECONNRESET ? FRAME_CLOSED : FRAME_FAILED;
  if (due) writer_drop_attachment(writer);
  writer->begin += (size_t)size;
  writer->sent += (size_t)size;
  return FRAME_OK;
}

enum frame_status frame_writer_flush(struct frame_writer *writer, int socket) {
  while (frame_writer_buffered(writer) > 0) {
    enum frame_status status = writer_send(writer, socket);
    if (status != FRAME_OK) return status;
  }
  writer->begin = writer->end = 0;
  if (writer->capacity > KEPT_CAPACITY) frame_writer_destroy(writer);
  return FRAME_OK;
}

void frame_writer_destroy(struct frame_writer *writer) {
  while (writer->first) writer_drop_attachment(writer);
  free(writer->bytes);
  *writer = (struct frame_writer){0};
}
