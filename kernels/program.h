// A program: the one thing that engines run. Every format and machine compiles to one.
//
// It is a table of rules by state, context and byte class, with two output streams: bytes, and
// marks, which are numbers. A program is built for one result, so a stream that nobody asked for
// is absent from its rules. The programs of one format or machine, with the same options, share
// their states, so a carry passes from one to another. Their classes, planes and lookahead can
// differ, since each has only those that its rules need. A built program never changes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// For the few functions that host and device share.
#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum {
  PROGRAM_MAX_STATES = 256,
  PROGRAM_MAX_SYMBOLS = 256,  // byte classes times contexts
  PROGRAM_MAX_PLANES = 2,
  PROGRAM_MAX_DELIMITER = 255,
  RULE_MAX_OUTPUT = 16,  // bytes, and marks, of one rule
  MARGIN = 256,          // no context looks further than this from its byte
  STACK_DEPTH = 1024,
  NEST_MAX_STATES = 8,
};

enum rule_flag {
  RULE_MARK_AFTER = 1,  // one more mark, just past the byte (or past the rule's output)
  RULE_FAILS = 2,       // the job fails at this byte, after the rule's output
  RULE_STARTS = 4,      // a record starts here; only in programs whose errors name a record
  RULE_CLOSES = 8,      // the first mark ends a record that lies wholly before this byte
};

enum counter_step { COUNTER_KEEP, COUNTER_UP, COUNTER_DOWN, COUNTER_RESET };

struct rule {
  uint8_t next;     // a valid state, in a failing rule too
  uint8_t bytes;    // how many bytes it writes
  uint8_t marks;    // how many marks it makes at the byte (or before the rule's output)
  uint8_t flags;    // enum rule_flag
  uint8_t counter;  // enum counter_step
  uint8_t reason;   // with RULE_FAILS, an index into the program's reasons
  uint16_t copies;  // bit i: output byte i is the input byte, and not text[i]
  uint8_t text[RULE_MAX_OUTPUT];
};

// A plane is one bit for each input byte, known before the table runs. Plane i is bit i of the
// context. At the end of the input only counter and stack planes can be set.
enum plane_kind {
  PLANE_PATTERN,           // a run of the pattern matches from this byte on
  PLANE_DELIMITER_STARTS,  // an occurrence of the delimiter starts here; all occurrences count
  PLANE_DELIMITER_COVERS,  // this byte is in an occurrence
  PLANE_DELIMITER_ENDS,    // this byte is the last of an occurrence
  PLANE_COUNTER,           // the counter passes a test; never changes a rule's next or counter
  PLANE_STACK,             // both planes of a nested program; see enum stack_context
};

// A nested program's context. It goes by the depth before the byte, but the byte that would step
// past the limit is too deep already. At the end of the input it goes by the last depth.
enum stack_context {
  STACK_EMPTY,     // the depth is 0 or less
  STACK_TOP_ZERO,  // the stack's top bit
  STACK_TOP_ONE,
  STACK_TOO_DEEP,  // the depth exceeds STACK_DEPTH
};

struct plane {
  enum plane_kind kind;
  // The test is low <= level <= high, on the level modulo `modulus` unless that is 0. A byte's
  // level is the counter after its step down, and before any other step, so that a bracket and its
  // partner have the same. A program with a modulus only steps up. Its planes share the modulus.
  int64_t low, high;
  uint32_t modulus;
};

struct byte_set {
  uint32_t words[8];
};

// One alternative of a pattern: sets[first] to sets[first + length - 1] match a byte each.
struct pattern_run {
  uint16_t first, length;  // length is 1 to MARGIN - 1
  bool begins_line;        // only after CR or LF, or where the chunk has nothing before the byte
  bool ends_input;         // only if the input ends just past the run
};

struct pattern {
  uint32_t run_count, set_count;
  struct pattern_run *runs;
  struct byte_set *sets;
};

// Set when the table does no more than split at a delimiter that cannot overlap itself, keeping
// empty records. An engine may then search for the delimiter and ignore the table.
enum literal_shape {
  LITERAL_NONE,
  LITERAL_STARTS,   // a mark at each record's first byte
  LITERAL_SPANS,    // that, and one where each record ends
  LITERAL_RECORDS,  // each record's bytes, and a mark where they end
};

struct literal {
  enum literal_shape shape;
  bool strip;  // a record ends at its delimiter's first byte, not past its last
  // The table's state at first or after a whole delimiter, after content, and inside a delimiter.
  uint8_t between, in_content, in_delimiter;
};

// Set where a record is a fixed number of lines, above 1. See blank_tail.h.
struct line_group {
  uint32_t size;                            // in lines; 0 in any other program
  uint8_t lines_ended[PROGRAM_MAX_STATES];  // of the open record, where the counter does not count
  struct rule *framing_rules;               // `rules`, without what they do for the open record
};

// The most lines in a blank tail. With CRLFs, and the byte in front of them, they fit a margin.
static inline uint32_t line_group_tail_lines(const struct line_group *group) {
  return (group->size < MARGIN / 2 ? group->size : MARGIN / 2) - 1;
}

