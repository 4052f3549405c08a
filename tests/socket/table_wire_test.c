// The library's reading of table_stream.h, against a daemon that sends messages made by hand.
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "client/include/cleave_table.h"
#include "proto/cleave.pb-c.h"
#include "proto/frame.h"
#include "proto/table_stream.h"
#include "tests/socket/outcome.h"

struct field {
  const char *name, *type, *format;
  uint32_t child_count;
};

// Two rows: {id: 1, tags: [{word: "ab"}, {word: "c"}], ok: true} and {id: null, tags: [], ok:
// false}.
static const struct field FIELDS[] = {
    {"id", "int64", "l", 0},
    {"tags", "list<struct<word:string>>", "+l", 1},
    {"item", "struct<word:string>", "+s", 1},
    {"word", "string", "u", 0},
    {"ok", "bool", "b", 0},
};
enum { FIELD_COUNT = sizeof FIELDS / sizeof *FIELDS };

struct rows {
  struct table_header header;
  struct table_array arrays[FIELD_COUNT];
  uint8_t id_validity[16];
  int64_t ids[2];
  int32_t tag_offsets[4], word_offsets[4];
  char words[16];
  uint8_t oks[16];
};

static struct rows rows_with(int64_t id) {
  return (struct rows){
      .header = {sizeof(struct rows), TABLE_BATCH, 0, FIELD_COUNT, .rows = 2, .body_size = 96},
      .arrays = {{2, 1, {{0, 1}, {16, 16}}},
                 {2, 0, {{0, 0}, {32, 12}}},
                 {2, 0, {{0, 0}}},
                 {2, 0, {{0, 0}, {48, 12}, {64, 3}}},
                 {2, 0, {{0, 0}, {80, 1}}}},
      .id_validity = {1},
      .ids = {id},
      .tag_offsets = {0, 2, 2},
      .word_offsets = {0, 2, 3},
      .words = "abc",
      .oks = {1},
  };
}

static struct blob schema_of(const struct field *fields, size_t count, const char *warning) {
  struct table_header header = {.kind = TABLE_SCHEMA, .field_count = count};
  struct blob message = blob_of(&header, sizeof header);
  for (size_t i = 0; i < count; i++) blob_add(&message, &fields[i].child_count, sizeof(uint32_t));
  for (size_t i = 0; i < count; i++) {
    const char *texts[] = {fields[i].name, fields[i].type, fields[i].format};
    for (size_t j = 0; j < 3; j++) blob_add(&message, texts[j], strlen(texts[j]) + 1);
  }
  blob_add(&message, warning, strlen(warning) + 1);
  memcpy(message.data, &(uint64_t){message.size}, sizeof header.size);
  return message;
}

// What the daemon will answer to the job.
static struct blob script;

static void blob_add_reply(struct blob *blob, const Cleave__Wire__Reply *reply) {
  struct blob message = blob_repeat("?", cleave__wire__reply__get_packed_size(reply));
  cleave__wire__reply__pack(reply, (uint8_t *)message.data);
  blob_add(blob, (uint32_t[]){(uint32_t)message.size, 0}, FRAME_HEADER_SIZE);
  blob_add(blob, message.data, message.size);
}

static Cleave__Wire__Reply reply_of(Cleave__Wire__Reply__KindCase kind) {
  Cleave__Wire__Reply reply = CLEAVE__WIRE__REPLY__INIT;
  reply.has_id = kind != CLEAVE__WIRE__REPLY__KIND_HELLO;
  reply.id = 1;
  reply.kind_case = kind;
  return reply;
}

static void script_begin(const char *warning) {
  Cleave__Wire__Started started = CLEAVE__WIRE__STARTED__INIT;
  started.warning = (char *)warning;
  Cleave__Wire__Reply reply = reply_of(CLEAVE__WIRE__REPLY__KIND_STARTED);
  reply.started = &started;
  script = (struct blob){0};
  blob_add_reply(&script, &reply);
}

