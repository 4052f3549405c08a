// The benchmark's rows, and what they share while it runs.
#pragma once

#include <sys/types.h>

#include "client/include/cleave.h"
#include "kernels/engine.h"
#include "kernels/machine/compile.h"
#include "tests/bench/folder.h"
#include "tests/bench/packed.h"
#include "tests/bench/reference.h"
#include "tests/bench/table_input.h"

struct settings {
  const char *rows;  // patterns, with commas between
  size_t size, file_size, table_size, chunk_size;
  int repeats;
  int seconds;               // after which a row of tables repeats no more
  bool on_gpu;               // where the resident rows run
  enum cpu_variant variant;  // and otherwise, how
  const char *directory, *keep, *tsv;
  const char *daemon, *command, *python;
  char **daemon_flags;  // ends with NULL
};

// Each part is made by the first row that needs it.
struct bench {
  struct settings settings;
  struct input memory, file, packed;
  struct packer packer;
  const struct job *packed_job;  // whose table is in `packed`, or NULL
  size_t packed_size;            // that it was asked for with
  struct table_input table;
  const struct table_content *filed_table;  // the one in `table_file`, or NULL
  int table_file;
  struct folder folder;
  const struct job *folder_job;  // whose table is in `folder`, or NULL
  struct resident *resident;
  struct daemon *daemon;
};

// A piece of work, and how to know its answer.
struct job {
  const struct content *content;
  const struct reference *reference;
  enum shape shape;
  const char *format, *starts_with, *builtin;
  char *(*machine_text)(void);
  bool strip;
  bool check;                         // the answer is the bad records
  const struct table_content *table;  // in place of all the above
  enum packing packing;
  size_t files, file_size;  // of a table in many files: how many at most, and any fixed size
};

struct result {
  double value;              // in the row's unit
  double traffic;            // bytes read and written for each byte of input, where that is not 1
  double host_mib, gpu_mib;  // the daemon's
  const char *skipped;       // why, or NULL
};

struct row;

// Fills in `result`, or `failure` if the row could not run or its answer was wrong.
typedef bool row_fn(struct bench *bench, const struct row *row, struct result *result,
                    struct failure *failure);

enum group { GROUP_RESIDENT, GROUP_SOCKET, GROUP_TABLES, GROUP_GZIP, GROUP_CLIFFS, GROUP_PEERS };
enum unit { UNIT_RATE, UNIT_MICROSECONDS };

struct row {
  enum group group;
  const char *name;
  row_fn *run;
  const struct job *job;
  double must, goal;  // 0 if it has none
  const char *limit;  // the earlier row that bounds this one
  enum cleave_engine engine;
  enum unit unit;
  // An earlier row: `must` and `goal` are then multiples of its value. A pattern stands for the
  // best of those rows that have run.
  const char *relative_to;
  const char *goal_relative_to;  // for `goal`, where that is another row
};

extern const struct row ROWS[];
extern const size_t ROW_COUNT;

static inline bool result_skip(struct result *result, const char *reason) {
  result->skipped = reason;
  return true;
}

// resident.c
row_fn resident_count, resident_emit, resident_count_first;
void resident_close(struct resident *resident);

// limits.c
row_fn limit_memory_read, limit_memory_copy, limit_pcie, baseline_select;
row_fn limit_pread, limit_upload, limit_inflate, baseline_wc, baseline_zlib;

// file_rows.c
row_fn file_plain, file_packed;

// inflate_row.c
row_fn inflate_resident;

// crowd_row.c
row_fn crowd_of_ranges;

// python_rows.c
row_fn python_reader, python_table, python_dask, python_peer;

// table_rows.c
row_fn table_resident, table_load_on_gpu, table_scan, table_small, table_load_packed,
    table_load_shards;

// load_row.c
row_fn load_into_buffer;

// shard_rows.c
row_fn shard_in_memory, limit_cp;

// latency_rows.c
row_fn latency_idle, latency_loaded, latency_cold;

// The input in memory or the cached file, with this content. The file is NULL on failure.
const struct input *bench_memory(struct bench *bench, const struct content *content);
const struct input *bench_file(struct bench *bench, const struct content *content,
                               struct failure *failure);

// Makes bench->table, and gives a cached file that holds it packed. The second is of a size that
// does not keep the benchmark waiting.
const struct input *bench_packed(struct bench *bench, const struct job *job, size_t size,
                                 struct failure *failure);
const struct input *bench_packed_for_one_core(struct bench *bench, const struct job *job,
                                              struct failure *failure);

// Makes bench->table, and gives a descriptor of the cached file that holds it, or -1.
int bench_table_file(struct bench *bench, const struct table_content *content,
                     struct failure *failure);

// Makes bench->table, and gives the folder of files that holds it, or NULL.
const struct folder *bench_folder(struct bench *bench, const struct job *job,
                                  struct failure *failure);

static inline struct runs bench_runs(const struct bench *bench) {
  return (struct runs){.repeats = bench->settings.repeats, .budget = bench->settings.seconds};
}

// So that a job that hangs fails its row alone: 10 s, and 4 s for each GB.
static inline uint64_t deadline_ms_for(size_t size) {
  return 10000 + size / 250000;
}
