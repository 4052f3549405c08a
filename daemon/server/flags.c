#include "daemon/server/flags.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/base/basics.h"
#include "proto/host.h"
#include "proto/quantity.h"

#define ANY (UINT64_MAX / 4)
#define AT(member) offsetof(struct settings, member)

// More than this many readers gain nothing from the page cache, and each costs memory.
enum { MOST_DEFAULT_WORKERS = 32 };

enum flag_kind { FLAG_SWITCH, FLAG_PATH, FLAG_GPUS, FLAG_NUMBER, FLAG_SIZE, FLAG_TIME };

static const struct {
  const char *argument, *example;
  bool (*parse)(const char *text, uint64_t *value);
} kinds[] = {
    [FLAG_SWITCH] = {.argument = ""},
    [FLAG_PATH] = {.argument = " PATH"},
    [FLAG_GPUS] = {.argument = " LIST"},
    [FLAG_NUMBER] = {" N", "a whole number", number_parse},
    [FLAG_SIZE] = {" SIZE", "a size such as 64K or 2G", size_parse},
    [FLAG_TIME] = {" TIME", "a time such as 500ms, 30s or 5m", duration_parse},
};

struct flag {
  const char *name;
  enum flag_kind kind;
  size_t offset;
  const char *help;
  uint64_t usual, least, most;
};

// A default of 0 below the flag's least is worked out from the host, or means none.
static const struct flag flags[] = {
    {"socket", FLAG_PATH, AT(socket), "where to listen", 0, 0, 0},
    {"connection-fd", FLAG_NUMBER, AT(connection_fd), "serve only this connected socket, then exit",
     0, 3, INT32_MAX},
    {"require-gpu", FLAG_SWITCH, AT(require_gpu), "refuse to start without a GPU", 0, 0, 0},
    {"no-gpu", FLAG_SWITCH, AT(no_gpu), "never touch a GPU", 0, 0, 0},
    {"gpu", FLAG_GPUS, AT(gpus), "which visible GPUs to use, such as 0,2 (all)", 0, 0, 0},
    {"allow-dumps", FLAG_SWITCH, AT(allow_dumps), "let core dumps and debuggers see jobs' data", 0,
     0, 0},
    {"workers", FLAG_NUMBER, AT(workers), "chunks that one user runs at once", 0, 1, 1024},
    {"gpu-lanes", FLAG_NUMBER, AT(gpu_lanes), "chunks on the GPU at once", 24, 1, 1024},
    {"cpu-chunk-size", FLAG_SIZE, AT(cpu_chunk_size), "the CPU's chunk; should fit a core's cache",
     512 * KIB, 64, 64 * MIB},
    {"gpu-chunk-size", FLAG_SIZE, AT(gpu_chunk_size), "the GPU's chunk", 4 * MIB, 64, 64 * MIB},
    {"memory", FLAG_SIZE, AT(memory), "bound on all host memory but buffers", 768 * MIB, MIB, ANY},
    {"ring-size", FLAG_SIZE, AT(ring_size), "unread results of one job", 256 * MIB, 64 * KIB, ANY},
    {"feed-size", FLAG_SIZE, AT(feed_size), "unread input of one job that reads a pipe", 4 * MIB,
     4 * KIB, GIB},
    {"max-frame", FLAG_SIZE, AT(max_frame), "largest message", 8 * MIB, 4 * KIB, GIB},
    {"max-machine", FLAG_SIZE, AT(max_machine), "largest machine file", 4 * MIB, 1, GIB},
    {"max-zstd-window", FLAG_SIZE, AT(max_zstd_window), "largest zstd window or xz dictionary",
     128 * MIB, KIB, 2 * GIB},
    {"user-connections", FLAG_NUMBER, AT(user_connections), "connections of one user", 2048, 1,
     ANY},
    {"user-running", FLAG_NUMBER, AT(user_running), "running jobs of one user", 256, 1, ANY},
    {"user-queued", FLAG_NUMBER, AT(user_queued), "queued jobs of one user", 8192, 1, ANY},
    {"user-buffers", FLAG_NUMBER, AT(user_buffers), "buffers of one user", 4096, 1, ANY},
    {"user-host-buffers", FLAG_SIZE, AT(user_host_buffers), "host buffers of one user", 0, 1, ANY},
    {"user-gpu-buffers", FLAG_SIZE, AT(user_gpu_buffers), "GPU buffers of one user (half a card)",
     0, 1, ANY},
    {"hello-timeout", FLAG_TIME, AT(hello_timeout), "time for a client's hello", 30000, 1, ANY},
    {"frame-timeout", FLAG_TIME, AT(frame_timeout), "time for the rest of a message", 60000, 1,
     ANY},
    {"drain-timeout", FLAG_TIME, AT(drain_timeout), "time for running jobs after SIGTERM", 60000, 0,
     ANY},
};