enum mark_space {
  MARKS_IN_INPUT,   // a mark is an absolute input position
  MARKS_IN_OUTPUT,  // a mark is an offset into the output bytes
};

struct reason {
  char text[96];
  char advice[192];   // what the user can do about it, or empty
  bool names_record;  // the error gives the last record's start, not the failing byte
};

struct program {
  uint32_t state_count;  // the first state is 0
  uint32_t class_count;
  uint32_t plane_count;  // there are 1 << plane_count contexts
  uint8_t class_of[256];
  struct plane planes[PROGRAM_MAX_PLANES];
  struct rule *rules;      // see program_rule
  struct rule *end_rules;  // at the end of input, by (state << plane_count) + context

  enum mark_space mark_space;
  struct literal literal;
  struct line_group line_group;
  uint32_t delimiter_size;
  uint8_t delimiter[PROGRAM_MAX_DELIMITER];
  struct pattern pattern;
  uint32_t reason_count;
  struct reason *reasons;

  // A nested program runs `nest` beside its own table, to keep a stack of bits that gives it its
  // context. The nest has no planes and no output, and it alone steps the counter, which is the
  // depth. A nested program has no summaries.
  struct program *nest;        // NULL in any other program, where the next two mean nothing
  struct byte_set pushes_one;  // the bytes whose step up pushes a 1
  int restart;                 // a byte after which the carry is always zero, or -1

  // Facts about all of the above, for choosing a path.
  uint32_t most_bytes;   // the most that one byte's rule writes
  uint32_t most_marks;   // likewise, a mark after the byte included
  uint32_t flags;        // every flag that some byte's rule has
  uint32_t lookahead;    // how many bytes past a byte its rule can depend on
  bool counts;           // some rule steps the counter
  bool can_fail_at_end;  // some end rule fails
  uint64_t fingerprint;  // see program_fingerprint
};

// Where a job stands between two bytes.
struct carry {
  uint64_t position;  // of the next byte
  int64_t counter;
  uint32_t state;
  // Zero but in a nested program. Bit d is what the step up from depth d pushed, and the bits at
  // and above the depth are 0. The depth itself can go below 0 and above STACK_DEPTH.
  uint32_t nest_state;
  uint32_t stack[STACK_DEPTH / 32];

  uint32_t blank_lines;  // those of the blank tail that it has passed; need not be stored
};

// What a span does to a carry that enters it in one state.
struct effect {
  int64_t counter;  // added to the counter, or its new value if `resets`
  uint8_t next;
  bool resets;
};

// What a span does to any carry. Failing rules count as plain ones here.
struct summary {
  uint64_t begin, end;
  uint32_t blank_lines;                    // added to the carry's; need not be stored
  struct effect from[PROGRAM_MAX_STATES];  // the program's first state_count are set
};

static inline HOST_DEVICE uint32_t program_symbol_count(const struct program *program) {
  return program->class_count << program->plane_count;
}

// A symbol is context * class_count + class.
static inline HOST_DEVICE const struct rule *program_rule(const struct program *program,
                                                          uint32_t state, uint32_t symbol) {
  return &program->rules[state * program_symbol_count(program) + symbol];
}

static inline HOST_DEVICE uint8_t rule_byte(const struct rule *rule, uint32_t i, uint8_t input) {
  return (rule->copies >> i & 1) ? input : rule->text[i];
}

static inline HOST_DEVICE bool byte_set_has(const struct byte_set *set, uint8_t byte) {
  return set->words[byte / 32] >> (byte % 32) & 1;
}

static inline HOST_DEVICE int64_t effect_on_counter(struct effect effect, int64_t counter) {
  return effect.resets ? effect.counter : counter + effect.counter;
}

// The effect of one span and then another, where `second` is the one for the state `first.next`.
static inline HOST_DEVICE struct effect effect_then(struct effect first, struct effect second) {
  second.counter = effect_on_counter(second, first.counter);
  second.resets = second.resets || first.resets;
  return second;
}

static inline struct carry summary_apply(const struct summary *summary, struct carry carry) {
  struct effect effect = summary->from[carry.state];
  carry.position = summary->end;
  carry.counter = effect_on_counter(effect, carry.counter);
  carry.state = effect.next;
  carry.blank_lines += summary->blank_lines;
  return carry;
}

// Makes `first` the summary of its own span and then of `second`'s.
static inline void summary_extend(struct summary *first, const struct summary *second,
                                  uint32_t state_count) {
  for (uint32_t state = 0; state < state_count; state++) {
    struct effect effect = first->from[state];
    first->from[state] = effect_then(effect, second->from[effect.next]);
  }
  first->end = second->end;
  first->blank_lines += second->blank_lines;
}

// Whether the span ends in one state, whatever it began in.
static inline bool summary_converges(const struct summary *summary, uint32_t state_count) {
  for (uint32_t state = 1; state < state_count; state++) {
    if (summary->from[state].next != summary->from[0].next) return false;
  }
  return true;
}

#ifdef __cplusplus
}
#endif