static void script_add_pieces(const void *message, size_t size, size_t piece_size) {
  for (size_t at = 0; at < size; at += piece_size) {
    Cleave__Wire__Batch batch = CLEAVE__WIRE__BATCH__INIT;
    batch.has_data_size = batch.has_inline_data = true;
    batch.data_size = MIN(piece_size, size - at);
    batch.inline_data = (ProtobufCBinaryData){batch.data_size, (uint8_t *)message + at};
    Cleave__Wire__Reply reply = reply_of(CLEAVE__WIRE__REPLY__KIND_BATCH);
    reply.batch = &batch;
    blob_add_reply(&script, &reply);
  }
}

static void script_add(struct blob message) {
  script_add_pieces(message.data, message.size, message.size);
}

static void script_add_rows(struct rows rows) {
  script_add(blob_of(&rows, sizeof rows));
}

static void script_end(Cleave__Wire__Code code, const char *warning) {
  Cleave__Wire__Done done = CLEAVE__WIRE__DONE__INIT;
  done.has_code = true;
  done.code = code;
  done.message = "as scripted";
  done.warning = (char *)warning;
  Cleave__Wire__Reply reply = reply_of(CLEAVE__WIRE__REPLY__KIND_DONE);
  reply.done = &done;
  blob_add_reply(&script, &reply);
}

static void answer_request(int connection, struct blob answer) {
  uint32_t header[2];
  char request[1024];
  if (recv(connection, header, sizeof header, MSG_WAITALL) != sizeof header) _exit(1);
  if (recv(connection, request, MIN(header[0], sizeof request), MSG_WAITALL) < 0) _exit(1);
  if (send(connection, answer.data, answer.size, MSG_NOSIGNAL) < 0) _exit(1);
}

static void script_serve(int listener) {
  Cleave__Wire__Hello hello = CLEAVE__WIRE__HELLO__INIT;
  hello.has_version = true;
  hello.version = WIRE_VERSION;
  Cleave__Wire__Reply reply = reply_of(CLEAVE__WIRE__REPLY__KIND_HELLO);
  reply.hello = &hello;
  struct blob greeting = {0};
  blob_add_reply(&greeting, &reply);
  int connection = accept(listener, NULL, NULL);
  if (connection < 0) _exit(1);
  answer_request(connection, greeting);
  answer_request(connection, script);
  while (read(connection, &(char){0}, 1) > 0) continue;
  _exit(0);
}

// The scripted daemon becomes the test's.
static struct cleave_job *script_submit(const struct cleave_table_options *table) {
  struct temp_path path = temp_name("socket");
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  memcpy(address.sun_path, path.text, sizeof path.text);
  int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
      listen(listener, 1) != 0) {
    ck_abort_msg("cannot listen");
  }
  cleave_disconnect(test_client);
  if (process_fork() == 0) script_serve(listener);
  close(listener);
  test_client = server_connect(&(struct server){.socket = path});
  return job_start(test_client, CLEAVE_MEMORY("", 0),
                   CLEAVE_OPTIONS(.result = CLEAVE_TABLE, .table = table));
}

static struct ArrowArrayStream script_stream(bool whole) {
  struct ArrowArrayStream stream;
  ck_assert(
      cleave_arrow_stream(script_submit(CLEAVE_TABLE_OPTIONS(.whole = whole)), &stream, NULL));
  return stream;
}

static void assert_rows(const struct ArrowArray *rows, int64_t id) {
  ck_assert(rows->length == 2 && rows->n_children == 3 && rows->n_buffers == 1);
  const struct ArrowArray *ids = rows->children[0], *tags = rows->children[1];
  ck_assert(ids->null_count == 1 && *(const uint8_t *)ids->buffers[0] == 1);
  ck_assert_int_eq(*(const int64_t *)ids->buffers[1], id);
  ck_assert(tags->n_buffers == 2 && !tags->buffers[0] && tags->n_children == 1);
  const struct ArrowArray *words = tags->children[0]->children[0];
  ck_assert_int_eq(((const int32_t *)words->buffers[1])[2], 3);
  ck_assert_mem_eq(words->buffers[2], "abc", 3);
  ck_assert_uint_eq(*(const uint8_t *)rows->children[2]->buffers[1], 1);
}

static void assert_next_rows(struct ArrowArrayStream *stream, int64_t id) {
  struct ArrowArray rows;
  ck_assert_int_eq(stream->get_next(stream, &rows), 0);
  ck_assert_ptr_nonnull(rows.release);
  assert_rows(&rows, id);
  rows.release(&rows);
}

