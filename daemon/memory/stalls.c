// Finds the jobs that could only wait for stalled ones, and stops them.
#include <inttypes.h>

#include "daemon/memory/internal.h"

static bool holder_is_stalled(const struct holder *holder) {
  return holder->account->ledger->tick - holder->moved_at >= STALL_TICKS;
}

// What running jobs will give back if nothing changes: one user's, or with NULL all users'.
static uint64_t memory_in_motion(const struct ledger *ledger, const struct account *account) {
  uint64_t size = 0;
  const struct holder *holder;
  TAILQ_FOREACH(holder, &ledger->running, link) {
    bool moves = holder->is_stopped || !holder_is_stalled(holder);
    if (moves && (!account || holder->account == account)) size += holder->memory;
  }
  return size;
}

static bool holder_waits_in_vain(const struct holder *holder) {
  const struct account *account = holder->account;
  const struct ledger *ledger = account->ledger;
  uint64_t own = excess(account->used[RESOURCE_MEMORY], memory_in_motion(ledger, account));
  uint64_t all = excess(ledger->used[RESOURCE_MEMORY], memory_in_motion(ledger, NULL));
  return !ledger_allows(ledger, own, larger(all, own), holder->awaited, holder->awaited_priority);
}

// The youngest first, since what it gives back may do for the older ones.
static void ledger_stop_waiters(struct ledger *ledger) {
  struct holder *holder;
  TAILQ_FOREACH_REVERSE(holder, &ledger->running, holder_list, link) {
    if (holder->awaited == 0 || !holder_is_stalled(holder) || !holder_waits_in_vain(holder))
      continue;
    // It may be in its own way, and then no other job is to blame.
    holder_stop_if_too_large(holder, holder->memory + holder->awaited, holder->awaited_priority);
    struct failure why;
    fail(&why, FAILURE_LIMIT,
         "the job waited for memory that stalled jobs hold, of %" PRIu64
         " MiB in all (cleaved --memory): read, feed or close those, or run fewer at once",
         ledger->limit / MIB);
    holder_stop_locked(holder, &why);
  }
}

// A job that still waits for memory has hope of it. So has one that waits for a worker, as when
// its user's file system pauses.
static bool account_is_stalled(const struct account *account) {
  const struct holder *holder;
  TAILQ_FOREACH(holder, &account->ledger->running, link) {
    if (holder->account != account) continue;
    if (holder->is_stopped || holder->awaited > 0 || !holder_is_stalled(holder)) return false;
    if (holder->group && turn_is_due(&holder->group->turn)) return false;
  }
  return true;
}

static void account_stop_queued(struct account *account) {
  const struct ledger *ledger = account->ledger;
  if (account->queued == 0 || !account_is_stalled(account)) return;
  struct failure why;
  fail(&why, FAILURE_LIMIT,
       "the job waited behind this user's %zu running jobs, which are all stalled (cleaved %s): "
       "read, feed or close those",
       account->running,
       ledger_most_running(ledger) < ledger->most_running ? "--memory" : "--user-running");
  while (account->queued > 0 && holder_is_stalled(TAILQ_FIRST(&account->queue))) {
    holder_stop_locked(TAILQ_FIRST(&account->queue), &why);
  }
}

void ledger_tick(struct ledger *ledger) {
  workers_lock(ledger->workers);
  ledger->tick++;
  ledger_trim_heap(ledger);
  ledger_stop_waiters(ledger);
  for (struct account *account = ledger->accounts; account; account = account->next) {
    account_stop_queued(account);
  }
  // A free slot in a segment that is still in use refunds nothing, and so has woken nobody.
  for (struct holder *holder; (holder = TAILQ_FIRST(&ledger->waiting));) {
    if (holder->completion && ledger->tick - holder->moved_at >= STARVED_TICKS)
      completion_post_locked(ledger->workers, holder->completion, holder->starved_event, URGENT);
    holder_wake_locked(holder);
  }
  workers_unlock(ledger->workers);
}
