// Messages are drawn by their descriptors, so a new field is fuzzed as soon as it is declared.
#include "tests/fuzz/draw.h"

#include <string.h>

enum { MOST_FIELDS = 16, LARGEST_PLAIN_FIELD = 300 };

uint8_t draw_byte(struct draw *draw) {
  if (draw->size == 0) return 0;
  draw->size--;
  return *draw->data++;
}

uint64_t draw_number(struct draw *draw) {
  uint8_t first = draw_byte(draw);
  if (first < 128) return first % 32;
  uint64_t power = first & 64 ? (uint64_t)1 << (first % 64) : 0;
  return power + (uint64_t)(int8_t)draw_byte(draw);
}

struct draw draw_bytes(struct draw *draw) {
  size_t wanted = draw_byte(draw);
  struct draw bytes = {draw->data, wanted < draw->size ? wanted : draw->size};
  draw->data += bytes.size;
  draw->size -= bytes.size;
  return bytes;
}

static uint8_t *put_varint(uint8_t *out, uint64_t value) {
  for (; value >= 128; value >>= 7) *out++ = (uint8_t)(value | 128);
  *out++ = (uint8_t)value;
  return out;
}

static uint8_t *put_tag(uint8_t *out, uint32_t id, ProtobufCWireType type) {
  return put_varint(out, (uint64_t)id << 3 | type);
}

static uint8_t *put_sized(uint8_t *out, uint32_t id, const uint8_t *bytes, size_t size) {
  out = put_varint(put_tag(out, id, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED), size);
  return mempcpy(out, bytes, size);
}

static uint8_t *put_plain_field(struct draw *draw, const ProtobufCFieldDescriptor *field,
                                uint8_t *out) {
  if (field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_BYTES) {
    struct draw bytes = draw_bytes(draw);
    return put_sized(out, field->id, bytes.data, bytes.size);
  }
  uint64_t number = draw_number(draw);
  if (field->type == PROTOBUF_C_TYPE_FIXED64) {
    return mempcpy(put_tag(out, field->id, PROTOBUF_C_WIRE_TYPE_64BIT), &number, sizeof number);
  }
  return put_varint(put_tag(out, field->id, PROTOBUF_C_WIRE_TYPE_VARINT), number);
}

size_t draw_message(struct draw *draw, const ProtobufCMessageDescriptor *type, uint8_t *out) {
  uint8_t *at = out;
  for (int left = type->n_fields ? draw_byte(draw) % MOST_FIELDS : 0; left > 0; left--) {
    const ProtobufCFieldDescriptor *field = &type->fields[draw_byte(draw) % type->n_fields];
    uint8_t inner[DRAWN_MESSAGE_ROOM];
    bool nests = field->type == PROTOBUF_C_TYPE_MESSAGE;
    size_t inner_size = nests ? draw_message(draw, field->descriptor, inner) : 0;
    if ((size_t)(at - out) + inner_size + LARGEST_PLAIN_FIELD > DRAWN_MESSAGE_ROOM) break;
    at = nests ? put_sized(at, field->id, inner, inner_size) : put_plain_field(draw, field, at);
  }
  return at - out;
}