// Releases the stream. `words` is NULL for a success.
static void assert_ends(struct ArrowArrayStream *stream, int code, const char *words) {
  for (int tries = 0; tries < 2; tries++) {
    struct ArrowArray rows;
    ck_assert_int_eq(stream->get_next(stream, &rows), code);
    ck_assert_ptr_null(rows.release);
  }
  const char *message = stream->get_last_error(stream);
  ck_assert_msg(words ? message && strstr(message, words) : !message, "it says: %s", message);
  stream->release(stream);
}

START_TEST(a_tree_of_fields_comes_in_pieces_of_any_size) {
  struct blob schema = schema_of(FIELDS, FIELD_COUNT, "");
  script_begin(NULL);
  script_add_pieces(schema.data, schema.size, sizeof(struct table_header) + 1);
  for (size_t size = sizeof(struct table_header); size <= sizeof(struct rows); size++) {
    struct rows rows = rows_with((int64_t)size);
    script_add_pieces(&rows, sizeof rows, size);
  }
  script_end(CLEAVE__WIRE__CODE__CODE_OK, NULL);

  struct ArrowArrayStream stream = script_stream(_i);
  struct ArrowSchema root;
  ck_assert_int_eq(stream.get_schema(&stream, &root), 0);
  for (size_t size = sizeof(struct table_header); size <= sizeof(struct rows); size++) {
    assert_next_rows(&stream, (int64_t)size);
  }
  assert_ends(&stream, 0, NULL);
  ck_assert(strcmp(root.format, "+s") == 0 && root.n_children == 3);
  ck_assert_str_eq(root.children[1]->format, "+l");
  ck_assert_str_eq(root.children[1]->children[0]->children[0]->name, "word");
  ck_assert_str_eq(root.children[2]->name, "ok");
  ck_assert_int_eq(root.children[2]->flags, ARROW_FLAG_NULLABLE);
  root.release(&root);
}
END_TEST

START_TEST(children_that_are_moved_out_outlive_all_else) {
  script_begin(NULL);
  script_add(schema_of(FIELDS, FIELD_COUNT, ""));
  script_add_rows(rows_with(1));
  struct ArrowArrayStream stream = script_stream(false);
  struct ArrowSchema root;
  struct ArrowArray rows;
  ck_assert(stream.get_schema(&stream, &root) == 0 && stream.get_next(&stream, &rows) == 0);
  struct ArrowSchema item = *root.children[1]->children[0];
  struct ArrowArray items = *rows.children[1]->children[0];
  root.children[1]->children[0]->release = NULL;
  rows.children[1]->children[0]->release = NULL;
  root.release(&root);
  rows.release(&rows);
  cleave_disconnect(test_client);
  test_client = NULL;
  assert_ends(&stream, EINVAL, "has been closed");

  ck_assert_str_eq(item.children[0]->name, "word");
  ck_assert_mem_eq(items.children[0]->buffers[2], "abc", 3);
  item.release(&item);
  items.release(&items);
  ck_assert(!item.release && !items.release);
}
END_TEST

static void script_start_over(void) {
  script_begin("first");
  script_add(schema_of(FIELDS, 1, "second"));
  struct table_header none = {.size = 2 * sizeof none, .kind = TABLE_BATCH, .field_count = 1};
  struct blob rows = blob_of(&none, sizeof none);
  blob_add(&rows, &(struct table_array){0}, sizeof(struct table_array));
  script_add(rows);
  script_add(schema_of(FIELDS, FIELD_COUNT, "second"));
  script_add_rows(rows_with(5));
  script_end(CLEAVE__WIRE__CODE__CODE_OK, "third\nfourth\n");
}

START_TEST(a_whole_stream_hides_a_second_schema) {
  script_start_over();
  struct ArrowArrayStream stream = script_stream(true);
  struct ArrowSchema root;
  ck_assert_int_eq(stream.get_schema(&stream, &root), 0);
  ck_assert_int_eq(root.n_children, 3);
  root.release(&root);
  assert_next_rows(&stream, 5);
  assert_ends(&stream, 0, NULL);
}
END_TEST

