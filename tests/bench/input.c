// Where inputs are kept, and how their blocks are filled. content.c writes the records.
#include "tests/bench/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/bench/measure.h"

void input_open_memory(struct input *input, size_t size) {
  *input = (struct input){.data = pages_allocate(size), .size = size, .fd = -1};
}

// Real writes, so that the file is cached as any other is, and a full disk is no SIGBUS later.
static int file_write_zeros(int fd, size_t size) {
  static uint8_t zeros[BLOCK_SIZE];
  for (ssize_t written; size > 0; size -= written) {
    written = write(fd, zeros, size_min(size, sizeof zeros));
    if (written < 0) return -1;
  }
  return lseek(fd, 0, SEEK_SET) < 0 ? -1 : 0;
}

bool input_open_file(struct input *input, size_t size, const char *directory,
                     struct failure *failure) {
  int fd = directory ? open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)
                     : memfd_create("cleave-bench", MFD_CLOEXEC);
  if (fd < 0) return fail(failure, FAILURE_IO, "cannot make a file: %s", strerror(errno));
  int status = directory ? file_write_zeros(fd, size) : ftruncate(fd, (off_t)size);
  void *data = status ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (data == MAP_FAILED) {
    fail(failure, FAILURE_IO, "cannot make a file of %zu bytes: %s", size, strerror(errno));
    close(fd);
    return false;
  }
  *input = (struct input){.data = data, .size = size, .fd = fd};
  return true;
}

void input_close(struct input *input) {
  if (!input->data) return;
  if (input->fd < 0) {
    pages_free(input->data, input->size);
  } else {
    munmap(input->data, input->size);
    close(input->fd);
  }
  *input = (struct input){0};
}

size_t input_block_count(const struct input *input) {
  return input->size < BLOCK_SIZE ? 1 : input->size / BLOCK_SIZE;
}

struct block input_block(const struct input *input, size_t i) {
  size_t begin = i * BLOCK_SIZE;
  size_t size = i + 1 == input_block_count(input) ? input->size - begin : BLOCK_SIZE;
  return (struct block){input->data + begin, size, begin};
}

// Writes records until another might not fit, then the last once more, padded to the block's end.
static void block_fill(void *context, size_t i) {
  const struct input *input = context;
  const struct content *content = input->content;
  struct block block = input_block(input, i);
  uint8_t *end = input->data + block.position + block.size;
  struct random seeds = {i};
  struct pen pen = {.at = input->data + block.position, .random = {random_next(&seeds)}};
  struct pen last;
  do {
    last = pen;
    content->write_record(content, &pen);
  } while ((size_t)(end - pen.at) >= content->longest);
  last.padding = end - pen.at;
  content->write_record(content, &last);
}

void input_fill(struct input *input, const struct content *content) {
  if (input->content == content) return;
  input->content = content;
  parallel_for(input_block_count(input), block_fill, input);
  if (content->ends) {
    input->data[0] = content->ends[0];
    input->data[input->size - 1] = content->ends[1];
  }
  if (input->fd >= 0) fsync(input->fd);  // or the disk would be busy during the timed runs
}
