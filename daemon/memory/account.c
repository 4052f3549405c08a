#include "daemon/memory/internal.h"

// Of what other users have left, in 64ths.
static const uint64_t shares[] = {
    [PRIORITY_SPARE] = 59, [PRIORITY_BULK] = 59,    [PRIORITY_CHUNK] = 60,
    [PRIORITY_SLOT] = 61,  [PRIORITY_REQUEST] = 62,
};

// Less than this is not worth a walk of the heap.
#define LEAST_FREED (16 * MIB)

void ledger_init(struct ledger *ledger) {
  TAILQ_INIT(&ledger->running);
  TAILQ_INIT(&ledger->waiting);
}

void ledger_destroy(struct ledger *ledger) {
  for (struct account *account = ledger->accounts, *next; account; account = next) {
    next = account->next;
    free(account);
  }
}

struct account *ledger_account(struct ledger *ledger, uid_t uid) {
  workers_lock(ledger->workers);
  struct account *account = ledger->accounts;
  while (account && account->uid != uid) account = account->next;
  if (!account && (account = malloc(sizeof *account))) {
    *account = (struct account){.ledger = ledger, .next = ledger->accounts, .uid = uid};
    TAILQ_INIT(&account->queue);
    ledger->accounts = account;
  }
  workers_unlock(ledger->workers);
  return account;
}

struct ledger_figures ledger_figures(struct ledger *ledger) {
  workers_lock(ledger->workers);
  struct ledger_figures figures = {.tick = ledger->tick};
  for (size_t i = 0; i < RESOURCES; i++) figures.used[i] = ledger->used[i];
  figures.used[RESOURCE_MEMORY] += ledger->idle;
  for (const struct account *account = ledger->accounts; account; account = account->next) {
    figures.running += account->running;
    figures.queued += account->queued;
    figures.waiting += account->waiting + account->queued;
  }
  workers_unlock(ledger->workers);
  figures.is_tight = figures.used[RESOURCE_MEMORY] > ledger->limit / 8 * 5;
  return figures;
}

bool ledger_allows(const struct ledger *ledger, uint64_t own, uint64_t all, uint64_t size,
                   enum priority priority) {
  return capped_sum(own, size) <= excess(ledger->limit, all - own) / 64 * shares[priority];
}

bool account_has_room(struct account *account, uint64_t size, enum priority priority, bool is_new) {
  struct ledger *ledger = account->ledger;
  uint64_t used = ledger->used[RESOURCE_MEMORY];
  bool is_allowed = ledger_allows(ledger, account->used[RESOURCE_MEMORY], used, size, priority);
  if (is_allowed && (!is_new || used + ledger->idle + size <= ledger->limit)) return true;
  if (is_allowed)
    completion_post_locked(ledger->workers, ledger->shortage, SHORTAGE_OF_ROOM, URGENT);
  return false;
}

void ledger_trim_heap(struct ledger *ledger) {
  if (ledger->freed < LEAST_FREED) return;
  ledger->freed = 0;
  completion_post_locked(ledger->workers, ledger->shortage, SHORTAGE_IN_HEAP, URGENT);
}

static void charge_change(struct charge *charge, uint64_t amount) {
  uint64_t change = amount - charge->amount;  // wraps for less
  charge->account->used[charge->resource] += change;
  charge->account->ledger->used[charge->resource] += change;
  if (charge->holder) charge->holder->memory += change;
  charge->amount = amount;
}

void charge_set_locked(struct charge *charge, uint64_t amount) {
  struct ledger *ledger = charge->account->ledger;
  uint64_t less = excess(charge->amount, amount);
  charge_change(charge, amount);
  if (charge->resource != RESOURCE_MEMORY) return;
  ledger->freed += less;
  if (ledger->used[RESOURCE_MEMORY] + ledger->idle + ledger->freed > ledger->limit)
    ledger_trim_heap(ledger);
  if (less > 0) ledger_wake_waiters(ledger);
}

void charge_set(struct charge *charge, uint64_t amount) {
  struct workers *workers = charge->account->ledger->workers;
  workers_lock(workers);
  charge_set_locked(charge, amount);
  workers_unlock(workers);
}

bool charge_try_locked(struct charge *charge, uint64_t amount, enum priority priority) {
  uint64_t more = excess(amount, charge->amount);
  struct holder *holder = charge->holder;
  bool fits = more == 0 || (holder ? holder_has_room(holder, more, priority, true)
                                   : account_has_room(charge->account, more, priority, true));
  if (fits) charge_set_locked(charge, amount);
  if (!holder || more == 0) return fits;
  // A job that has waited long must not look stalled once it has the memory.
  if (fits) holder_move_locked(holder);
  if (!fits && priority != PRIORITY_SPARE) holder_stop_if_too_large(holder, amount, priority);
  return fits;
}

bool charge_try(struct charge *charge, uint64_t amount, enum priority priority) {
  if (amount == charge->amount) return true;
  struct workers *workers = charge->account->ledger->workers;
  workers_lock(workers);
  bool fits = charge_try_locked(charge, amount, priority);
  workers_unlock(workers);
  return fits;
}

bool charge_try_now(struct charge *charge, uint64_t amount) {
  struct account *account = charge->account;
  uint64_t more = excess(amount, charge->amount);
  workers_lock(account->ledger->workers);
  bool fits = more == 0 || account_has_room(account, more, PRIORITY_REQUEST, true) ||
              account_has_room(account, more, PRIORITY_REQUEST, false);
  if (fits) charge_set_locked(charge, amount);
  workers_unlock(account->ledger->workers);
  return fits;
}

bool charge_try_quota(struct charge *charge, uint64_t amount, uint64_t quota) {
  struct account *account = charge->account;
  workers_lock(account->ledger->workers);
  bool fits = capped_sum(account->used[charge->resource] - charge->amount, amount) <= quota;
  if (fits) charge_change(charge, amount);
  workers_unlock(account->ledger->workers);
  return fits;
}

void charge_detach(struct charge *charge) {
  workers_lock(charge->account->ledger->workers);
  charge->holder->memory -= charge->amount;
  charge->holder = NULL;
  workers_unlock(charge->account->ledger->workers);
}

void charge_make_idle(struct charge *charge) {
  charge->account->ledger->idle += charge->amount;
  charge_change(charge, 0);
  ledger_wake_waiters(charge->account->ledger);
}

void charge_take_idle(struct charge *charge, uint64_t amount) {
  charge->account->ledger->idle -= amount;
  charge_change(charge, amount);
}

void ledger_forget_idle(struct ledger *ledger, uint64_t amount) {
  workers_lock(ledger->workers);
  ledger->idle -= amount;
  ledger_wake_waiters(ledger);
  workers_unlock(ledger->workers);
}
