#include "daemon/workers/turn.h"

void turn_init(struct turn *turn, struct turn *parent) {
  *turn = (struct turn){.parent = parent};
  TAILQ_INIT(&turn->waiting);
}

static void turn_requeue(struct turn *turn) {
  for (; turn->parent; turn = turn->parent) {
    bool belongs = !turn->held && (turn->wanted || turn_is_due(turn));
    if (belongs == turn->queued) return;
    turn->queued = belongs;
    if (belongs) {
      TAILQ_INSERT_TAIL(&turn->parent->waiting, turn, link);
    } else {
      TAILQ_REMOVE(&turn->parent->waiting, turn, link);
    }
  }
}

void turn_want(struct turn *leaf, bool wanted) {
  leaf->wanted = wanted;
  turn_requeue(leaf);
}

void turn_hold(struct turn *turn, bool held) {
  turn->held = held;
  turn_requeue(turn);
}

struct turn *turn_next(struct turn *root) {
  struct turn *turn = root;
  while (turn_is_due(turn)) {
    struct turn *first = TAILQ_FIRST(&turn->waiting);
    if (TAILQ_NEXT(first, link)) {
      TAILQ_REMOVE(&turn->waiting, first, link);
      TAILQ_INSERT_TAIL(&turn->waiting, first, link);
    }
    turn = first;
  }
  return turn == root ? NULL : turn;
}