enum { FLAG_COUNT = sizeof flags / sizeof flags[0] };

// What getopt_long returns, clear of any byte. The table's flags follow.
enum { OPTION_HELP = 256, OPTION_VERSION, OPTION_FIRST_FLAG };

static void *setting_of(struct settings *settings, const struct flag *flag) {
  return (char *)settings + flag->offset;
}

// In whole MiB, as --help and the errors show it.
static uint64_t share_of(uint64_t memory, uint64_t parts) {
  return larger(memory / parts / MIB, 1) * MIB;
}

static struct settings settings_default(void) {
  struct settings settings = {.socket = "/run/cleave/cleaved.sock"};
  for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
    if (flag->kind >= FLAG_NUMBER) *(uint64_t *)setting_of(&settings, flag) = flag->usual;
  }
  settings.workers = smaller(host_cores(), MOST_DEFAULT_WORKERS);
  uint64_t host = host_memory();
  settings.memory = smaller(settings.memory, share_of(host, 2));
  settings.user_host_buffers = share_of(host, 4);
  return settings;
}

// A private daemon has no other user to leave room for. What its flags say stands.
static void settings_size_for_one_user(struct settings *settings, const bool given[FLAG_COUNT]) {
  uint64_t host = host_memory();
  struct settings sized = *settings;
  sized.memory = share_of(host, 2);
  sized.max_zstd_window = 2 * GIB;
  sized.user_running = settings->user_queued;
  sized.user_host_buffers = share_of(host, 1);
  sized.user_gpu_buffers = ANY;
  for (size_t i = 0; i < FLAG_COUNT; i++) {
    if (given[i] || flags[i].kind < FLAG_NUMBER) continue;
    *(uint64_t *)setting_of(settings, &flags[i]) = *(uint64_t *)setting_of(&sized, &flags[i]);
  }
}

const char *size_format(uint64_t size, char text[static 24]) {
  const char *units[] = {"", "K", "M", "G"};
  size_t unit = 0;
  for (; unit < 3 && size > 0 && size % KIB == 0; unit++) size /= KIB;
  snprintf(text, 24, "%" PRIu64 "%s", size, units[unit]);
  return text;
}

static const char *flag_format(const struct flag *flag, uint64_t value, char text[static 24]) {
  if (flag->kind == FLAG_SIZE) return size_format(value, text);
  bool is_seconds = flag->kind == FLAG_TIME && value % 1000 == 0;
  const char *unit = is_seconds ? "s" : flag->kind == FLAG_TIME ? "ms" : "";
  snprintf(text, 24, "%" PRIu64 "%s", is_seconds ? value / 1000 : value, unit);
  return text;
}

static bool gpu_list_parse(const char *text, struct gpu_list *list, struct failure *failure) {
  list->count = 0;
  for (const char *at = text; isdigit((unsigned char)*at) && list->count < MOST_GPUS;) {
    char *end;
    list->devices[list->count++] = (int)smaller(strtoull(at, &end, 10), INT32_MAX);
    if (*end == '\0') return true;
    if (*end != ',') break;
    at = end + 1;
  }
  return fail(failure, FAILURE_USAGE, "--gpu takes up to %d numbers such as 0,2, not '%.64s'",
              MOST_GPUS, text);
}

