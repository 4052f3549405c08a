// The tables and their fields are those of Arrow's Schema.fbs.
#include "client/cli/table/ipc_schema.h"

#include "client/cli/table/arrow_type.h"

enum { SCHEMA_ENDIANNESS, SCHEMA_FIELDS, SCHEMA_SIZE };
enum {
  FIELD_NAME,
  FIELD_NULLABLE,
  FIELD_KIND,
  FIELD_TYPE,
  FIELD_DICTIONARY,
  FIELD_CHILDREN,
  FIELD_SIZE
};
enum { TIMESTAMP_UNIT, TIMESTAMP_ZONE, TIMESTAMP_SIZE };

enum { ENDIANNESS_LITTLE = 0 };
enum { PRECISION_SINGLE = 1, PRECISION_DOUBLE = 2 };
enum { UNIT_DAY = 0, UNIT_MICROSECOND = 2, UNIT_NANOSECOND = 3 };

static void ipc_timestamp_add(struct flatbuffer *buffer, size_t link, struct arrow_type type) {
  int64_t fields[] = {
      [TIMESTAMP_UNIT] = type.scale == 9 ? UNIT_NANOSECOND : UNIT_MICROSECOND,
      [TIMESTAMP_ZONE] = type.zone ? FLATBUFFER_LINK : FLATBUFFER_ABSENT,
  };
  size_t table = flatbuffer_add_table(buffer, link, fields, TIMESTAMP_SIZE);
  if (type.zone) flatbuffer_add_string(buffer, flatbuffer_field(table, TIMESTAMP_ZONE), type.zone);
}

static void ipc_type_add(struct flatbuffer *buffer, size_t link, struct arrow_type type) {
  if (type.kind == ARROW_INT) {
    flatbuffer_add_table(buffer, link, (int64_t[]){type.bits, !type.is_unsigned}, 2);
  } else if (type.kind == ARROW_FLOAT) {
    int64_t precision = type.bits == 32 ? PRECISION_SINGLE : PRECISION_DOUBLE;
    flatbuffer_add_table(buffer, link, &precision, 1);
  } else if (type.kind == ARROW_DECIMAL) {
    flatbuffer_add_table(buffer, link, (int64_t[]){type.precision, type.scale, type.bits}, 3);
  } else if (type.kind == ARROW_DATE) {
    flatbuffer_add_table(buffer, link, (int64_t[]){UNIT_DAY}, 1);
  } else if (type.kind == ARROW_TIMESTAMP) {
    ipc_timestamp_add(buffer, link, type);
  } else {
    flatbuffer_add_table(buffer, link, NULL, 0);
  }
}

// Adds the vector of a field's children, and then each with its own.
static void ipc_fields_add(struct flatbuffer *buffer, size_t link,
                           const struct ArrowSchema *parent) {
  size_t count = (size_t)parent->n_children;
  size_t links = flatbuffer_add_vector(buffer, link, NULL, count, sizeof(uint32_t));
  for (size_t i = 0; i < count; i++) {
    const struct ArrowSchema *child = parent->children[i];
    struct arrow_type type = arrow_type_of(child);
    int64_t fields[] = {
        [FIELD_NAME] = FLATBUFFER_LINK,
        [FIELD_NULLABLE] = (child->flags & ARROW_FLAG_NULLABLE) != 0,
        [FIELD_KIND] = type.kind,
        [FIELD_TYPE] = FLATBUFFER_LINK,
        [FIELD_DICTIONARY] = FLATBUFFER_ABSENT,
        [FIELD_CHILDREN] = FLATBUFFER_LINK,
    };
    size_t table = flatbuffer_add_table(buffer, links + i * sizeof(uint32_t), fields, FIELD_SIZE);
    flatbuffer_add_string(buffer, flatbuffer_field(table, FIELD_NAME), child->name);
    ipc_type_add(buffer, flatbuffer_field(table, FIELD_TYPE), type);
    ipc_fields_add(buffer, flatbuffer_field(table, FIELD_CHILDREN), child);
  }
}

void ipc_schema_add(struct flatbuffer *buffer, size_t link, const struct ArrowSchema *schema) {
  int64_t fields[] = {[SCHEMA_ENDIANNESS] = ENDIANNESS_LITTLE, [SCHEMA_FIELDS] = FLATBUFFER_LINK};
  size_t table = flatbuffer_add_table(buffer, link, fields, SCHEMA_SIZE);
  ipc_fields_add(buffer, flatbuffer_field(table, SCHEMA_FIELDS), schema);
}
