// Every kind of job against every way in which a source can fail. A job fails, or gives what the
// undamaged input gives. A lost daemon counts as neither.
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/socket/pack.h"
#include "tests/socket/trial.h"

// Workers inflate BGZF side by side in chunks of 128 KiB or more, so it needs a few of those.
enum { TEXT_SIZE = 4 * MEMBER_SIZE, BGZF_TEXT_SIZE = 450000 };

// With damage in these bytes, an input is simply not compressed.
enum { SIGNATURE_SIZE = 10 };

static const uint64_t CHUNK_SIZES[] = {0, 128 << 10, 4099, 150001, 1021};
enum { CHUNK_SIZE_COUNT = sizeof CHUNK_SIZES / sizeof *CHUNK_SIZES };

// A test's index stands for a group of trials and a variant, such as a packing.
#define add_for_groups(tests, test, begin, end) \
  tcase_add_loop_test(tests, test, GROUP_COUNT *(int)(begin), GROUP_COUNT *(int)(end))

static const struct trial_group *group_of(int index) {
  return &TRIAL_GROUPS[index % GROUP_COUNT];
}

static int variant_of(int index) {
  return index / GROUP_COUNT;
}

struct archive {
  enum packing packing;
  struct blob text, packed, members;
};

static struct archive archive_make(const struct trial_group *group, struct random *random,
                                   enum packing packing) {
  struct archive archive = {.packing = packing};
  archive.text = group->text(random, packing == BGZF ? BGZF_TEXT_SIZE : TEXT_SIZE);
  archive.packed = blob_pack(archive.text, packing, &archive.members);
  return archive;
}

static struct blob blob_flip(struct blob blob, struct random *random, uint64_t low, uint64_t high) {
  struct blob damaged = blob_of(blob.data, blob.size);
  ((uint8_t *)damaged.data)[random_between(random, low, high)] ^= 1 << random_below(random, 8);
  return damaged;
}

// One flip in four is in a member's header or the trailer before it, which chance would miss.
static struct blob archive_flip(const struct archive *archive, struct random *random) {
  if (random_percent(random, 75))
    return blob_flip(archive->packed, random, SIGNATURE_SIZE, archive->packed.size - 1);
  size_t member = random_between(random, 1, blob_value_count(archive->members) - 1);
  uint64_t start = (uint64_t)blob_value(archive->members, member);
  return blob_flip(archive->packed, random, start - 8, start + 17);
}

// Between two members, only BGZF shows a cut.
static struct blob archive_cut(const struct archive *archive, struct random *random) {
  size_t member = random_below(random, blob_value_count(archive->members) - 1);
  uint64_t begin = (uint64_t)blob_value(archive->members, member) + SIGNATURE_SIZE;
  uint64_t end = (uint64_t)blob_value(archive->members, member + 1);
  bool is_between = archive->packing == BGZF && random_percent(random, 25);
  return blob_of(archive->packed.data, is_between ? end : random_between(random, begin, end - 1));
}

static enum route route_of(struct random *random) {
  return (enum route)random_below(random, FROM_GPU_BUFFER + (test_engine == CLEAVE_ENGINE_CUDA));
}

// Gives how many of the runs failed.
static size_t trial_flip(struct trial *trial, const struct archive *archive, struct random *random,
                         size_t runs) {
  size_t failures = 0;
  for (size_t run = 0; run < runs; run++) {
    const void *mark = blobs_mark();
    trial->options.chunk_size = CHUNK_SIZES[run % CHUNK_SIZE_COUNT];
    struct outcome outcome = trial_run(trial, archive_flip(archive, random), route_of(random));
    failures += trial_judge(trial, &outcome, archive->packing == BGZF);
    blobs_free_since(mark);
  }
  return failures;
}

