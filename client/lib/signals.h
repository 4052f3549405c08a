// The library's threads take no signals, and some of its steps must not be cut short by one.
#pragma once

#include <pthread.h>
#include <signal.h>

// Blocks all signals for this thread and those that it starts, and returns the mask to restore.
static inline sigset_t signals_block(void) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  return before;
}

// Returns an errno, or 0.
static inline int thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
  sigset_t before = signals_block();
  int cause = pthread_create(thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return cause;
}
