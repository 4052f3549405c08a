// Memory that the daemon holds for this client. A host buffer is mapped here too.
#include "client/lib/buffer.h"

#include <stdlib.h>

#include "client/lib/job.h"
#include "client/lib/options.h"

struct cleave_buffer {
  struct cleave_client *client;
  LIST_ENTRY(cleave_buffer) in_client;
  uint64_t id, size;
  struct mapping memory;
};

struct cleave_buffer *cleave_buffer_create(struct cleave_client *client, uint64_t size,
                                           enum cleave_place place, struct cleave_error *error) {
  if (place != CLEAVE_ON_HOST && place != CLEAVE_ON_GPU) {
    error_set(error, CLEAVE_ERROR_USAGE, "the buffer's place is of no known kind");
    return NULL;
  }
  struct cleave_buffer *buffer = malloc(sizeof *buffer);
  if (!buffer) {
    error_no_memory(error);
    return NULL;
  }
  Cleave__Wire__MakeBuffer make = CLEAVE__WIRE__MAKE_BUFFER__INIT;
  make.has_size = true;
  make.size = size;
  make.has_on_gpu = make.on_gpu = place == CLEAVE_ON_GPU;
  Cleave__Wire__Request request = request_for(0);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_MAKE_BUFFER;
  request.make_buffer = &make;
  int64_t deadline_ns = client ? client->buffer_deadline_ns : 0;
  struct cleave_job *job = job_ask(client, &request, deadline_ns, error);
  if (!job) {
    if (deadline_ns) client->has_lost_buffers = true;
    free(buffer);
    return NULL;
  }
  *buffer =
      (struct cleave_buffer){.client = client, .id = job->id, .size = size, .memory = job->memory};
  job->memory = (struct mapping){0};
  job_destroy(job);
  LIST_INSERT_HEAD(&client->buffers, buffer, in_client);
  return buffer;
}

void *cleave_buffer_data(const struct cleave_buffer *buffer) {
  return buffer->size > 0 ? buffer->memory.bytes : NULL;
}

uint64_t cleave_buffer_size(const struct cleave_buffer *buffer) {
  return buffer->size;
}

bool buffer_identify(const struct cleave_client *client, const struct cleave_buffer *buffer,
                     uint64_t *id, struct cleave_error *error) {
  if (!buffer) return error_set(error, CLEAVE_ERROR_USAGE, "the buffer is NULL");
  if (buffer->client != client) {
    return error_set(error, CLEAVE_ERROR_USAGE, "the buffer belongs to another client");
  }
  *id = buffer->id;
  return true;
}

bool output_to_wire(const struct cleave_client *client, const struct cleave_output *output,
                    Cleave__Wire__Supply *wire, struct cleave_error *error) {
  cleave__wire__supply__init(wire);
  wire->has_data_buffer = output->data != NULL;
  wire->has_value_buffer = output->values != NULL;
  return (!output->data || buffer_identify(client, output->data, &wire->data_buffer, error)) &&
         (!output->values || buffer_identify(client, output->values, &wire->value_buffer, error));
}

bool cleave_buffer_copy(struct cleave_buffer *to, uint64_t to_offset, struct cleave_buffer *from,
                        uint64_t from_offset, uint64_t size, struct cleave_error *error) {
  if (!from) return error_set(error, CLEAVE_ERROR_USAGE, "the buffer is NULL");
  Cleave__Wire__CopyBuffer copy = CLEAVE__WIRE__COPY_BUFFER__INIT;
  if (!buffer_identify(from->client, to, &copy.to_buffer, error)) return false;
  copy.has_to_buffer = copy.has_to_offset = copy.has_from_offset = copy.has_size = true;
  copy.to_offset = to_offset;
  copy.from_offset = from_offset;
  copy.size = size;

  // The request and its answer go by the buffer's id.
  Cleave__Wire__Request request = request_for(from->id);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_COPY_BUFFER;
  request.copy_buffer = &copy;
  struct cleave_job *job = job_ask(from->client, &request, 0, error);
  if (job) job_destroy(job);
  return job != NULL;
}

// A job that copies its input, so that the bytes take the same fast way as any job's.
bool cleave_buffer_load(struct cleave_buffer *buffer, const struct cleave_input *input,
                        const struct cleave_options *options, uint64_t *size,
                        struct cleave_error *error) {
  if (!buffer || !size) {
    return error_set(error, CLEAVE_ERROR_USAGE, "the buffer or the place for its size is NULL");
  }
  struct cleave_options copy;
  if (!options_import(options, &copy, error)) return false;
  if (copy.result || copy.machine_text.data || !options_give_one_stream(&copy)) {
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "a load takes no result, machine or output, and neither rejects nor explain");
  }
  copy.result = CLEAVE_OUTPUT_BYTES;
  copy.machine_text = CLEAVE_LITERAL("all any all $");
  copy.output.data = buffer;
  struct cleave_job *job = cleave_submit(buffer->client, input, &copy, error);
  bool done = job && cleave_finish(job, error);
  *size = done ? job->report.data_size : 0;
  cleave_job_close(job);
  return done;
}

const struct cleave_gpu_view *cleave_gpu_map(struct cleave_buffer *buffer,
                                             struct cleave_error *error) {
  if (!buffer) {
    error_set(error, CLEAVE_ERROR_USAGE, "the buffer is NULL");
    return NULL;
  }
  Cleave__Wire__Empty empty = CLEAVE__WIRE__EMPTY__INIT;
  Cleave__Wire__Request request = request_for(buffer->id);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_EXPORT_BUFFER;
  request.export_buffer = &empty;
  struct cleave_job *job = job_ask(buffer->client, &request, 0, error);
  if (!job) return NULL;
  const struct cleave_gpu_view *view = NULL;
  if (job->gpu.size > 0 && job->gpu.size >= buffer->size) {
    view = gpu_view_open(&job->gpu, buffer->size, error);
  } else {
    error_set(error, CLEAVE_ERROR_PROTOCOL, "the daemon did not send the buffer's memory");
  }
  job_destroy(job);
  return view;
}

void buffer_destroy(struct cleave_buffer *buffer) {
  LIST_REMOVE(buffer, in_client);
  mapping_drop(&buffer->memory);
  free(buffer);
}

void buffer_give_back(struct cleave_client *client, uint64_t id) {
  Cleave__Wire__Empty empty = CLEAVE__WIRE__EMPTY__INIT;
  Cleave__Wire__Request request = request_for(id);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_FREE_BUFFER;
  request.free_buffer = &empty;
  client_send(client, &request);
}

void cleave_buffer_close(struct cleave_buffer *buffer) {
  if (!buffer) return;
  if (client_is_ours(buffer->client, NULL)) {
    buffer_give_back(buffer->client, buffer->id);
    poller_update(buffer->client);
  }
  buffer_destroy(buffer);
}