START_TEST(batch_by_batch_shows_both_schemas_and_all_warnings) {
  script_start_over();
  struct cleave_job *job = script_submit(CLEAVE_TABLE_OPTIONS(.whole = true));
  struct ArrowSchema root;
  ck_assert(!cleave_table_schema(job, &root, NULL) && !cleave_table_type(job, 0));
  const char *first_warning = NULL;
  struct blob steps = {0};
  const struct cleave_batch *batch;
  while (cleave_next(job, CLEAVE_FOREVER, &batch, NULL) == CLEAVE_BATCH) {
    if (!first_warning) first_warning = cleave_job_report(job)->warning;
    struct ArrowDeviceArray rows;
    enum cleave_table_step step = cleave_table_read(batch, CLEAVE_TABLE_BORROW, &rows, NULL);
    blob_add_text(&steps, step == CLEAVE_TABLE_SCHEMA ? "schema " : "rows ");
    if (step == CLEAVE_TABLE_ROWS && rows.array.length > 0) {
      assert_rows(&rows.array, 5);
      ck_assert_ptr_eq(rows.array.children[0]->buffers[1],
                       batch->data + offsetof(struct rows, ids));
      ck_assert(rows.device_type == ARROW_DEVICE_CPU && rows.device_id == -1 && !rows.sync_event);
    }
    if (step == CLEAVE_TABLE_ROWS) rows.array.release(&rows.array);
    cleave_release(batch);
  }
  ck_assert_pstr_eq(steps.data, "schema rows schema rows ");
  ck_assert_str_eq(cleave_table_type(job, 1), "list<struct<word:string>>");
  ck_assert_str_eq(cleave_table_type(job, 2), "bool");
  ck_assert_ptr_null(cleave_table_type(job, 3));
  ck_assert(first_warning && strncmp(first_warning, "first", strlen("first")) == 0);
  const char *warning = cleave_job_report(job)->warning;
  ck_assert(strstr(warning, "\nsecond") && strstr(warning, "\nthird\nfourth"));
  ck_assert_uint_eq(strlen(warning), strlen("first\nsecond\nthird\nfourth"));
}
END_TEST

START_TEST(rows_in_front_of_a_fault_come_unless_the_table_is_whole) {
  script_begin(NULL);
  script_add(schema_of(FIELDS, FIELD_COUNT, ""));
  script_add_rows(rows_with(1));
  script_end(CLEAVE__WIRE__CODE__CODE_INPUT, NULL);
  struct ArrowArrayStream stream = script_stream(_i);
  if (!_i) assert_next_rows(&stream, 1);
  assert_ends(&stream, EINVAL, "as scripted");
}
END_TEST

#define DAMAGE(member, value) {offsetof(struct rows, member), (value)}
static const struct damage {
  size_t offset;
  uint64_t value;
} DAMAGES[] = {
    DAMAGE(header.size, 8),
    DAMAGE(header.size, sizeof(struct rows) - 16),
    DAMAGE(header.size, UINT64_MAX),
    DAMAGE(header.kind, 3),
    DAMAGE(header.field_count, FIELD_COUNT - 1),
    DAMAGE(header.rows, 3),
    DAMAGE(header.body_size, 112),
    DAMAGE(arrays[0].null_count, 3),
    DAMAGE(arrays[0].buffers[0].size, 0),
    DAMAGE(arrays[0].buffers[1].size, 15),
    DAMAGE(arrays[0].buffers[1].offset, 8),
    DAMAGE(arrays[1].buffers[1].size, 8),
    DAMAGE(arrays[2].length, 3),
    DAMAGE(arrays[3].buffers[2].offset, 96),
    DAMAGE(arrays[3].buffers[2].offset, UINT64_MAX - 15),
    DAMAGE(arrays[3].buffers[2].size, UINT64_MAX),
};

START_TEST(damaged_rows_are_refused) {
  struct rows rows = rows_with(2);
  memcpy((char *)&rows + DAMAGES[_i].offset, &DAMAGES[_i].value, sizeof DAMAGES[_i].value);
  script_begin(NULL);
  script_add(schema_of(FIELDS, FIELD_COUNT, ""));
  script_add_rows(rows_with(1));
  script_add_rows(rows);
  script_end(CLEAVE__WIRE__CODE__CODE_OK, NULL);
  struct ArrowArrayStream stream = script_stream(false);
  assert_next_rows(&stream, 1);
  assert_ends(&stream, EIO, "the daemon sent");
}
END_TEST

