#include "daemon/devices/programs.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "daemon/base/basics.h"

// The largest program and its machine file take a few MiB, and most take a few KiB.
enum { KEPT_PROGRAMS = 32 };

enum { KEY_NUMBERS = 9, KEY_TEXTS = 6 };

// All of a blueprint, in a form that is easy to compare and copy.
struct key {
  int64_t numbers[KEY_NUMBERS];
  struct text texts[KEY_TEXTS];
  struct dialect dialect;
};

struct cached {
  struct compiled compiled;
  TAILQ_ENTRY(cached) link;
  atomic_uint users;  // rises only under the cache's lock
  struct charge charge;
  struct program *program;
  struct prepared *on_cpu;
  struct prepared *_Atomic on_gpu[MOST_GPUS];
  struct key key;
  uint8_t key_bytes[];
};

struct programs {
  struct engine *cpu;
  pthread_mutex_t lock;
  TAILQ_HEAD(cached_list, cached) by_use;  // the latest first
  size_t count;
};

static struct text name_as_text(const char *name) {
  return (struct text){(const uint8_t *)name, name ? strlen(name) : 0};
}

static struct key key_of(const struct blueprint *blueprint) {
  const struct recipe *recipe = &blueprint->recipe;
  return (struct key){
      {recipe->shape, recipe->strip, recipe->empty, recipe->overlapping, recipe->lines_per_record,
       recipe->one_line, blueprint->is_check, blueprint->check_index, blueprint->fields},
      {name_as_text(recipe->format), name_as_text(recipe->builtin), recipe->machine,
       recipe->delimiter, recipe->starts_with, recipe->ends_with},
      recipe->dialect,
  };
}

static bool key_equals(const struct key *a, const struct key *b) {
  if (memcmp(a->numbers, b->numbers, sizeof a->numbers) != 0) return false;
  if (!dialect_equals(&a->dialect, &b->dialect)) return false;
  for (size_t i = 0; i < KEY_TEXTS; i++) {
    struct text x = a->texts[i], y = b->texts[i];
    if (x.size != y.size || !x.data != !y.data) return false;
    if (x.data && memcmp(x.data, y.data, x.size) != 0) return false;
  }
  return true;
}

static void cached_free(struct cached *cached) {
  for (size_t i = 0; i < MOST_GPUS; i++) {
    if (cached->on_gpu[i]) prepared_free(cached->on_gpu[i]);
  }
  if (cached->on_cpu) prepared_free(cached->on_cpu);
  if (cached->program) program_free(cached->program);
  charge_refund(&cached->charge);
  free(cached);
}

static struct cached *cached_with_key(struct key key) {
  size_t size = 0;
  for (size_t i = 0; i < KEY_TEXTS; i++) size += key.texts[i].size;
  struct cached *cached = calloc(1, sizeof *cached + size);
  if (!cached) return NULL;
  uint8_t *at = cached->key_bytes;
  for (size_t i = 0; i < KEY_TEXTS; i++) {
    if (!key.texts[i].data) continue;
    key.texts[i].data = memcpy(at, key.texts[i].data, key.texts[i].size);
    at += key.texts[i].size;
  }
  cached->key = key;
  return cached;
}

static struct cached *cached_compile(struct engine *cpu, const struct blueprint *blueprint,
                                     struct failure *failure) {
  struct cached *cached = cached_with_key(key_of(blueprint));
  if (!cached) {
    fail_memory(failure);
    return NULL;
  }
  cached->program = blueprint->is_check ? check_compile(&blueprint->recipe, blueprint->check_index,
                                                        blueprint->fields, failure)
                                        : program_compile(&blueprint->recipe, failure);
  if (cached->program) cached->on_cpu = engine_prepare(cpu, cached->program, failure);
  if (!cached->on_cpu) {
    cached_free(cached);
    return NULL;
  }
  cached->users = 1;
  cached->compiled = (struct compiled){cached->program, cached->on_cpu};
  return cached;
}

struct programs *programs_create(struct engine *cpu) {
  struct programs *programs = calloc(1, sizeof *programs);
  if (!programs) return NULL;
  programs->cpu = cpu;
  pthread_mutex_init(&programs->lock, NULL);
  TAILQ_INIT(&programs->by_use);
  return programs;
}

