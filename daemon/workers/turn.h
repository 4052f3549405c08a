// Fair turns: a tree of round-robin queues, of users, their connections, and the work on those.
//
// A node stands in its parent's queue exactly while it has something to run and is not held back.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

struct turn {
  struct turn *parent;
  TAILQ_ENTRY(turn) link;
  TAILQ_HEAD(, turn) waiting;
  bool wanted, held, queued;
};

void turn_init(struct turn *turn, struct turn *parent);

// Says whether a leaf has something to run.
void turn_want(struct turn *leaf, bool wanted);

// Keeps everything under a node from having a turn.
void turn_hold(struct turn *turn, bool held);

static inline bool turn_is_due(const struct turn *root) {
  return !TAILQ_EMPTY(&root->waiting);
}

// The leaf whose turn it is, or NULL. It and its ancestors go to the back of their queues.
struct turn *turn_next(struct turn *root);
