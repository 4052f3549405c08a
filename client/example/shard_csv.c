// Shows how ranges of one CSV file are read apart from each other, by summaries and carries, as on
// many hosts. Each goes to a file with the header. On one host, cleave_shard.h does that in a call.
//
//   cc shard_csv.c $(pkg-config --cflags --libs cleave) -o shard_csv
//   ./shard_csv orders.csv 4 out/orders    # writes out/orders-0.csv to out/orders-3.csv
//
// Quoted fields may hold line ends.
#include <cleave.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static struct cleave_error error;

static void require(bool succeeded) {
  if (succeeded) return;
  fprintf(stderr, "shard_csv: %s\n", error.message);
  exit(EXIT_FAILURE);
}

static void require_file(bool succeeded, const char *path) {
  if (succeeded) return;
  perror(path);
  exit(EXIT_FAILURE);
}

// Writes the header, and the rows that start in `range`.
static void shard_write(struct cleave_client *client, int fd, struct cleave_range range,
                        struct cleave_bytes carry, const char *path) {
  FILE *shard = fopen(path, "w");
  require_file(shard != NULL, path);
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.format = "csv", .header = true, .result = CLEAVE_RECORDS, .range = &range,
                     .carry = carry);
  struct cleave_job *job = cleave_submit(client, CLEAVE_FD(fd), options, &error);
  require(job != NULL);

  const struct cleave_batch *batch;
  enum cleave_step step = cleave_next(job, CLEAVE_FOREVER, &batch, &error);
  const struct cleave_report *report = cleave_job_report(job);
  if (report->header.data) fwrite(report->header.data, 1, report->header.size, shard);
  for (; step == CLEAVE_BATCH; step = cleave_next(job, CLEAVE_FOREVER, &batch, &error)) {
    fwrite(batch->data, 1, batch->data_size, shard);
    cleave_release(batch);
  }
  require(step == CLEAVE_DONE);
  require_file(!ferror(shard) && fclose(shard) == 0, path);
  printf("%s: %llu rows\n", path, (unsigned long long)report->count);
  cleave_job_close(job);
}

enum { MAX_SHARDS = 256 };

int main(int argc, char **argv) {
  size_t count = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
  if (count < 1 || count > MAX_SHARDS) {
    fprintf(stderr, "usage: shard_csv FILE SHARDS PREFIX, with 1 to %d shards\n", MAX_SHARDS);
    return EXIT_FAILURE;
  }
  int fd = open(argv[1], O_RDONLY);
  struct stat status;
  require_file(fd >= 0 && fstat(fd, &status) == 0, argv[1]);
  struct cleave_client *client = cleave_connect(NULL, &error);
  require(client != NULL);

  // Whether a range starts inside quotes depends on all that is before it. So first summarise
  // every range, all at once. These jobs could as well run on many hosts.
  struct cleave_range ranges[MAX_SHARDS];
  struct cleave_job *jobs[MAX_SHARDS];
  uint64_t size = (uint64_t)status.st_size / count + 1;
  for (size_t i = 0; i < count; i++) {
    ranges[i] = (struct cleave_range){i * size, i + 1 < count ? size : CLEAVE_TO_END};
    const struct cleave_options *options =
        CLEAVE_OPTIONS(.format = "csv", .header = true, .result = CLEAVE_SUMMARY,
                       .range = &ranges[i]);
    jobs[i] = cleave_submit(client, CLEAVE_FD(fd), options, &error);
    require(jobs[i] != NULL);
  }
  struct cleave_bytes summaries[MAX_SHARDS];
  for (size_t i = 0; i < count; i++) {
    require(cleave_finish(jobs[i], &error));
    summaries[i] = cleave_job_report(jobs[i])->summary;
  }

  // With its carry, a range's job need not read back.
  struct cleave_bytes *carries = cleave_combine(summaries, count, &error);
  require(carries != NULL);
  for (size_t i = 0; i < count; i++) {
    char path[4096];
    snprintf(path, sizeof path, "%s-%zu.csv", argv[3], i);
    shard_write(client, fd, ranges[i], carries[i], path);
  }
  free(carries);
  cleave_disconnect(client);
  return EXIT_SUCCESS;
}
