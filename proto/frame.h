// Frames on a Unix stream socket: a size, a count of descriptors, and one message.
//
// Both halves buffer, so that one system call moves many frames. Neither knows an event loop.
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  WIRE_VERSION = 1,
  FRAME_HEADER_SIZE = 8,
  FRAME_MAX_FDS = 8,
  FRAME_DEFAULT_MAX_SIZE = 8 << 20,
};

// Anything but the first two ends the connection.
enum frame_status {
  FRAME_OK,
  FRAME_AGAIN,      // no whole frame is buffered, or the socket is not ready
  FRAME_CLOSED,     // by the peer
  FRAME_FAILED,     // errno says why
  FRAME_TOO_LARGE,  // a message is over the reader's max_size
  FRAME_BAD_FDS,    // too many descriptors came, or not as many as a frame declared
  FRAME_LOST_FDS,   // the kernel dropped descriptors, as this process has too many open
};

// The cause in words. For FRAME_FAILED it reads errno.
const char *frame_status_text(enum frame_status status);

// The message is valid until the reader's next fill. The descriptors are the caller's to close.
struct frame {
  const uint8_t *message;
  size_t size;
  int fds[FRAME_MAX_FDS];
  size_t fd_count;
};

// Start from `(struct frame_reader){.max_size = N}`. The other members are private.
struct frame_reader {
  size_t max_size;  // of a message
  uint8_t *bytes;
  size_t capacity, begin, end;
  int fds[2 * FRAME_MAX_FDS];  // of a frame that is half read, and of the one after it
  size_t fd_count;
};

// Receives once, unless a frame is already buffered. With `wait` and a blocking socket it sleeps.
enum frame_status frame_reader_fill(struct frame_reader *reader, int socket, bool wait);

// Takes the next buffered frame, with no system call. Call it until FRAME_AGAIN: the socket does
// not poll as readable for what is buffered here.
enum frame_status frame_reader_next(struct frame_reader *reader, struct frame *frame);

// The bytes received and not yet taken. After FRAME_AGAIN, any at all mean half a frame.
size_t frame_reader_buffered(const struct frame_reader *reader);

// Gives up a descriptor that no frame has taken, or -1: for a caller that must not block in close.
int frame_reader_take_fd(struct frame_reader *reader);

// The memory that it holds.
static inline size_t frame_reader_size(const struct frame_reader *reader) {
  return reader->capacity;
}

void frame_reader_destroy(struct frame_reader *reader);

// Start from all zeros. The members are private.
struct frame_writer {
  uint8_t *bytes;
  size_t capacity, begin, end;
  uint64_t sent;  // bytes, in all
  struct frame_attachment *first, *last;
};

// These queue a frame, and return false if memory runs out. An `owned` descriptor is closed once
// it is sent, or on failure; another must stay open until then.
bool frame_writer_add(struct frame_writer *writer, const ProtobufCMessage *message);
bool frame_writer_add_with_fd(struct frame_writer *writer, const ProtobufCMessage *message, int fd,
                              bool owned);

// Sends what the socket takes now, without SIGPIPE. FRAME_OK means that nothing is left.
enum frame_status frame_writer_flush(struct frame_writer *writer, int socket);

size_t frame_writer_buffered(const struct frame_writer *writer);

// The memory that it holds.
static inline size_t frame_writer_size(const struct frame_writer *writer) {
  return writer->capacity;
}

void frame_writer_destroy(struct frame_writer *writer);
