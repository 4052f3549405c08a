// The reader for a zstd file of many small frames that state their sizes.
//
// `defer` only walks the headers of a run of such frames, and leaves them to another thread. The
// run's last frame is decoded again with the next, for the margins. The serial reader takes all
// else, and also reads any run again that has failed, so every verdict and message is its own.
#include <pthread.h>

#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/codecs/decompressor.h"
#include "daemon/sources/codecs/zstd_frame.h"
#include "daemon/sources/common.h"

enum {
  FRAMES_PER_CHUNK = 8,  // keeps the repeated frame to an eighth
  LEAST_CHUNK = 2 * 1024 * 1024,
  LEAST_FRAMES = 4,                            // in a file, going by the first
  RETRY_SIZE = ZSTD_FRAME_MOST + 1024 * 1024,  // a serial reader with its buffers
};

// The first damage that any run has met.
struct damage {
  pthread_mutex_t lock;  // is held while a run is read again, so one RETRY_SIZE serves all
  uint64_t position;     // where its frame's content starts
  struct failure failure;
};

struct zstd_parallel {
  struct reader reader;
  struct reader_type type;
  struct origin *origin;
  struct decompressor *serial;  // after a run it lags, at the start of the last frame
  uint64_t position;            // of the next byte that comes out
  uint64_t runs_end;            // the position behind the last run
  uint64_t walked_in_vain;      // no run worth deferring starts in front of this offset
  struct damage damage;
};

// One step toward the bytes from `position` on.
static enum progress serial_read_at(struct decompressor *serial, uint64_t position, uint8_t *to,
                                    size_t room, size_t *got, struct failure *failure) {
  uint64_t lag = position - serial->given;
  struct reader *reader = &serial->reader;
  enum progress progress =
      reader->type->read(reader, to, lag > 0 ? smaller(lag, room) : room, got, failure);
  if (lag > 0) *got = 0;
  return progress;
}

static enum progress parallel_read(struct reader *reader, uint8_t *to, size_t room, size_t *got,
                                   struct failure *failure) {
  struct zstd_parallel *zstd = (struct zstd_parallel *)reader;
  enum progress progress = serial_read_at(zstd->serial, zstd->position, to, room, got, failure);
  zstd->position += *got;
  return progress;
}

// The fills have checked the frames of all runs.
static enum progress parallel_verify(struct reader *reader, uint64_t unused,
                                     struct failure *failure) {
  struct zstd_parallel *zstd = (struct zstd_parallel *)reader;
  uint64_t used = excess(zstd->position, unused);
  if (used > zstd->damage.position) {
    *failure = zstd->damage.failure;
    return PROGRESS_FAILED;
  }
  struct reader *serial = &zstd->serial->reader;
  return used <= zstd->runs_end ? PROGRESS_DONE : serial->type->verify(serial, unused, failure);
}

struct run {
  struct zstd_frame first, last;
  size_t size;
};

static struct run run_walk(const struct zstd_parallel *zstd, uint64_t offset, uint64_t room) {
  uint64_t max_window = decompressor_max_window(zstd->serial);
  struct run run = {.last.end = offset};
  struct zstd_frame frame;
  while (zstd_frame_measure(zstd->origin, run.last.end, max_window, &frame) &&
         run.size + frame.size <= room) {
    if (run.size == 0) run.first = frame;
    run.last = frame;
    run.size += frame.size;
  }
  return run;
}

// A run starts with the frame that the serial reader is in.
static bool parallel_defer(struct reader *reader, uint8_t *to, size_t room, size_t overlap,
                           struct deferred *deferred) {
  (void)to;
  struct zstd_parallel *zstd = (struct zstd_parallel *)reader;
  struct decompressor *serial = zstd->serial;
  uint64_t offset = serial->in_member ? serial->member_offset : serial->input.position;
  if (offset < zstd->walked_in_vain) return false;

  uint64_t skip = zstd->position - serial->verified;
  struct run run = run_walk(zstd, offset, skip + room);
  size_t size = excess(run.size, skip);
  if (size == 0 || skip > run.first.size || size < larger(run.first.size, 2 * run.last.size)) {
    zstd->walked_in_vain = larger(offset, run.last.offset) + 1;
    return false;
  }
  *deferred =
      (struct deferred){.size = size, .offset = offset, .skip = skip, .position = zstd->position};
  zstd->runs_end = zstd->position + size;
  zstd->position = zstd->runs_end - overlap;
  decompressor_release(serial);
  decompressor_seek(serial, run.last.offset, zstd->runs_end - run.last.size);
  return true;
}