static void assert_refused(const struct cleave_table_options *options, const char *words) {
  script_end(CLEAVE__WIRE__CODE__CODE_OK, NULL);
  struct ArrowDeviceArrayStream stream;
  ck_assert(cleave_arrow_device_stream(script_submit(options), &stream, NULL));
  struct ArrowDeviceArray rows;
  ck_assert_int_eq(stream.get_next(&stream, &rows), EIO);
  ck_assert_msg(strstr(stream.get_last_error(&stream), words), "%s",
                stream.get_last_error(&stream));
  stream.release(&stream);
  script_begin(NULL);
}

static struct blob schema_of_depth(size_t depth) {
  struct blob fields = {0};
  for (size_t i = 0; i < depth; i++) blob_add(&fields, &FIELDS[1], sizeof *FIELDS);
  blob_add(&fields, &FIELDS[0], sizeof *FIELDS);
  return schema_of((struct field *)fields.data, depth + 1, "");
}

START_TEST(damaged_schemas_are_refused) {
  script_begin(NULL);
  script_add(schema_of(FIELDS, 3, ""));  // a child is missing
  assert_refused(NULL, "a schema that cannot be read");
  script_add(schema_of((struct field[]){{"a", "int64", "l", 1}, FIELDS[0]}, 2, ""));
  assert_refused(NULL, "a schema that cannot be read");
  script_add(schema_of_depth(41));
  assert_refused(NULL, "a schema that cannot be read");

  struct blob schema = schema_of(FIELDS, FIELD_COUNT, "");
  schema.data[schema.size - 1] = '?';
  script_add(schema);
  assert_refused(NULL, "a schema that cannot be read");
  schema.data[offsetof(struct table_header, field_count) + 7] = 0x40;
  script_add(schema);
  assert_refused(NULL, "a schema that is cut short");

  script_add(schema_of_depth(40));
  script_end(CLEAVE__WIRE__CODE__CODE_OK, NULL);
  struct ArrowArrayStream stream = script_stream(false);
  assert_ends(&stream, 0, NULL);
}
END_TEST

START_TEST(messages_out_of_order_are_refused) {
  struct blob schema = schema_of(FIELDS, FIELD_COUNT, "");
  struct rows rows = rows_with(1);
  script_begin(NULL);
  assert_refused(NULL, "a table that is cut short");
  script_add_rows(rows);
  assert_refused(NULL, "do not match their schema");
  script_add(schema);
  script_add(schema);
  assert_refused(NULL, "a second schema");
  script_add(schema);
  script_add(blob_of(&rows, sizeof rows - 1));
  assert_refused(NULL, "a table that is cut short");
  script_add(schema);
  script_add(blob_of(&rows, sizeof rows.header - 1));
  assert_refused(NULL, "header in pieces");
  script_add(schema);
  script_add(blob_of(&rows, sizeof rows - 1));
  script_add_rows(rows);
  assert_refused(NULL, "goes past");

  rows.header.size = offsetof(struct rows, id_validity);
  rows.header.gpu_memory = 1;
  script_add(schema);
  script_add(blob_of(&rows, rows.header.size));
  assert_refused(CLEAVE_TABLE_OPTIONS(.place = CLEAVE_ON_GPU), "outside its GPU memory");
}
END_TEST

void table_wire_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_tree_of_fields_comes_in_pieces_of_any_size, 0, 2);
  tcase_add_test(tests, children_that_are_moved_out_outlive_all_else);
  tcase_add_test(tests, a_whole_stream_hides_a_second_schema);
  tcase_add_test(tests, batch_by_batch_shows_both_schemas_and_all_warnings);
  tcase_add_loop_test(tests, rows_in_front_of_a_fault_come_unless_the_table_is_whole, 0, 2);
  tcase_add_loop_test(tests, damaged_rows_are_refused, 0, sizeof DAMAGES / sizeof *DAMAGES);
  tcase_add_test(tests, damaged_schemas_are_refused);
  tcase_add_test(tests, messages_out_of_order_are_refused);
}
