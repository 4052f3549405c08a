#include "daemon/server/status.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct status {
  uint64_t uptime, workers;
  struct totals totals;
  struct ledger_figures ledger;
  uint64_t memory_limit;
  const char *cpu;
  struct gpu_survey gpus;
};

// One number. JSON has it under `key`, and Prometheus under `family` with `label`.
struct metric {
  const char *key, *family, *label, *help;
  uint64_t value;
};

static const char *const gpu_state_names[] = {
    [GPU_UNTRIED] = "untried",
    [GPU_OPENING] = "starting",
    [GPU_READY] = "ready",
    [GPU_ABSENT] = "unavailable",
};

static struct status status_take(struct server *server) {
  struct service *service = server->service;
  return (struct status){
      .uptime = (clock_now() - server->started_at) / SECOND,
      .workers = server->settings->workers,
      .totals = service->totals,
      .ledger = ledger_figures(&service->ledger),
      .memory_limit = service->ledger.limit,
      .cpu = engine_hardware(service->devices.cpu),
      .gpus = gpus_survey(service->devices.gpus),
  };
}

static void print_engine_totals(FILE *out, const struct engine_totals *totals) {
  fprintf(out, "             %" PRIu64 " jobs, %" PRIu64 " bytes, %.3f s\n", totals->jobs,
          totals->input_bytes, (double)totals->nanoseconds / SECOND);
}

static void print_plain(FILE *out, const struct status *status) {
  const struct totals *totals = &status->totals;
  const uint64_t *used = status->ledger.used;
  fprintf(out, "%s, up %" PRIu64 " s\n", SOFTWARE, status->uptime);
  fprintf(out, "cpu          %s, %" PRIu64 " workers\n", status->cpu, status->workers);
  print_engine_totals(out, &totals->cpu);
  fprintf(out, "cuda         %s", gpu_state_names[status->gpus.state]);
  if (status->gpus.ready > 1) fprintf(out, " on %zu GPUs", status->gpus.ready);
  const char *detail = status->gpus.detail.message;
  fprintf(out, "%s%s\n", detail[0] ? ": " : "", detail);
  print_engine_totals(out, &totals->gpu);
  fprintf(out, "connections  %" PRIu64 "\n", used[RESOURCE_CONNECTIONS]);
  fprintf(out, "jobs         %" PRIu64 " running, %" PRIu64 " queued\n", status->ledger.running,
          status->ledger.queued);
  if (status->ledger.waiting > 0) {
    fprintf(out, "waiting      %" PRIu64 " of those, for memory or for their turn to run\n",
            status->ledger.waiting);
  }
  fprintf(out,
          "ended        %" PRIu64 " done, %" PRIu64 " failed, %" PRIu64 " cancelled, %" PRIu64
          " late\n",
          totals->ended[ENDED_WELL], totals->ended[ENDED_FAILED], totals->ended[ENDED_CANCELLED],
          totals->ended[ENDED_LATE]);
  fprintf(out, "memory       %.1f of %.1f MiB\n", (double)used[RESOURCE_MEMORY] / MIB,
          (double)status->memory_limit / MIB);
  fprintf(out, "buffers      %.1f MiB on the host, %.1f MiB on the GPU\n",
          (double)used[RESOURCE_HOST_BUFFERS] / MIB, (double)used[RESOURCE_GPU_BUFFERS] / MIB);
}

static bool has_suffix(const char *text, const char *suffix) {
  size_t length = strlen(text), tail = strlen(suffix);
  return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

// Times that are totals are kept in nanoseconds, and shown in seconds.
static void print_value(FILE *out, const struct metric *metric) {
  if (has_suffix(metric->family, "seconds_total")) {
    fprintf(out, "%" PRIu64 ".%09" PRIu64, metric->value / SECOND, metric->value % SECOND);
  } else {
    fprintf(out, "%" PRIu64, metric->value);
  }
}

static void print_json_text(FILE *out, const char *key, const char *text) {
  fprintf(out, "  \"%s\": \"", key);
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    bool is_plain = *at >= ' ' && *at < 0x7f && *at != '"' && *at != '\\';
    fprintf(out, is_plain ? "%c" : "\\u%04x", *at);
  }
  fputs("\",\n", out);
}

