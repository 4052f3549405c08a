// JSON as a table's format. The host learns from the sample, and from the records that an engine
// marks as news.
#include <string.h>

#include "daemon/operators/table/json/json.h"
#include "daemon/operators/table/json/type_text.h"

// So much is copied from a GPU's buffer at once.
enum { WINDOW_SIZE = 256 * KIB };

static bool json_measure(const struct table_options *options, const struct head *head, size_t *size,
                         struct failure *failure) {
  (void)head;
  (void)failure;
  *size = schema_message_room(0, 0) + 2 * options->types.size +
          list_count(options->types) * sizeof(struct given_type) +
          list_count(options->columns) * sizeof(struct chosen_column);
  return true;
}

// A writer goes first, or steady readers could keep it out.
static bool json_open(struct table_reader *table, struct failure *failure) {
  struct places *places = &json_of(table)->places;
  places->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  places->charge = holder_charge(table->setup->holder);
  table->needs_sample = true;
  return places_choose(places, table->options, failure);
}

static void json_close(struct table_reader *table) {
  struct json_reader *reader = json_of(table);
  nodes_free(reader);
  places_forget_choice(&reader->places);
  place_clear(&reader->places, &reader->places.root);
  charge_refund(&reader->places.charge);
}

static enum progress sampler_learn(struct sampler *sampler, const uint64_t *spans, size_t count) {
  struct table_reader *table = sampler->reader;
  for (const uint64_t *span = spans; span < spans + 2 * count; span += 2) {
    const uint8_t *at = sampler->chunk.data + (span[0] - sampler->chunk.position);
    enum progress progress = sampler_reserve(sampler, round_up(span[1] - span[0] + 1, 4 * KIB));
    if (progress != PROGRESS_DONE) return progress;
    progress = places_learn(&json_of(table)->places, (struct slice){at, at + (span[1] - span[0])},
                            span[0], sampler->scratch.bytes, NULL, sampler->failure);
    if (progress != PROGRESS_DONE) return progress;
    table->sampled_up_to = span[1];
  }
  return PROGRESS_DONE;
}

static enum progress json_sample(struct table_reader *table, struct engine *cpu,
                                 const struct chunk *sample, struct failure *failure) {
  struct places *places = &json_of(table)->places;
  if (!places_charge(places, 0, NULL)) return PROGRESS_BLOCKED;
  struct sampler *sampler = allocate(sizeof *sampler, failure);
  if (!sampler) return PROGRESS_FAILED;
  *sampler = (struct sampler){table, sampler_learn, .failure = failure};
  enum progress progress = sampler_run(sampler, cpu, sample);
  free(sampler);
  if (progress != PROGRESS_DONE) return progress;
  table->sample_has_fault |= table->sampled_up_to > 0 && !places->root.kinds;
  table->sample_had_news = places->has_changed;
  places->has_changed = false;
  return PROGRESS_DONE;
}

// What other files have shown depends on timing, and so would the errors if that could settle it.
static bool json_is_settled(struct table_reader *table) {
  bool is_alone = table->options->step == SET_NONE || json_surveys_alone(table);
  return is_alone && places_are_settled(&json_of(table)->places);
}

static bool json_plan(struct table_reader *table, struct failure *failure) {
  struct json_reader *reader = json_of(table);
  struct places *places = &reader->places;
  places->has_changed = false;
  reader->next_column = 0;
  return (table->run.pass != TABLE_WRITE || places_have_names(places, failure)) &&
         nodes_make(reader, failure) &&
         schema_message_write(table, places->size + table->options->columns.size, failure);
}

// Arrow's names cannot hold NUL, which only the key of a column can have.
static char *key_write(struct slice key, char *to) {
  for (; !slice_is_empty(key); key.at++) {
    if (*key.at) *to++ = (char)*key.at;
    if (!*key.at) to = stpcpy(to, "\\u0000");
  }
  return to;
}

// It is called for the fields in order.
static char *json_describe(const struct table_reader *table, uint32_t field, uint32_t *child_count,
                           char *to) {
  struct json_reader *reader = json_of(table);
  const struct place *place = reader->order[reader->chosen[field]];
  if (place->parent->role == PLACE_ROUTE) {
    to = stpcpy(to, reader->places.columns[reader->next_column++].name);
  } else {
    to = place->key.at ? key_write(place->key, to) : stpcpy(to, "item");
  }
  *child_count = place_field_count(place);
  return place_write_type(reader->order, place, to + 1);
}

// Where the records with news are read: room for a shadow, and for a copy of those on a GPU.
struct desk {
  struct held held;
  uint64_t begin, end;  // of the copy
};

static enum progress desk_learn(struct desk *desk, struct places *places, struct task *task,
                                const struct rows *rows, size_t row) {
  uint64_t start = rows->spans[2 * row], end = rows->spans[2 * row + 1];
  size_t half = larger(end - start, WINDOW_SIZE);
  bool is_apart = row == 0 && rows->first;
  size_t size = is_apart || task->host_data ? half : 2 * half;
  if (size > desk->held.capacity) {
    if (!task_charge(task, &desk->held.charge, size)) return PROGRESS_BLOCKED;
    if (!held_make_room(&desk->held, size, &task->failure)) return PROGRESS_FAILED;
    desk->end = 0;
  }
  uint8_t *shadow = desk->held.bytes, *copy = shadow + desk->held.capacity / 2;
  const uint8_t *at = is_apart ? rows->first : NULL;
  if (!at && task->host_data) at = task->host_data + (start - task->chunk.position);
  if (!at && end > desk->end) {
    desk->begin = start;
    desk->end = smaller(start + half, rows->spans[2 * rows->count - 1]);
    if (!task_read(task, start, desk->end - start, copy)) return PROGRESS_FAILED;
  }
  if (!at) at = copy + (start - desk->begin);
  return places_learn(places, (struct slice){at, at + (end - start)}, start, shadow, task,
                      &task->failure);
}

static enum progress json_infer(struct table_reader *table, struct task *task,
                                struct conversion *conversion) {
  struct places *places = &json_of(table)->places;
  if (!(conversion->found & (ROW_NEWS | ROW_SURPRISE))) return PROGRESS_DONE;
  struct desk desk = {0};
  enum progress progress = PROGRESS_DONE;
  for (size_t row = 0; progress == PROGRESS_DONE && row < conversion->rows.count; row++) {
    if (conversion->verdicts[row] & ROW_NEWS)
      progress = desk_learn(&desk, places, task, &conversion->rows, row);
  }
  held_release(&desk.held);
  if (places->has_changed || (conversion->found & ROW_SURPRISE)) table->guess_is_wrong = true;
  return progress;
}

static bool json_types_stand(struct table_reader *table) {
  struct places *places = &json_of(table)->places;
  struct failure missing = {0};
  return !places->has_changed && places->root.kinds && places_have_names(places, &missing);
}

const struct table_format table_json = {
    .size = sizeof(struct json_reader),
    .tag = 'j',
    .measure = json_measure,
    .open = json_open,
    .close = json_close,
    .sample = json_sample,
    .is_settled = json_is_settled,
    .plan = json_plan,
    .describe = json_describe,
    .infer = json_infer,
    .types_stand = json_types_stand,
    .recall = json_recall,
    .write_news = json_write_news,
    .explain = json_explain,
};
