// A relay hands one value from each chunk to the next, as in a scan with decoupled look-back.
//
// Each task has a value that comes in and one that goes out. It can pass the second on as soon as
// it knows it, even before the first has come. Or it can offer a transfer function, which makes
// the second from the first, so that the value runs through waiting tasks without waking each in
// turn. A task that was cut short, or ends the range, passes nothing to later chunks. In
// RELAY_OPERATOR the first task gets zeros, and the task for the end gets the last value.
#pragma once

#include "daemon/pass/task.h"

enum relay {
  RELAY_CARRY,     // the pass's own
  RELAY_LINES,     // likewise
  RELAY_OPERATOR,  // for the operator or its sink: a place in the output, or the open record
  RELAYS,
};

enum { RELAY_VALUE_SIZE = sizeof(struct carry) + 8 };

// With the lock held, on any thread. False if the task must work its value out itself.
typedef bool relay_transfer(const struct task *task, const void *in, void *out);

// The value that has come in, or NULL if the task is blocked until it does. relay_await first spins
// for about as long as a slow read takes, which is worth it where blocking would cost a loaded lane
// or the chunk's place in the cache.
const void *relay_poll(struct task *task, enum relay relay);
const void *relay_await(struct task *task, enum relay relay);

// Once a value has gone out, by either of these, later ones are ignored.
void relay_pass(struct task *task, enum relay relay, const void *value, size_t size);
void relay_offer(struct task *task, enum relay relay, relay_transfer *transfer);