static void print_json(FILE *out, const struct status *status, const struct metric *metrics) {
  fputs("{\n", out);
  print_json_text(out, "version", VERSION);
  print_json_text(out, "cpu", status->cpu);
  print_json_text(out, "gpu_state", gpu_state_names[status->gpus.state]);
  print_json_text(out, "gpu", status->gpus.detail.message);
  for (const struct metric *metric = metrics; metric->key; metric++) {
    fprintf(out, "  \"%s\": ", metric->key);
    print_value(out, metric);
    fputs(metric[1].key ? ",\n" : "\n}\n", out);
  }
}

// The first of a family has its help.
static void print_prometheus(FILE *out, const struct metric *metrics) {
  for (const struct metric *metric = metrics; metric->key; metric++) {
    if (metric->help) {
      fprintf(out, "# HELP cleave_%s %s\n# TYPE cleave_%s %s\n", metric->family, metric->help,
              metric->family, has_suffix(metric->family, "_total") ? "counter" : "gauge");
    }
    fprintf(out, "cleave_%s%s ", metric->family, metric->label);
    print_value(out, metric);
    fputc('\n', out);
  }
}

static void print_metrics(FILE *out, const struct status *status, enum status_style style) {
  const struct totals *totals = &status->totals;
  const uint64_t *used = status->ledger.used;
  const char *cpu = "{engine=\"cpu\"}", *cuda = "{engine=\"cuda\"}";
  const struct metric metrics[] = {
      {"uptime_seconds", "uptime_seconds", "", "Time since the start.", status->uptime},
      {"gpus_ready", "gpus_ready", "", "GPUs that serve.", status->gpus.ready},
      {"workers", "workers", "", "Chunks that one user runs at once.", status->workers},
      {"connections", "connections", "", "Open connections.", used[RESOURCE_CONNECTIONS]},
      {"jobs_running", "jobs", "{state=\"running\"}", "Jobs under way.", status->ledger.running},
      {"jobs_queued", "jobs", "{state=\"queued\"}", NULL, status->ledger.queued},
      {"jobs_waiting", "jobs_waiting", "", "Jobs that are queued, or wait for memory.",
       status->ledger.waiting},
      {"jobs_done", "jobs_ended_total", "{ending=\"done\"}", "Jobs that have ended.",
       totals->ended[ENDED_WELL]},
      {"jobs_failed", "jobs_ended_total", "{ending=\"failed\"}", NULL, totals->ended[ENDED_FAILED]},
      {"jobs_cancelled", "jobs_ended_total", "{ending=\"cancelled\"}", NULL,
       totals->ended[ENDED_CANCELLED]},
      {"jobs_late", "jobs_ended_total", "{ending=\"late\"}", NULL, totals->ended[ENDED_LATE]},
      {"cpu_jobs", "engine_jobs_total", cpu, "Ended jobs by engine.", totals->cpu.jobs},
      {"cuda_jobs", "engine_jobs_total", cuda, NULL, totals->gpu.jobs},
      {"cpu_bytes", "input_bytes_total", cpu, "Input of ended jobs.", totals->cpu.input_bytes},
      {"cuda_bytes", "input_bytes_total", cuda, NULL, totals->gpu.input_bytes},
      {"cpu_seconds", "job_seconds_total", cpu, "Time from submission to end.",
       totals->cpu.nanoseconds},
      {"cuda_seconds", "job_seconds_total", cuda, NULL, totals->gpu.nanoseconds},
      {"memory_bytes", "memory_bytes", "", "Memory that counts against --memory.",
       used[RESOURCE_MEMORY]},
      {"memory_limit_bytes", "memory_limit_bytes", "", "The limit of --memory.",
       status->memory_limit},
      {"host_buffer_bytes", "buffer_bytes", "{place=\"host\"}", "Clients' buffers.",
       used[RESOURCE_HOST_BUFFERS]},
      {"gpu_buffer_bytes", "buffer_bytes", "{place=\"gpu\"}", NULL, used[RESOURCE_GPU_BUFFERS]},
      {0},
  };
  if (style == STATUS_JSON) {
    print_json(out, status, metrics);
  } else {
    print_prometheus(out, metrics);
  }
}

char *status_render(struct server *server, enum status_style style) {
  struct status status = status_take(server);
  char *text = NULL;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  if (!out) return NULL;
  if (style == STATUS_PLAIN) {
    print_plain(out, &status);
  } else {
    print_metrics(out, &status, style);
  }
  if (fclose(out) == 0) return text;
  free(text);
  return NULL;
}