static enum progress serial_read_run(struct decompressor *serial, const struct deferred *run,
                                     uint8_t *to, size_t *got, struct failure *failure) {
  decompressor_seek(serial, run->offset, run->position - run->skip);
  enum progress progress = PROGRESS_AGAIN;
  for (size_t made; progress == PROGRESS_AGAIN && *got < run->size; *got += made) {
    progress =
        serial_read_at(serial, run->position + *got, to + *got, run->size - *got, &made, failure);
  }
  if (progress == PROGRESS_DONE && *got < run->size) {
    fail_input_changed(failure);
    return PROGRESS_FAILED;
  }
  while (progress == PROGRESS_AGAIN) {
    progress = serial->reader.type->verify(&serial->reader, 0, failure);
  }
  return progress;
}

// With the lock held. Its memory was reserved at the start, since a fill cannot ask.
static void run_retry(struct zstd_parallel *zstd, const struct deferred *run, uint8_t *to,
                      size_t *got, struct failure *failure) {
  struct source_options options = {.max_zstd_window = ZSTD_FRAME_MOST};
  struct reservation reservation = {.options = &options};
  struct reader *reader;
  *got = 0;
  if (decompressor_open(&zstd_codec, zstd->origin, 0, &reservation, &reader, failure) !=
      PROGRESS_DONE) {
    return;
  }
  struct decompressor *serial = (struct decompressor *)reader;
  if (serial_read_run(serial, run, to, got, failure) == PROGRESS_FAILED &&
      serial->verified < zstd->damage.position) {
    zstd->damage.position = serial->verified;
    zstd->damage.failure = *failure;
  }
  reader->type->close(reader);
}

// If only the last checksum is wrong, the next chunk meets that, after the bytes of the margin.
static bool parallel_complete(const struct reader *reader, const struct deferred *run, uint8_t *to,
                              size_t *got, struct failure *failure) {
  struct zstd_parallel *zstd = (struct zstd_parallel *)reader;
  if (zstd_frames_decode(zstd->origin, run->offset, run->skip, to, run->size)) return true;
  struct failure cause;
  pthread_mutex_lock(&zstd->damage.lock);
  run_retry(zstd, run, to, got, &cause);
  pthread_mutex_unlock(&zstd->damage.lock);
  if (*got < run->size) *failure = cause;
  return *got == run->size;
}

static void parallel_close(struct reader *reader) {
  struct zstd_parallel *zstd = (struct zstd_parallel *)reader;
  zstd->serial->reader.type->close(&zstd->serial->reader);
  pthread_mutex_destroy(&zstd->damage.lock);
  free(zstd);
}

// By the first frame, or 0 if the file is for one core. A power of two, so that pooled pages fit.
static size_t chunk_size_for(const struct origin *origin, const struct source_options *options) {
  struct zstd_frame first;
  if (options->most_chunk < LEAST_CHUNK || !origin_is_seekable(origin) || origin->on_device ||
      !zstd_frame_measure(origin, 0, options->max_zstd_window, &first) ||
      origin->size < LEAST_FRAMES * first.end) {
    return 0;
  }
  size_t size = LEAST_CHUNK;
  while (size < FRAMES_PER_CHUNK * first.size) size *= 2;
  return size <= options->most_chunk ? size : 0;
}

enum progress zstd_open(struct origin *origin, struct reservation *reservation,
                        struct reader **reader, struct failure *failure) {
  size_t chunk_size = chunk_size_for(origin, reservation->options);
  if (chunk_size == 0) {
    return decompressor_open(&zstd_codec, origin, 0, reservation, reader, failure);
  }
  size_t size = sizeof(struct zstd_parallel) + RETRY_SIZE;
  if (!reservation_add(reservation, size)) return PROGRESS_BLOCKED;
  struct zstd_parallel *zstd = allocate(sizeof *zstd, failure);
  struct reader *serial;
  enum progress progress =
      zstd ? decompressor_open(&zstd_codec, origin, 0, reservation, &serial, failure)
           : PROGRESS_FAILED;
  if (progress != PROGRESS_DONE) {
    free(zstd);
    reservation_remove(reservation, size);
    return progress;
  }
  *zstd = (struct zstd_parallel){
      .reader.type = &zstd->type,
      .type = {parallel_read, parallel_verify, parallel_close, parallel_defer, parallel_complete,
               .least_chunk = chunk_size},
      .origin = origin,
      .serial = (struct decompressor *)serial,
      .damage = {PTHREAD_MUTEX_INITIALIZER, .position = UINT64_MAX},
  };
  *reader = &zstd->reader;
  return PROGRESS_DONE;
}
