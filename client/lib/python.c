// What the Python package needs beyond the public headers. `_library.py` declares these functions,
// and they may change with any release.
//
// Arrow's consumers release things in any thread, during an exception and at exit, where a ctypes
// callback cannot run. So the capsules and their destructors are made here. The interpreter's
// functions are looked up in the process, as the library is not linked with Python.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/table_export.h"
#include "client/lib/table_reader.h"
#include "client/lib/whole_table.h"
#include "proto/host.h"

static struct {
  int (*is_running)(void);
  int (*lock)(void);
  void (*unlock)(int state);
  void (*retain)(void *object);
  void (*drop)(void *object);
  void *(*no_memory)(void);
  void *(*capsule_create)(void *pointer, const char *name, void (*destroy)(void *capsule));
  const char *(*capsule_name)(void *capsule);
  void *(*capsule_pointer)(void *capsule, const char *name);
} python;

static const struct symbol {
  const char *name;
  void *member;
} SYMBOLS[] = {
    {"Py_IsInitialized", (void *)&python.is_running},
    {"PyGILState_Ensure", (void *)&python.lock},
    {"PyGILState_Release", (void *)&python.unlock},
    {"Py_IncRef", (void *)&python.retain},
    {"Py_DecRef", (void *)&python.drop},
    {"PyErr_NoMemory", (void *)&python.no_memory},
    {"PyCapsule_New", (void *)&python.capsule_create},
    {"PyCapsule_GetName", (void *)&python.capsule_name},
    {"PyCapsule_GetPointer", (void *)&python.capsule_pointer},
};

// Due before all the others.
bool cleave_python_start(void) {
  for (size_t i = 0; i < sizeof SYMBOLS / sizeof *SYMBOLS; i++) {
    void *function = dlsym(RTLD_DEFAULT, SYMBOLS[i].name);
    if (!function) return false;
    memcpy(SYMBOLS[i].member, (void *)&function, sizeof function);
  }
  return true;
}

static void object_retain(void *object) {
  int state = python.lock();
  python.retain(object);
  python.unlock(state);
}

static void object_drop(void *object) {
  if (!python.is_running()) return;
  int state = python.lock();
  python.drop(object);
  python.unlock(state);
}

// Reading

static void loan_end(struct block *block) {
  object_drop(block->owner);
  free(block);
}

// Puts a batch's rows aside. Unless `holder` is NULL they may point into the batch, and then keep
// that object, which keeps the batch.
enum cleave_table_step cleave_python_keep(const struct cleave_batch *batch, void *holder,
                                          struct cleave_error *error) {
  struct block *loan = holder ? malloc(sizeof *loan) : NULL;
  if (loan) {
    *loan = block_of(NULL, 0, loan_end);
    loan->owner = holder;
    object_retain(holder);
  }
  struct table_taking taking = {.may_borrow = loan != NULL, .lender = loan};
  enum cleave_table_step step = table_reader_keep(batch, &taking, error);
  block_drop(loan);
  return step;
}

enum cleave_table_step cleave_python_gather(const struct cleave_batch *batch,
                                            struct cleave_error *error) {
  return whole_table_add(batch, error);
}

// The schema and the rows that were put aside, between two messages.
struct table_value *cleave_python_take(struct cleave_job *job, struct cleave_error *error) {
  return table_reader_is_complete(job->table, error) ? table_reader_take(job->table, error) : NULL;
}

// For a job that may not be closed for a while.
void cleave_python_stop(struct cleave_job *job) {
  table_reader_drop_rows(job->table);
}

// Tables

struct table_value *cleave_python_retain(struct table_value *table) {
  return table_value_retain(table);
}

void cleave_python_drop(struct table_value *table) {
  table_value_drop(table);
}

struct table_value *cleave_python_download(const struct table_value *table,
                                           struct cleave_error *error) {
  return table_value_download(table, error);
}

const struct table_field *cleave_python_field(const struct table_value *table, size_t column) {
  return table_schema_column(table->schema, column);
}

struct block *cleave_python_column(const struct table_value *table, size_t column,
                                   struct cleave_error *error) {
  return table_value_gather(table, column, error);
}

void cleave_python_drop_column(struct block *column) {
  block_drop(column);
}

// Capsules

enum capsule_kind { SCHEMA, ARRAY, DEVICE_ARRAY, STREAM, DEVICE_STREAM };

static const char *const CAPSULE_NAMES[] = {"arrow_schema", "arrow_array", "arrow_device_array",
                                            "arrow_array_stream", "arrow_device_array_stream"};

struct capsule {
  union {  // first, so that the consumer's pointer is the capsule's
    struct ArrowSchema schema;
    struct ArrowDeviceArray rows;
    struct ArrowArrayStream stream;
    struct ArrowDeviceArrayStream device_stream;
  };
  enum capsule_kind kind;
};

// It releases what no consumer has moved out.
static void capsule_free(struct capsule *capsule) {
  if (capsule->kind == SCHEMA) {
    if (capsule->schema.release) capsule->schema.release(&capsule->schema);
  } else if (capsule->kind == STREAM) {
    if (capsule->stream.release) capsule->stream.release(&capsule->stream);
  } else if (capsule->kind == DEVICE_STREAM) {
    if (capsule->device_stream.release) capsule->device_stream.release(&capsule->device_stream);
  } else if (capsule->rows.array.release) {
    capsule->rows.array.release(&capsule->rows.array);
  }
  free(capsule);
}

static void capsule_destroy(void *object) {
  capsule_free(python.capsule_pointer(object, python.capsule_name(object)));
}

static bool capsule_fill(struct capsule *capsule, struct table_value *table,
                         struct table_source source) {
  switch (capsule->kind) {
    case SCHEMA:
      return table_schema_export(table->schema, &capsule->schema, NULL);
    case STREAM:
      return table_export_stream(table, source, &capsule->stream, NULL);
    case DEVICE_STREAM:
      return table_export_device_stream(table, source, table->on_gpu, &capsule->device_stream,
                                        NULL);
    default:
      return table_rows_export(table->batches[0], &capsule->rows, NULL);
  }
}

// The caller holds the GIL. An array is the table's first batch. Unless `next` is NULL a stream
// goes on with that function, which it calls with `context`, an object that it keeps.
void *cleave_python_capsule(struct table_value *table, enum capsule_kind kind,
                            void (*next)(void *, struct table_value **, struct cleave_error *),
                            void *context) {
  struct capsule *capsule = malloc(sizeof *capsule);
  if (!capsule) return python.no_memory();
  capsule->kind = kind;
  if (!capsule_fill(capsule, table,
                    (struct table_source){next, next ? object_drop : NULL, context})) {
    free(capsule);
    return python.no_memory();
  }
  if (next) python.retain(context);
  void *object = python.capsule_create(capsule, CAPSULE_NAMES[kind], capsule_destroy);
  if (!object) capsule_free(capsule);
  return object;
}

uint64_t cleave_python_cores(void) {
  return host_cores();
}

uint64_t cleave_python_memory(void) {
  return host_memory();
}
