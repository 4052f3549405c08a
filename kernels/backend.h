// What an engine implements. engine.c stands between it and the callers of engine.h, and does what
// the engines share: it answers empty spans, keeps marks within their width, runs the blank tail,
// and summarizes host chunks from their last bytes where it can. Each engine's objects begin with
// the structs here.
#pragma once

#include "kernels/engine.h"

// The widths of mark that this build has kernels for. Only widths.c and kernels/cuda are told.
#ifndef CLEAVE_WIDTH_32
#define CLEAVE_WIDTH_32 1
#endif
#ifndef CLEAVE_WIDTH_64
#define CLEAVE_WIDTH_64 1
#endif

// Each is as its namesake in engine.h.
struct table_backend {
  struct prepared_schema *(*prepare)(struct engine *engine, const struct schema *schema,
                                     struct failure *failure);
  void (*free)(struct prepared_schema *prepared);
  size_t (*scratch)(const struct schema *schema, const struct rows *rows);
  bool (*convert)(struct lane *lane, const struct prepared_schema *prepared,
                  struct conversion *conversion, struct failure *failure);
  bool (*pack)(struct lane *lane, const struct prepared_schema *prepared,
               const struct conversion *conversion, const struct body *body,
               struct failure *failure);
};

// Likewise. Those from `pin` on may be NULL.
struct backend {
  const char *name;
  void (*close)(struct engine *engine);
  struct prepared *(*prepare)(struct engine *engine, const struct program *program,
                              struct failure *failure);
  void (*prepared_free)(struct prepared *prepared);
  struct lane *(*lane_open)(struct engine *engine, size_t chunk_size, struct failure *failure);
  void (*lane_close)(struct lane *lane);
  bool (*summarize)(struct lane *lane, const struct prepared *prepared, uint64_t begin,
                    uint64_t end, struct summary *summary, struct failure *failure);
  bool (*count)(struct lane *lane, const struct prepared *prepared, struct carry carry,
                uint64_t end, struct plan **plan, struct tally *tally, struct failure *failure);
  bool (*emit)(struct lane *lane, const struct prepared *prepared, struct carry carry, uint64_t end,
               const struct plan *plan, const struct output *output, struct tally *tally,
               struct failure *failure);
  const struct table_backend *tables;

  bool (*pin)(struct engine *engine, void *memory, size_t size, struct failure *failure);
  void (*unpin)(struct engine *engine, void *memory);
  void *(*allocate)(struct engine *engine, size_t size, struct failure *failure);
  void (*free)(struct engine *engine, void *memory);
  bool (*copy)(struct lane *lane, void *to, const void *from, size_t size, struct failure *failure);
  bool (*load)(struct lane *lane, struct failure *failure);  // lane->chunk is already set
  void (*unload)(struct lane *lane);
  void (*plan_free)(struct plan *plan);
  bool (*share)(struct engine *engine, void *memory, struct exported *exported,
                struct failure *failure);  // engine_export
  void (*trim)(struct engine *engine);
};

struct engine {
  const struct backend *backend;
  char hardware[256];
  uint64_t memory;
};

struct prepared {
  struct engine *engine;
  const struct program *program;
};

struct prepared_schema {
  struct engine *engine;
  const struct schema *schema;
};

struct lane {
  struct engine *engine;
  struct chunk chunk;  // the loaded one
};

struct plan {
  struct engine *engine;
};
