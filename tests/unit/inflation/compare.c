#include "tests/unit/inflation/compare.h"

#include <stdio.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "daemon/base/basics.h"

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

struct stop {
  size_t offset, position;
  struct gzip_place place;
};

// zlib's content, and each place at which a header, a block or a trailer begins.
struct survey {
  uint8_t *content;
  size_t size, room;
  struct stop *stops;
  size_t count;
};

static void survey_add(struct survey *survey, struct stop stop) {
  if ((survey->count & (survey->count - 1)) == 0)
    survey->stops = reallocarray(survey->stops, 2 * survey->count + 1, sizeof stop);
  REQUIRE(survey->stops);
  survey->stops[survey->count++] = stop;
}

static int survey_step(struct survey *survey, z_stream *zlib) {
  if (survey->size == survey->room) {
    survey->room = 2 * survey->room + 4096;
    uint8_t *grown = realloc(survey->content, survey->room);
    REQUIRE(grown);
    survey->content = grown;
  }
  zlib->next_out = survey->content + survey->size;
  zlib->avail_out = (uInt)(survey->room - survey->size);
  int result = inflate(zlib, Z_BLOCK);
  survey->size = survey->room - zlib->avail_out;
  return result;
}

static struct survey survey_of(const uint8_t *data, size_t size) {
  enum { GZIP_WRAPPER = 16, UNUSED_BITS = 7, AFTER_LAST = 64, AT_BLOCK = 128 };
  struct survey survey = {0};
  z_stream zlib = {.next_in = data, .avail_in = (uInt)size};
  REQUIRE(inflateInit2(&zlib, MAX_WBITS + GZIP_WRAPPER) == Z_OK);
  survey_add(&survey, (struct stop){0});
  for (int result; (result = survey_step(&survey, &zlib)) == Z_OK || result == Z_STREAM_END;) {
    struct stop stop = {.offset = size - zlib.avail_in, .position = survey.size};
    if (result == Z_STREAM_END) {
      survey_add(&survey, stop);
      inflateReset(&zlib);
    } else if (zlib.data_type & AT_BLOCK) {
      bool is_last = zlib.data_type & AFTER_LAST;
      unsigned unused = is_last ? 0 : zlib.data_type & UNUSED_BITS;
      stop.offset -= unused > 0;
      stop.place = (struct gzip_place){is_last ? GZIP_TRAILER : GZIP_BLOCK, -unused % 8,
                                       (uint32_t)zlib.adler, zlib.total_out};
      survey_add(&survey, stop);
    }
  }
  inflateEnd(&zlib);
  return survey;
}

// Returns the stop at which the call has ended.
static const struct stop *survey_find(const struct survey *survey, const struct stop *from,
                                      const struct inflation *inflation) {
  struct gzip_place place = inflation->place;
  const struct stop *stop = from;
  while (stop->offset != from->offset + inflation->used || stop->place.bit != place.bit) {
    stop++;
    REQUIRE(stop < survey->stops + survey->count);
  }
  REQUIRE(stop->position == from->position + inflation->made);
  REQUIRE(stop->place.part == place.part && stop->place.size == place.size);
  REQUIRE(stop->place.crc == place.crc);
  return stop;
}

static const struct stop *compare_call(const struct offloader *device, const struct survey *survey,
                                       const struct stop *from, struct inflation inflation) {
  struct failure failure;
  size_t history = smaller(from->place.size, INFLATION_HISTORY);
  uint8_t *memory = device->allocate(device->context, history + inflation.room);
  const uint8_t *content = survey->content + from->position;
  REQUIRE(memory && device->copy(device->context, memory, content - history, history, &failure));
  inflation.output = memory + history;
  REQUIRE(device->inflate(device->context, &inflation, &failure));

  const struct stop *stop = survey_find(survey, from, &inflation);
  uint8_t *given = malloc(inflation.made + 1);
  REQUIRE(given && inflation.made <= inflation.room && inflation.used <= inflation.input_size);
  REQUIRE(device->copy(device->context, given, inflation.output, inflation.made, &failure));
  REQUIRE(memcmp(given, content, inflation.made) == 0);
  free(given);
  device->free(device->context, memory, history + inflation.room);
  return stop;
}

struct coverage inflation_compare(const struct offloader *device, const uint8_t *data, size_t size,
                                  struct window_sizes sizes) {
  enum { SPARE_ROOM = 70000 };  // for what lies behind damage
  struct survey survey = survey_of(data, size);
  struct coverage coverage = {0};
  for (const struct stop *from = survey.stops; from < survey.stops + survey.count;) {
    size_t left = size - from->offset;
    if (left == 0 && coverage.has_ended) break;
    struct inflation inflation = {
        .input = data + from->offset,
        .input_size = sizes.input ? smaller(sizes.input, left) : left,
        .room = sizes.room ? sizes.room : survey.size - from->position + SPARE_ROOM,
        .is_bgzf = sizes.is_bgzf,
        .place = from->place};
    const struct stop *to = compare_call(device, &survey, from, inflation);
    coverage.made += to->position - from->position;
    coverage.calls++;
    coverage.has_ended = to > from && to->offset == size && to->place.part == GZIP_HEADER;
    from = to > from ? to : from + 1;
  }
  free(survey.content);
  free(survey.stops);
  return coverage;
}
