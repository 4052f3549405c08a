// Reads the benchmark's flags.
#include "tests/bench/settings.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/quantity.h"
#include "tests/bench/gpu.h"

static const char HELP[] =
    "Usage: bench [FLAGS] [-- DAEMON FLAGS]\n"
    "Measures Cleave beside the machine's limits, and checks every result.\n"
    "\n"
    "  --rows LIST        names, patterns or groups, with commas between. The groups are "
    "resident,\n"
    "                     socket, tables, gzip, cliffs and peers (resident,socket)\n"
    "  --size SIZE        of the resident rows' input (1G)\n"
    "  --file-size SIZE   of the cached file (8G)\n"
    "  --table-size SIZE  of the cached files that are read as tables (4G)\n"
    "  --repeats N        timed runs after the warm-up (5)\n"
    "  --seconds N        a row of tables repeats no more once its runs have taken this long (1)\n"
    "  --engine NAME      for the resident rows: cuda, or on one core cpu, portable, avx2 or\n"
    "                     avx512 (cuda if there is a GPU)\n"
    "  --chunk-size SIZE  for jobs on files and tables, and resident rows on the CPU\n"
    "  --directory DIR    keep the file there, and not in the page cache alone\n"
    "  --keep DIR         leave the tables' files there, and use those of the right size again\n"
    "  --tsv FILE         also write the rows there\n"
    "  --daemon PATH      (daemon/cleaved)\n"
    "  --command PATH     (client/cleave)\n"
    "  --python PATH      for the peers and the Python client (python3)\n"
    "\n"
    "'percent' is the share of its limit that a row reaches; resident rows count their output "
    "too.\n"
    "The exit status is 1 if a row failed or was wrong, but not if it was slow.\n"
    "Example: bench --rows 'byte-*,file-csv-cpu' --file-size 2G\n";

static const struct option FLAGS[] = {
    {"rows", required_argument, NULL, 'r'},
    {"size", required_argument, NULL, 's'},
    {"file-size", required_argument, NULL, 'f'},
    {"table-size", required_argument, NULL, 'T'},
    {"seconds", required_argument, NULL, 'S'},
    {"keep", required_argument, NULL, 'K'},
    {"repeats", required_argument, NULL, 'n'},
    {"engine", required_argument, NULL, 'e'},
    {"chunk-size", required_argument, NULL, 'k'},
    {"directory", required_argument, NULL, 'd'},
    {"tsv", required_argument, NULL, 't'},
    {"daemon", required_argument, NULL, 'D'},
    {"command", required_argument, NULL, 'C'},
    {"python", required_argument, NULL, 'P'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static const size_t SMALLEST_INPUT = 4096, LARGEST_SIZE = (size_t)1 << 40;

static size_t size_between(const char *flag, const char *text, size_t least, size_t most) {
  uint64_t value;
  if (!size_parse(text, &value) || value < least || value > most) {
    errx(2, "--%s takes a number from %zu to %zu", flag, least, most);
  }
  return value;
}

static void engine_parse(const char *name, struct settings *settings) {
  static const char *const VARIANTS[] = {[CPU_BEST] = "cpu",
                                         [CPU_PORTABLE] = "portable",
                                         [CPU_AVX2] = "avx2",
                                         [CPU_AVX512] = "avx512"};
  settings->on_gpu = strcmp(name, "cuda") == 0;
  if (settings->on_gpu) return;
  for (size_t i = 0; i < sizeof VARIANTS / sizeof *VARIANTS; i++) {
    if (strcmp(name, VARIANTS[i]) != 0) continue;
    settings->variant = (enum cpu_variant)i;
    return;
  }
  errx(2, "--engine takes cuda, cpu, portable, avx2 or avx512");
}

struct settings settings_parse(int count, char **arguments) {
  struct settings settings = {.rows = "resident,socket",
                              .size = (size_t)1 << 30,
                              .file_size = (size_t)8 << 30,
                              .table_size = (size_t)4 << 30,
                              .repeats = 5,
                              .seconds = 1,
                              .daemon = "daemon/cleaved",
                              .command = "client/cleave",
                              .python = "python3"};
  const char *engine = NULL;
  for (int flag; (flag = getopt_long(count, arguments, "+h", FLAGS, NULL)) != -1;) {
    switch (flag) {
      case 'r':
        settings.rows = optarg;
        break;
      case 's':
        settings.size = size_between("size", optarg, SMALLEST_INPUT, LARGEST_SIZE);
        break;
      case 'f':
        settings.file_size = size_between("file-size", optarg, SMALLEST_INPUT, LARGEST_SIZE);
        break;
      case 'T':
        settings.table_size = size_between("table-size", optarg, SMALLEST_INPUT, LARGEST_SIZE);
        break;
      case 'S':
        settings.seconds = (int)size_between("seconds", optarg, 1, 3600);
        break;
      case 'K':
        settings.keep = optarg;
        break;
      case 'n':
        settings.repeats = (int)size_between("repeats", optarg, 1, MAX_REPEATS);
        break;
      case 'e':
        engine = optarg;
        break;
      case 'k':
        settings.chunk_size = size_between("chunk-size", optarg, 64, LARGEST_SIZE);
        break;
      case 'd':
        settings.directory = optarg;
        break;
      case 't':
        settings.tsv = optarg;
        break;
      case 'D':
        settings.daemon = optarg;
        break;
      case 'C':
        settings.command = optarg;
        break;
      case 'P':
        settings.python = optarg;
        break;
      case 'h':
        fputs(HELP, stdout);
        exit(0);
      default:
        exit(2);
    }
  }
  if (optind < count && strcmp(arguments[optind - 1], "--") != 0) {
    errx(2, "unexpected argument; --rows picks rows, and the daemon's flags follow --");
  }
  settings.daemon_flags = arguments + optind;
  engine_parse(engine ? engine : gpu_name() ? "cuda" : "cpu", &settings);
  return settings;
}
