// Acts on each kind of reply. Those that this version does not know are ignored.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "client/lib/batch.h"
#include "client/lib/buffer.h"
#include "client/lib/feed.h"
#include "client/lib/file_set.h"
#include "client/lib/file_watch.h"
#include "client/lib/table_reader.h"
#include "proto/file_change.h"

static void client_refuse(struct cleave_client *client, const char *what) {
  struct cleave_error why;
  error_set(&why, CLEAVE_ERROR_PROTOCOL, "the daemon sent %s", what);
  client_lose(client, &why);
}

void *client_keep(struct cleave_client *client, const void *data, size_t size) {
  void *copy = calloc(1, size + 1);
  if (!copy) client_lose_to_memory(client);
  if (copy && size > 0) memcpy(copy, data, size);
  return copy;
}

static char *client_keep_text(struct cleave_client *client, const char *text) {
  return client_keep(client, text, strlen(text));
}

static struct cleave_bytes client_keep_bytes(struct cleave_client *client,
                                             ProtobufCBinaryData bytes) {
  const void *copy = client_keep(client, bytes.data, bytes.len);
  return (struct cleave_bytes){copy, copy ? bytes.len : 0};
}

static void client_take_hello(struct cleave_client *client, const Cleave__Wire__Hello *hello) {
  if (hello->version != WIRE_VERSION) client_refuse(client, "an unknown protocol version");
  if (hello->max_frame > 0) client->max_frame = hello->max_frame;
  client->daemon_is_older = hello->features == 0;
  client->greeted = true;
}

static bool mapping_make(struct cleave_client *client, struct mapping *mapping, int fd,
                         uint64_t size, int protection) {
  if (size == 0) return false;
  void *bytes = mmap(NULL, size, protection, MAP_SHARED, fd, 0);
  if (bytes == MAP_FAILED) {
    struct cleave_error why;
    error_set(&why, CLEAVE_ERROR_LIMIT, "cannot map the daemon's memory: %s", strerror(errno));
    client_lose(client, &why);
    return false;
  }
  *mapping = (struct mapping){bytes, size};
  return true;
}

void mapping_drop(struct mapping *mapping) {
  if (mapping->bytes) munmap(mapping->bytes, mapping->size);
  *mapping = (struct mapping){0};
}

static void job_take_gpu_memory(struct cleave_job *job, const Cleave__Wire__Memory *memory,
                                int fd) {
  if (job->gpu.size > 0 || memory->size == 0 || memory->gpu.len != sizeof job->gpu.uuid) {
    client_refuse(job->client, "GPU memory that cannot be mapped");
    return;
  }
  // A table's is mapped at once, so that a job that is not read from gathers no descriptors.
  if (job->table || (job->owner && job->owner->table)) {
    struct gpu_export part = {.fd = fd, .size = memory->size};
    memcpy(part.uuid, memory->gpu.data, sizeof part.uuid);
    table_reader_add_part(job, memory->part, &part, memory->has_quota ? memory->quota : UINT64_MAX);
    return;
  }
  job->gpu.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  if (job->gpu.fd < 0) {
    error_set(&job->error, CLEAVE_ERROR_LIMIT, "cannot keep the buffer's descriptor: %s",
              strerror(errno));
    return;
  }
  job->gpu.size = memory->size;
  memcpy(job->gpu.uuid, memory->gpu.data, sizeof job->gpu.uuid);
}

static void client_take_memory(struct cleave_client *client, struct cleave_job *job,
                               const Cleave__Wire__Memory *memory, int fd) {
  if (memory->ring) {
    struct mapping mapping;
    if (mapping_make(client, &mapping, fd, memory->size, PROT_READ)) {
      ring_add(client, memory->ring, mapping);
    }
  } else if (job && memory->has_gpu) {
    job_take_gpu_memory(job, memory, fd);
  } else if (job && job->memory.bytes) {
    client_refuse(client, "a job's memory twice");
  } else if (job) {
    mapping_make(client, &job->memory, fd, memory->size, PROT_READ | PROT_WRITE);
  }
}

void job_keep_reasons(struct cleave_job *job, char **words, size_t count) {
  if (count == 0) return;
  job->reasons = client_keep(job->client, words, count * sizeof *words);
  if (!job->reasons) return;
  job->reason_count = count;
  for (size_t i = 0; i < count; i++)
    job->reasons[i] = client_keep_text(job->client, words[i] ? words[i] : "unknown");
}

static void job_keep_reading(struct cleave_job *job, const Cleave__Wire__Started *started) {
  struct cleave_client *client = job->client;
  struct cleave_report *report = &job->report;
  struct cleave_dialect *dialect = &report->dialect;
  if (started->format) report->format = client_keep_text(client, started->format);
  if (started->encoding) report->encoding = client_keep_text(client, started->encoding);
  if (started->separator.len == 1) report->separator = started->separator.data[0];
  if (started->has_separator) dialect->separator = client_keep_bytes(client, started->separator);
  if (started->has_quote) dialect->quote = client_keep_bytes(client, started->quote);
  if (started->has_quote_escape) {
    dialect->quote_escape = client_keep_bytes(client, started->quote_escape);
  }
  dialect->skip_spaces = started->skip_spaces;
  report->title_rows = started->title_rows;
}