static bool flag_set(const struct flag *flag, const char *text, struct settings *settings,
                     struct failure *failure) {
  void *setting = setting_of(settings, flag);
  if (flag->kind == FLAG_SWITCH) *(bool *)setting = true;
  if (flag->kind == FLAG_PATH) *(const char **)setting = text;
  if (flag->kind == FLAG_GPUS) return gpu_list_parse(text, setting, failure);
  if (flag->kind < FLAG_NUMBER) return true;

  uint64_t value;
  if (!kinds[flag->kind].parse(text, &value)) {
    return fail(failure, FAILURE_USAGE, "--%s takes %s, not '%.64s'", flag->name,
                kinds[flag->kind].example, text);
  }
  char bound[24];
  uint64_t allowed = clamp(value, flag->least, flag->most);
  *(uint64_t *)setting = value;
  return value == allowed ||
         fail(failure, FAILURE_USAGE, "--%s must be at %s %s", flag->name,
              value < allowed ? "least" : "most", flag_format(flag, allowed, bound));
}

static enum flags_verdict flags_refuse(struct failure *failure, const char *why, const char *word) {
  fail(failure, FAILURE_USAGE, "%s '%.64s'; see cleaved --help", why, word);
  return FLAGS_BAD;
}

// getopt_long takes any start of a name, which a later flag could make ambiguous.
static bool is_whole_flag(const char *word, const struct option *options) {
  if (strncmp(word, "--", 2) != 0) return strcmp(word, "-h") == 0;
  size_t length = strcspn(word + 2, "=");
  for (; options->name; options++) {
    if (strlen(options->name) == length && !strncmp(options->name, word + 2, length)) return true;
  }
  return false;
}

enum flags_verdict flags_parse(int argc, char **argv, struct settings *settings,
                               struct failure *failure) {
  struct option options[FLAG_COUNT + 3] = {
      {"help", no_argument, NULL, OPTION_HELP},
      {"version", no_argument, NULL, OPTION_VERSION},
  };
  for (int i = 0; i < FLAG_COUNT; i++) {
    int argument = flags[i].kind == FLAG_SWITCH ? no_argument : required_argument;
    options[i + 2] = (struct option){flags[i].name, argument, NULL, OPTION_FIRST_FLAG + i};
  }
  *settings = settings_default();
  bool given[FLAG_COUNT] = {0};
  optind = 0;
  for (int code, at = 1; (code = getopt_long(argc, argv, "+:h", options, NULL)) != -1;
       at = optind) {
    if (!is_whole_flag(argv[at], options))
      return flags_refuse(failure, "there is no flag", argv[at]);
    if (code == OPTION_HELP || code == 'h') return FLAGS_HELP;
    if (code == OPTION_VERSION) return FLAGS_VERSION;
    if (code == ':') return flags_refuse(failure, "a value is missing after", argv[at]);
    if (code == '?') return flags_refuse(failure, "this flag takes no value:", argv[at]);
    if (!flag_set(&flags[code - OPTION_FIRST_FLAG], optarg, settings, failure)) return FLAGS_BAD;
    given[code - OPTION_FIRST_FLAG] = true;
  }
  if (settings_are_private(settings)) settings_size_for_one_user(settings, given);
  if (optind < argc) return flags_refuse(failure, "unexpected argument", argv[optind]);
  if (settings->require_gpu && settings->no_gpu) {
    return flags_refuse(failure, "--require-gpu does not go with", "--no-gpu");
  }
  return FLAGS_SERVE;
}

void flags_print_help(FILE *out) {
  struct settings settings = settings_default();
  fputs(
      "Usage: cleaved [FLAGS]\n"
      "Makes tables and shards, and splits, checks and transduces, for clients of\n"
      "a Unix socket. It runs in the foreground.\n\n",
      out);
  for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
    char usage[40], number[24];
    const void *setting = setting_of(&settings, flag);
    snprintf(usage, sizeof usage, "--%s%s", flag->name, kinds[flag->kind].argument);
    fprintf(out, "  %-25s %s", usage, flag->help);
    if (flag->kind == FLAG_PATH) fprintf(out, " (%s)", *(const char *const *)setting);
    if (flag->kind >= FLAG_NUMBER && *(const uint64_t *)setting >= flag->least) {
      fprintf(out, " (%s)", flag_format(flag, *(const uint64_t *)setting, number));
    }
    fputc('\n', out);
  }
  fputs(
      "  --help, --version\n\n"
      "Defaults are in brackets. Sizes take K, M and G, which are powers of 1024.\n"
      "Times take ms, s, m and h, and are otherwise seconds.\n",
      out);
}
