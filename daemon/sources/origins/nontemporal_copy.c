#include "daemon/sources/origins/nontemporal_copy.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include "daemon/sources/common.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

enum {
  LINE_SIZE = 64,
  FAULT_SIZE = 64 << 10,  // how much the kernel maps at one fault
  SMALL_PAGE_SIZE = 4096,
  BAND_SIZE = 4 * SMALL_PAGE_SIZE,
};

static _Thread_local sigjmp_buf *volatile escape;  // set while this thread copies

static void on_bus_error(int number, siginfo_t *info, void *context) {
  (void)context;
  bool is_fault = info->si_code == BUS_ADRERR || info->si_code == BUS_MCEERR_AR;
  if (is_fault && escape) siglongjmp(*escape, 1);
  signal(number, SIG_DFL);
  raise(number);
}

// The signal stays unblocked in its handler, so the jump out has no mask to restore.
static void catch_bus_errors(void) {
  struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_NODEFER};
  sigaction(SIGBUS, &action, NULL);
}

// A blocked fault is fatal whatever the handler, and a process inherits its parent's mask.
static void admit_bus_errors(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGBUS);
  pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

// A prefetch from a page that is not mapped yet is dropped.
static void pages_touch(const volatile uint8_t *from, size_t size) {
  for (size_t at = 0; at < size; at += FAULT_SIZE) (void)from[at];
}

#ifdef __x86_64__
static void line_copy(uint8_t *to, const uint8_t *from) {
  _mm_prefetch(from + BAND_SIZE, _MM_HINT_T1);
#pragma GCC unroll 4
  for (size_t at = 0; at < LINE_SIZE; at += sizeof(__m128i)) {
    _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
  }
}

// The hardware fetches ahead within each page, so pages that are read side by side come sooner.
static void band_copy(uint8_t *to, const uint8_t *from) {
  for (size_t line = 0; line < SMALL_PAGE_SIZE; line += LINE_SIZE) {
    for (size_t at = line; at < BAND_SIZE; at += SMALL_PAGE_SIZE) line_copy(to + at, from + at);
  }
}
#endif

static void bands_copy(uint8_t *to, const uint8_t *from, size_t size, struct checksum *checksum) {
  size_t at = 0;
#ifdef __x86_64__
  at = smaller(size, -(uintptr_t)to % SMALL_PAGE_SIZE);
  memcpy(to, from, at);
  checksum_feed(checksum, from, at);
  for (; at + BAND_SIZE <= size; at += BAND_SIZE) {
    band_copy(to + at, from + at);
    checksum_feed(checksum, from + at, BAND_SIZE);
  }
#endif
  memcpy(to + at, from + at, size - at);
  checksum_feed(checksum, from + at, size - at);
}

bool nontemporal_copy(uint8_t *to, const uint8_t *from, size_t size, struct checksum *checksum) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, catch_bus_errors);
  admit_bus_errors();
  sigjmp_buf here;
  volatile bool copied = false;
  if (sigsetjmp(here, 0) == 0) {
    escape = &here;
    pages_touch(from, size);
    bands_copy(to, from, size, checksum);
    copied = true;
  }
  escape = NULL;
#ifdef __x86_64__
  _mm_sfence();  // nothing else orders such stores before the upload
#endif
  return copied;
}