// Takes out the stalest program that no job uses, if there are more than `kept`.
static struct cached *programs_evict(struct programs *programs, size_t kept) {
  struct cached *cached = NULL;
  pthread_mutex_lock(&programs->lock);
  if (programs->count > kept) cached = TAILQ_LAST(&programs->by_use, cached_list);
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of TAILQ_REMOVE
  while (cached && cached->users > 0) cached = TAILQ_PREV(cached, cached_list, link);
  if (cached) {
    TAILQ_REMOVE(&programs->by_use, cached, link);
    programs->count--;
  }
  pthread_mutex_unlock(&programs->lock);
  return cached;
}

void programs_trim(struct programs *programs, size_t kept) {
  for (struct cached *cached; (cached = programs_evict(programs, kept));) cached_free(cached);
}

void programs_destroy(struct programs *programs) {
  if (!programs) return;
  programs_trim(programs, 0);
  pthread_mutex_destroy(&programs->lock);
  free(programs);
}

struct compiled *programs_find(struct programs *programs, const struct blueprint *blueprint) {
  struct key key = key_of(blueprint);
  pthread_mutex_lock(&programs->lock);
  struct cached *cached = TAILQ_FIRST(&programs->by_use);
  while (cached && !key_equals(&cached->key, &key)) cached = TAILQ_NEXT(cached, link);
  if (cached) {
    cached->users++;
    TAILQ_REMOVE(&programs->by_use, cached, link);
    TAILQ_INSERT_HEAD(&programs->by_use, cached, link);
  }
  pthread_mutex_unlock(&programs->lock);
  return cached ? &cached->compiled : NULL;
}

// A machine file can have the most states, whose table is copied a few times over. A delimiter
// can have a state for each of its bytes. Other recipes have few.
uint64_t recipe_compile_size(const struct recipe *recipe) {
  if (recipe->machine.data) return 8 * MIB + 2 * recipe->machine.size;
  return 3 * MIB + 20 * KIB * smaller(recipe->delimiter.size, PROGRAM_MAX_DELIMITER);
}

// An upper bound, with the CPU engine's tables: a few times the rules, a pattern's sets of bytes,
// and for a program with a stack the table in which that is flattened.
static uint64_t program_size(const struct program *program) {
  uint64_t rules = sizeof(struct rule) * program->state_count * program_symbol_count(program);
  uint64_t sets = sizeof(struct byte_set) * program->pattern.set_count;
  return 256 * KIB + 3 * rules + sets + (program->nest ? 2 * MIB : 0);
}

// Two jobs may compile the same recipe at once. Both copies work, and one soon goes stale.
enum progress programs_get(struct programs *programs, const struct blueprint *blueprint,
                           struct holder *holder, struct compiled **compiled,
                           struct failure *failure) {
  *compiled = programs_find(programs, blueprint);
  if (*compiled) return PROGRESS_DONE;
  struct charge compiling = holder_charge(holder);
  if (!charge_try(&compiling, recipe_compile_size(&blueprint->recipe), PRIORITY_SLOT)) {
    return PROGRESS_BLOCKED;
  }
  struct cached *cached = cached_compile(programs->cpu, blueprint, failure);
  charge_set(&compiling,
             cached ? program_size(cached->program) + blueprint->recipe.machine.size : 0);
  if (!cached) return PROGRESS_FAILED;
  charge_detach(&compiling);
  cached->charge = compiling;

  programs_trim(programs, KEPT_PROGRAMS - 1);
  pthread_mutex_lock(&programs->lock);
  TAILQ_INSERT_HEAD(&programs->by_use, cached, link);
  programs->count++;
  pthread_mutex_unlock(&programs->lock);
  *compiled = &cached->compiled;
  return PROGRESS_DONE;
}

const struct prepared *compiled_on_gpu(struct compiled *compiled, const struct gpu *gpu,
                                       struct failure *failure) {
  struct cached *cached = CONTAINER_OF(compiled, struct cached, compiled);
  struct prepared *_Atomic *kept = &cached->on_gpu[gpu_index(gpu)];
  struct prepared *earlier = *kept;
  if (earlier) return earlier;
  struct prepared *prepared = engine_prepare(gpu_engine(gpu), cached->program, failure);
  if (!prepared || atomic_compare_exchange_strong(kept, &earlier, prepared)) {
    return prepared;
  }
  prepared_free(prepared);
  return earlier;
}

void compiled_release(struct compiled *compiled) {
  if (compiled) CONTAINER_OF(compiled, struct cached, compiled)->users--;
}