START_TEST(a_flipped_bit_fails_a_job_or_changes_nothing) {
  const struct trial_group *group = group_of(_i);
  struct random random = {test_seed() + (uint64_t)_i};
  struct archive archive = archive_make(group, &random, variant_of(_i));
  size_t failures = 0;
  for (size_t index = group->begin; index < group->end; index++) {
    struct trial trial;
    trial_start(&trial, index, archive.packed, archive.text.size);
    failures += trial_flip(&trial, &archive, &random, CHUNK_SIZE_COUNT);
  }
  ck_assert_uint_gt(failures, (group->end - group->begin) * CHUNK_SIZE_COUNT / 2);
}
END_TEST

START_TEST(a_thousand_checks_of_damaged_bgzf) {
  enum { RUNS = 1000 / CHECK_TRIALS };
  struct random random = {test_seed() + PACKINGS + (uint64_t)_i};
  struct archive archive = archive_make(&TRIAL_GROUPS[GROUP_CSV], &random, BGZF);
  struct trial trial;
  trial_start(&trial, _i, archive.packed, archive.text.size);
  ck_assert_uint_gt(trial_flip(&trial, &archive, &random, RUNS), RUNS / 2);
}
END_TEST

START_TEST(a_cut_fails_a_job_that_reads_so_far) {
  const struct trial_group *group = group_of(_i);
  struct random random = {test_seed() + (uint64_t)_i};
  struct archive archive = archive_make(group, &random, variant_of(_i));
  for (size_t index = group->begin; index < group->end; index++) {
    struct trial trial;
    trial_start(&trial, index, archive.packed, archive.text.size);
    for (size_t run = 0; run < 3; run++) {
      trial.options.chunk_size = CHUNK_SIZES[(index + run) % CHUNK_SIZE_COUNT];
      struct outcome outcome = trial_run(&trial, archive_cut(&archive, &random), route_of(&random));
      ck_assert(trial_judge(&trial, &outcome, true) || trial.options.range);
    }
  }
}
END_TEST

// Half of a surrogate pair, or a last character that is cut in two.
START_TEST(a_bad_encoding_fails_a_job_that_reads_so_far) {
  const struct trial_group *group = group_of(_i);
  struct random random = {test_seed()};
  struct blob text = group->text(&random, TEXT_SIZE), wide = blob_widen(text);
  for (size_t index = group->begin; index < group->end; index++) {
    struct trial trial;
    trial_start(&trial, index, text, text.size);
    trial.options.encoding = "UTF-16";
    trial.right.summary = trial_run(&trial, wide, FROM_FILE).summary;  // it names the encoding
    for (size_t run = 0; run < 3; run++) {
      size_t at = 2 * random_between(&random, 1, wide.size / 2 - 1);
      struct blob damaged = blob_of(wide.data, variant_of(_i) ? at + 1 : wide.size);
      if (!variant_of(_i)) memset(damaged.data + at, 0xdc, 2);
      trial.options.chunk_size = CHUNK_SIZES[(index + run) % CHUNK_SIZE_COUNT];
      struct outcome outcome = trial_run(&trial, damaged, route_of(&random));
      ck_assert(trial_judge(&trial, &outcome, true) || trial.options.range);
    }
  }
}
END_TEST

// The range is read long before the checksum that tells of its damage.
START_TEST(a_range_of_one_long_member_awaits_its_checksum) {
  const struct trial_group *group = group_of(_i);
  struct random random = {test_seed()};
  struct blob text = group->text(&random, 1500000), packed = {0};
  blob_add_member(&packed, variant_of(_i), text.data, text.size);
  for (size_t index = group->begin; index < group->end; index++) {
    if (!trial_has_range(index)) continue;
    struct trial trial;
    trial_start(&trial, index, packed, 40000);
    for (size_t run = 0; run < CHUNK_SIZE_COUNT; run++) {
      trial.options.chunk_size = CHUNK_SIZES[run];
      struct outcome outcome =
          trial_run(&trial, blob_flip(packed, &random, 2000, 3000), route_of(&random));
      trial_judge(&trial, &outcome, false);
    }
  }
}
END_TEST