static void job_take_started(struct cleave_job *job, const Cleave__Wire__Started *started) {
  struct cleave_client *client = job->client;
  struct cleave_report *report = &job->report;
  if (report->compression) {
    client_refuse(client, "a job's start twice");
    return;
  }
  if (started->value_width == sizeof(int32_t)) job->value_width = sizeof(int32_t);
  report->engine = (enum cleave_engine)started->engine;
  report->file_positions = started->file_positions;
  report->fields = started->fields;
  job_keep_reasons(job, started->reasons, started->n_reasons);
  report->compression =
      client_keep_text(client, started->compression ? started->compression : "none");
  if (started->has_input_size) report->input_size = (int64_t)started->input_size;
  job_keep_reading(job, started);
  if (started->has_header) report->header = client_keep_bytes(client, started->header);
  job_add_warning(job, started->warning);
}

static void job_take_credit(struct cleave_job *job, const Cleave__Wire__Credit *credit) {
  if (!job->feed || credit->taken > job->feed->written) {
    client_refuse(job->client, "credit for bytes that were not fed");
  } else if (credit->taken > job->feed->taken) {
    job->feed->taken = credit->taken;
  }
}

static void job_take_sized(struct cleave_job *job, const Cleave__Wire__Sized *sized) {
  job->wants_supply = job->supply && !job->cancelled;
  job->supply_data_size = sized->data_size;
  job->supply_values_size = sized->value_count * job->value_width;
  job_update_news(job);
}

static struct cleave_error done_to_error(const Cleave__Wire__Done *done) {
  struct cleave_error error;
  enum cleave_code code = done->code ? (enum cleave_code)done->code : CLEAVE_ERROR_UNAVAILABLE;
  error_set(&error, code, "%s", done->message ? done->message : "the daemon gave no reason");
  error.reason = (enum cleave_reason)done->reason;
  if (done->has_error_position) error.position = (int64_t)done->error_position;
  return error;
}

// A service keeps running through an upgrade, and refuses the options that came after it.
static void client_blame_older_daemon(const struct cleave_client *client,
                                      struct cleave_error *error) {
  bool is_refusal = error->code == CLEAVE_ERROR_USAGE && strstr(error->message, "unknown field");
  if (!client->daemon_is_older || !is_refusal) return;
  error_set(error, CLEAVE_ERROR_UNAVAILABLE,
            "the running cleaved is older than this client, and cannot take this job: "
            "upgrade cleaved and restart it");
}

static void job_take_done(struct cleave_job *job, const Cleave__Wire__Done *done) {
  struct cleave_report *report = &job->report;
  if (done->engine) report->engine = (enum cleave_engine)done->engine;
  report->input_bytes = done->input_bytes;
  report->count = done->count;
  report->bad_count = done->bad_count;
  report->nulled_count = done->nulled_count;
  report->replaced_count = done->replaced_count;
  report->data_size = done->data_size;
  report->value_count = done->value_count;
  report->nanoseconds = done->nanoseconds;
  if (done->has_summary) report->summary = client_keep_bytes(job->client, done->summary);
  if (done->has_carry) report->carry = client_keep_bytes(job->client, done->carry);
  if (done->has_news) job->types_news = client_keep_bytes(job->client, done->news);
  if (done->set_warning) job->set_warning = client_keep_text(job->client, done->set_warning);
  if (done->text) job->text = client_keep_text(job->client, done->text);
  job_add_warning(job, done->warning);
  if (job->feed) mapping_drop(&job->memory);

  struct cleave_error error;
  bool is_ok = done->code == CLEAVE__WIRE__CODE__CODE_OK;
  if ((is_ok || done->code == CLEAVE__WIRE__CODE__CODE_INPUT) && file_watch_saw_rewrite(job)) {
    error_set(&error, CLEAVE_ERROR_IO, FILE_REWRITTEN_MESSAGE);
    job_end(job, &error);
  } else if (is_ok) {
    job_end(job, NULL);
  } else {
    error = done_to_error(done);
    client_blame_older_daemon(job->client, &error);
    job_end(job, &error);
  }
}

static void client_take_done(struct cleave_client *client, struct cleave_job *job, uint64_t id,
                             const Cleave__Wire__Done *done) {
  if (job) {
    job_take_done(job, done);
  } else if (id == 0) {
    struct cleave_error why = done_to_error(done);
    client_lose(client, &why);
  } else if (client->has_lost_buffers && done->code == CLEAVE__WIRE__CODE__CODE_OK) {
    buffer_give_back(client, id);
  }
}

void client_take_reply(struct cleave_client *client, const Cleave__Wire__Reply *reply, int fd) {
  struct cleave_job *job = job_find(client, reply->id);
  if (job && job->ended) job = NULL;
  switch (reply->kind_case) {
    case CLEAVE__WIRE__REPLY__KIND_HELLO:
      client_take_hello(client, reply->hello);
      break;
    case CLEAVE__WIRE__REPLY__KIND_MEMORY:
      client_take_memory(client, job, reply->memory, fd);
      break;
    case CLEAVE__WIRE__REPLY__KIND_RING_GONE:
      ring_remove(client, reply->ring_gone->ring);
      break;
    case CLEAVE__WIRE__REPLY__KIND_STARTED:
      if (job) job_take_started(job, reply->started);
      break;
    case CLEAVE__WIRE__REPLY__KIND_BATCH:
      batch_receive(client, job, reply->batch);
      break;
    case CLEAVE__WIRE__REPLY__KIND_CREDIT:
      if (job) job_take_credit(job, reply->credit);
      break;
    case CLEAVE__WIRE__REPLY__KIND_SIZED:
      if (job) job_take_sized(job, reply->sized);
      break;
    case CLEAVE__WIRE__REPLY__KIND_STARVED:
      if (job && job->owner && job->owner->files) file_set_note_starved(job->owner->files, job);
      break;
    case CLEAVE__WIRE__REPLY__KIND_DONE:
      client_take_done(client, job, reply->id, reply->done);
      break;
    default:
      break;
  }
}
