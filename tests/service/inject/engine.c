// The CPU engine's lanes never fail and the GPU's may, so these stand in for a GPU's errors on a
// host that has none.
#include "kernels/engine.h"

#include "tests/service/inject/plan.h"

#define WRAP_LANE(name, parameters, arguments)                                \
  bool __real_##name parameters;                                              \
  bool __wrap_##name parameters {                                             \
    if (!fault_strikes(FAULT_SYSTEM, #name)) return __real_##name arguments;  \
    return fail(failure, FAILURE_UNAVAILABLE, "the engine failed in " #name); \
  }

// clang-format off
WRAP_LANE(lane_load, (struct lane *lane, const struct chunk *chunk, struct failure *failure), (lane, chunk, failure))
WRAP_LANE(lane_summarize, (struct lane *lane, const struct prepared *prepared, uint64_t begin, uint64_t end, struct summary *summary, struct failure *failure), (lane, prepared, begin, end, summary, failure))
WRAP_LANE(lane_count, (struct lane *lane, const struct prepared *prepared, struct carry carry, uint64_t end, struct plan **plan, struct tally *tally, struct failure *failure), (lane, prepared, carry, end, plan, tally, failure))
WRAP_LANE(lane_emit, (struct lane *lane, const struct prepared *prepared, struct carry carry, uint64_t end, const struct plan *plan, const struct output *output, struct tally *tally, struct failure *failure), (lane, prepared, carry, end, plan, output, tally, failure))
// clang-format on