// The range ends three quarters into the first member.
START_TEST(damage_in_a_later_member_is_not_a_range_s) {
  const struct trial_group *group = group_of(_i);
  struct random random = {test_seed() + (uint64_t)_i};
  struct archive archive = archive_make(group, &random, variant_of(_i));
  for (size_t index = group->begin; index < group->end; index++) {
    if (!trial_has_range(index)) continue;
    struct trial trial;
    trial_start(&trial, index, archive.packed, MEMBER_SIZE);
    for (size_t run = 0; run < 3 * CHUNK_SIZE_COUNT; run++) {
      uint64_t start = (uint64_t)blob_value(archive.members, 1 + run % 3);
      struct blob damaged = run % 2 ? blob_flip(archive.packed, &random, start, start + 1000)
                                    : blob_of(archive.packed.data, start + 1000);
      trial.options.chunk_size = CHUNK_SIZES[run % CHUNK_SIZE_COUNT];
      struct outcome outcome = trial_run(&trial, damaged, route_of(&random));
      assert_done(&outcome.error);
      trial_judge(&trial, &outcome, true);
    }
  }
}
END_TEST

// A job over more than 1 MiB says at once that it has started.
enum { FILE_SIZE = 1100000 };

static struct blob other_text;

static void file_write(int fd, size_t size, off_t offset) {
  ck_assert_int_eq(pwrite(fd, other_text.data, size, offset), (ssize_t)size);
}

static off_t file_size(int fd) {
  struct stat status;
  ck_assert_int_eq(fstat(fd, &status), 0);
  return status.st_size;
}

static void file_grow(int fd) {
  file_write(fd, FILE_SIZE, file_size(fd));
}

static void file_shrink(int fd) {
  ck_assert_int_eq(ftruncate(fd, FILE_SIZE / 2), 0);
}

static void file_overwrite(int fd) {
  file_write(fd, FILE_SIZE, 0);
}

// As cp does, with a longer file.
static void file_replace(int fd) {
  ck_assert_int_eq(ftruncate(fd, 0), 0);
  file_write(fd, other_text.size, 0);
}

static void (*const CHANGES[])(int fd) = {file_grow, file_shrink, file_overwrite, file_replace};

// Most jobs may be over before the change, but one that counts first waits for it.
START_TEST(a_file_may_only_grow_during_a_job) {
  const struct trial_group *group = group_of(_i);
  struct random random = {test_seed()};
  struct blob text = group->text(&random, FILE_SIZE);
  other_text = group->text(&random, FILE_SIZE + 1000);
  for (size_t index = group->begin; index < group->end; index++) {
    const void *mark = blobs_mark();
    struct trial trial;
    trial_start(&trial, index, text, text.size);
    trial.meddle = CHANGES[variant_of(_i)];
    for (size_t run = 0; run < 2; run++) {
      trial.options.chunk_size = run ? 4099 : CHUNK_SIZES[index % 2];
      struct outcome outcome = trial_run(&trial, text, FROM_FILE);
      bool failed = trial_judge(&trial, &outcome, false);
      if (trial.meddle == file_grow) assert_done(&outcome.error);
      if (trial.meddle != file_grow && (failed || trial.counts_first))
        assert_error(&outcome.error, CLEAVE_ERROR_IO, "while it was read");
    }
    blobs_free_since(mark);
  }
}
END_TEST

void damage_add_tests(TCase *tests) {
  add_for_groups(tests, a_flipped_bit_fails_a_job_or_changes_nothing, 0, PACKINGS);
  tcase_add_loop_test(tests, a_thousand_checks_of_damaged_bgzf, 0, CHECK_TRIALS);
  add_for_groups(tests, a_cut_fails_a_job_that_reads_so_far, 0, PACKINGS);
  add_for_groups(tests, a_bad_encoding_fails_a_job_that_reads_so_far, 0, 2);
  add_for_groups(tests, a_range_of_one_long_member_awaits_its_checksum, GZIP, GZIP + 1);
  add_for_groups(tests, a_range_of_one_long_member_awaits_its_checksum, ZSTD, XZ + 1);
  add_for_groups(tests, damage_in_a_later_member_is_not_a_range_s, 0, PACKINGS);
  add_for_groups(tests, a_file_may_only_grow_during_a_job, 0, sizeof CHANGES / sizeof *CHANGES);
}
