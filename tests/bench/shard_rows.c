// The rows that write a cached CSV file to a folder in memory: as 16 shards, and once by cp.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tests/bench/bench.h"
#include "tests/bench/digest.h"
#include "tests/bench/process.h"

#define IN_MEMORY "/dev/shm"
#define FOLDER IN_MEMORY "/cleave-bench-XXXXXX"

enum { PARTS = 16, NAME_SIZE = sizeof FOLDER + 16 };

struct output_folder {
  char path[sizeof FOLDER];
  char pattern[NAME_SIZE], names[PARTS][NAME_SIZE];
  size_t count;  // of the files that a run writes
};

static bool folder_open(struct output_folder *folder, struct failure *failure) {
  char path[] = FOLDER;
  if (!mkdtemp(path)) return fail(failure, FAILURE_IO, IN_MEMORY ": %s", strerror(errno));
  memcpy(folder->path, path, sizeof path);
  snprintf(folder->pattern, NAME_SIZE, "%s/{}.csv", path);
  for (int i = 0; i < PARTS; i++) snprintf(folder->names[i], NAME_SIZE, "%s/%05d.csv", path, i);
  return true;
}

// Adds what follows the header. Returns false unless the file has that, and then whole lines.
static bool digest_add_rows(struct digest *digest, int fd, const char *header) {
  struct stat status;
  size_t skipped = strlen(header), size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
  char *text = size > skipped ? mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0) : MAP_FAILED;
  if (text == MAP_FAILED) return false;
  bool is_whole = memcmp(text, header, skipped) == 0 && text[size - 1] == '\n';
  *digest = digest_join(*digest, digest_on_all_cores(text + skipped, size - skipped));
  munmap(text, size);
  return is_whole;
}

static bool folder_check(const struct output_folder *folder, const char *header, struct digest rows,
                         struct failure *failure) {
  struct digest given = {0};
  for (size_t i = 0; i < folder->count; i++) {
    int fd = open(folder->names[i], O_RDONLY | O_CLOEXEC);
    bool is_whole = fd >= 0 && digest_add_rows(&given, fd, header);
    if (fd >= 0) close(fd);
    if (!is_whole)
      return fail(failure, FAILURE_INPUT, "wrong result: file %zu is no header and rows", i);
  }
  return answer_check((struct answer){.bytes = rows}, (struct answer){.bytes = given}, failure);
}

// The command reads its stdin.
static bool folder_time(const struct output_folder *folder, struct bench *bench, int fd,
                        char *const *arguments, struct result *result, struct failure *failure) {
  struct digest rows = {0};
  digest_add_rows(&rows, fd, bench->table.header);
  struct runs runs = bench_runs(bench);
  bool ok = true;
  while (ok && !runs_are_over(&runs)) {
    char printed[PARTS * NAME_SIZE];
    double start = seconds_now();
    ok = process_run(arguments, fd, printed, sizeof printed, failure);
    runs_add(&runs, seconds_now() - start);
    ok = ok && folder_check(folder, bench->table.header, rows, failure);
    for (size_t i = 0; i < folder->count; i++) unlink(folder->names[i]);
  }
  rmdir(folder->path);
  if (ok) result->value = runs_rate(&runs, bench->table.size);
  return ok;
}

static bool memory_has_room(const struct bench *bench) {
  struct statvfs system;
  return statvfs(IN_MEMORY, &system) == 0 &&
         system.f_bavail * system.f_frsize > bench->table.size + bench->table.size / 8;
}

bool limit_cp(struct bench *bench, const struct row *row, struct result *result,
              struct failure *failure) {
  int fd = bench_table_file(bench, row->job->table, failure);
  if (fd < 0) return false;
  if (!memory_has_room(bench)) return result_skip(result, "no room in " IN_MEMORY);
  struct output_folder folder = {.count = 1};
  char *arguments[] = {"cp", "/dev/stdin", folder.names[0], NULL};
  return folder_open(&folder, failure) &&
         folder_time(&folder, bench, fd, arguments, result, failure);
}

bool shard_in_memory(struct bench *bench, const struct row *row, struct result *result,
                     struct failure *failure) {
  int fd = bench_table_file(bench, row->job->table, failure);
  if (fd < 0 || !daemon_prepare(bench, failure)) return false;
  if (!memory_has_room(bench)) return result_skip(result, "no room in " IN_MEMORY);
  struct output_folder folder = {.count = PARTS};
  char *arguments[] = {
      (char *)bench->settings.command,      "shard", "--format=csv", "--parts=16", "--socket",
      (char *)daemon_socket(bench->daemon), "-o",    folder.pattern, NULL};
  bool ok =
      folder_open(&folder, failure) && folder_time(&folder, bench, fd, arguments, result, failure);
  daemon_note_memory(bench->daemon, result);
  return ok;
}
