#include <inttypes.h>

#include "daemon/memory/internal.h"

#define LEAST_ALLOWANCE (64 * KIB)

// In allowances. If every job grew so far, they would hold half of the memory.
enum { FREE_GROWTH = 8 };

static struct ledger *ledger_of(const struct holder *holder) {
  return holder->account->ledger;
}

void holder_init(struct holder *holder, struct account *account, struct waker *waker) {
  holder->account = account;
  holder->waker = waker;
}

void holder_move_locked(struct holder *holder) {
  holder->moved_at = ledger_of(holder)->tick;
}

void holder_move(struct holder *holder) {
  workers_lock(ledger_of(holder)->workers);
  holder_move_locked(holder);
  workers_unlock(ledger_of(holder)->workers);
}

static void holder_stop_waiting(struct holder *holder) {
  if (holder->awaited == 0) return;
  TAILQ_REMOVE(&ledger_of(holder)->waiting, holder, waiting_link);
  holder->account->waiting--;
  holder->awaited = 0;
}

void holder_wake_locked(struct holder *holder) {
  holder_stop_waiting(holder);
  holder->waker->wake(holder->waker);
}

void holder_wake(struct holder *holder) {
  workers_lock(ledger_of(holder)->workers);
  holder_wake_locked(holder);
  workers_unlock(ledger_of(holder)->workers);
}

static void holder_leave_queue(struct holder *holder) {
  if (!holder->is_queued) return;
  TAILQ_REMOVE(&holder->account->queue, holder, link);
  holder->account->queued--;
  holder->is_queued = false;
}

bool holder_stop_locked(struct holder *holder, const struct failure *why) {
  if (holder->is_stopped) return false;
  holder->why_stopped = *why;
  holder->is_stopped = true;
  holder_leave_queue(holder);
  holder_wake_locked(holder);
  return true;
}

bool holder_stop(struct holder *holder, const struct failure *why) {
  workers_lock(ledger_of(holder)->workers);
  bool is_first = holder_stop_locked(holder, why);
  workers_unlock(ledger_of(holder)->workers);
  return is_first;
}

// Each needs up to a MiB just to advance.
uint64_t ledger_most_running(const struct ledger *ledger) {
  return smaller(ledger->most_running, ledger->limit / MIB);
}

static void account_admit(struct account *account) {
  struct ledger *ledger = account->ledger;
  while (account->queued > 0 && account->running < ledger_most_running(ledger)) {
    struct holder *holder = TAILQ_FIRST(&account->queue);
    holder_leave_queue(holder);
    TAILQ_INSERT_TAIL(&ledger->running, holder, link);
    account->running++;
    holder->is_admitted = true;
    holder_move_locked(holder);
    holder_wake_locked(holder);
  }
}

bool holder_enqueue(struct holder *holder, struct failure *failure) {
  struct account *account = holder->account;
  struct ledger *ledger = account->ledger;
  workers_lock(ledger->workers);
  bool fits = account->queued < ledger->most_queued;
  if (fits) {
    TAILQ_INSERT_TAIL(&account->queue, holder, link);
    account->queued++;
    holder->is_queued = true;
    holder_move_locked(holder);
    account_admit(account);
  }
  workers_unlock(ledger->workers);
  return fits ||
         fail(failure, FAILURE_LIMIT,
              "this user is at the limit of %" PRIu64 " queued jobs (cleaved --user-queued)",
              ledger->most_queued);
}

void holder_close(struct holder *holder) {
  struct account *account = holder->account;
  workers_lock(account->ledger->workers);
  holder_stop_waiting(holder);
  holder_leave_queue(holder);
  if (account->grower == holder) account->grower = NULL;
  if (holder->is_admitted) {
    TAILQ_REMOVE(&account->ledger->running, holder, link);
    account->running--;
    account_admit(account);
  }
  workers_unlock(account->ledger->workers);
}

static uint64_t ledger_free(const struct ledger *ledger) {
  return excess(ledger->limit, ledger->used[RESOURCE_MEMORY]);
}

uint64_t holder_allowance(struct holder *holder) {
  struct ledger *ledger = ledger_of(holder);
  workers_lock(ledger->workers);
  uint64_t running = 0, left = ledger_free(ledger);
  for (const struct account *account = ledger->accounts; account; account = account->next) {
    running += account->running;
  }
  workers_unlock(ledger->workers);
  bool is_tight = left < ledger->limit / 8 * 3;
  return larger(is_tight ? left / 1024 : ledger->limit / 16 / larger(running, 1), LEAST_ALLOWANCE);
}

// A job gets spare memory while it holds less than is still free, and never from the last third.
static bool holder_may_have_spare(const struct holder *holder, uint64_t size) {
  const struct ledger *ledger = ledger_of(holder);
  return holder->account->waiting == 0 &&
         capped_sum(larger(holder->memory, ledger->limit / 3), size) <= ledger_free(ledger);
}

void holder_stop_if_too_large(struct holder *holder, uint64_t size, enum priority priority) {
  const struct ledger *ledger = ledger_of(holder);
  if (ledger_allows(ledger, 0, 0, size, priority)) return;
  struct failure why;
  fail(&why, FAILURE_LIMIT,
       "the job needs %" PRIu64 " MiB at once, which is more than one user may have of %" PRIu64
       " MiB (cleaved --memory)",
       size / MIB, ledger->limit / MIB);
  holder_stop_locked(holder, &why);
}

// Of two needs it waits for the smaller, since it asks for both again when it is woken.
static void holder_wait(struct holder *holder, uint64_t size, enum priority priority) {
  struct ledger *ledger = ledger_of(holder);
  if (holder->awaited > 0 && holder->awaited <= size) return;
  if (holder->awaited == 0) {
    TAILQ_INSERT_TAIL(&ledger->waiting, holder, waiting_link);
    holder->account->waiting++;
  }
  holder->awaited = size;
  holder->awaited_priority = priority;
  completion_post_locked(ledger->workers, ledger->shortage, SHORTAGE_OF_ROOM, URGENT);
}

bool holder_has_room(struct holder *holder, uint64_t size, enum priority priority, bool is_new) {
  if (priority == PRIORITY_SPARE && !holder_may_have_spare(holder, size)) return false;
  if (account_has_room(holder->account, size, priority, is_new)) return true;
  if (priority != PRIORITY_SPARE) holder_wait(holder, size, priority);
  return false;
}

void ledger_wake_waiters(struct ledger *ledger) {
  for (struct holder *holder = TAILQ_FIRST(&ledger->waiting), *next; holder; holder = next) {
    next = TAILQ_NEXT(holder, waiting_link);
    if (account_has_room(holder->account, holder->awaited, holder->awaited_priority, true)) {
      holder_wake_locked(holder);
    }
  }
}

// Makes it its user's one job that grows in steps, unless there is another.
static bool holder_may_grow_in_steps(struct holder *holder) {
  struct account *account = holder->account;
  workers_lock(account->ledger->workers);
  if (!account->grower) account->grower = holder;
  bool may = account->grower == holder;
  workers_unlock(account->ledger->workers);
  return may;
}

bool charge_grow(struct charge *charge, uint64_t amount, uint64_t most) {
  if (amount <= charge->amount) return true;
  uint64_t whole = smaller(most, charge->account->ledger->limit / 4);
  bool in_steps = whole <= amount || amount <= FREE_GROWTH * holder_allowance(charge->holder) ||
                  holder_may_grow_in_steps(charge->holder);
  return charge_try(charge, in_steps ? amount : whole, PRIORITY_BULK);
}
