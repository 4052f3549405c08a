// cleaved: finds where records are, and runs transducers, for the clients on its socket.
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "daemon/base/basics.h"
#include "daemon/base/log.h"
#include "daemon/server/flags.h"
#include "daemon/server/server.h"

static void limit_raise(int resource) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(resource, &limit);
}

static void process_prepare(const struct settings *settings) {
  signal(SIGPIPE, SIG_IGN);
  limit_raise(RLIMIT_NOFILE);  // every connection and every queued file is a descriptor

  // Shared memory counts as a file, and so may the log.
  signal(SIGXFSZ, SIG_IGN);
  limit_raise(RLIMIT_FSIZE);

  // RLIMIT_CORE does not stop a dump that the kernel pipes to a program.
  if (!settings->allow_dumps) prctl(PR_SET_DUMPABLE, 0);

  // Small jobs would otherwise grow and shrink the heap, each with its own system calls.
  mallopt(M_TRIM_THRESHOLD, 4 * MIB);
  mallopt(M_MMAP_THRESHOLD, MIB);
  // Each arena may keep those 4 MiB, and no account is charged for them.
  mallopt(M_ARENA_MAX, 8);
}

int main(int argc, char **argv) {
  struct settings settings;
  struct failure failure = {0};
  switch (flags_parse(argc, argv, &settings, &failure)) {
    case FLAGS_HELP:
      flags_print_help(stdout);
      return EXIT_DONE;
    case FLAGS_VERSION:
      puts(SOFTWARE);
      return EXIT_DONE;
    case FLAGS_BAD:
      log_line("%s", failure.message);
      return EXIT_USAGE;
    case FLAGS_SERVE:
      break;
  }
  // --gpu then counts as nvidia-smi does. A list of visible cards has been made for CUDA's order.
  if (settings.gpus.count > 0 && !getenv("CUDA_VISIBLE_DEVICES"))
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0);
  process_prepare(&settings);
  return server_run(&settings);
}
