// Questions that the daemon answers with text.
#include "client/lib/deadline.h"
#include "client/lib/job.h"
#include "client/lib/options.h"

static char *client_ask_text(struct cleave_client *client, Cleave__Wire__Request *request,
                             uint64_t deadline_ms, struct cleave_error *error) {
  struct cleave_job *job = job_ask(client, request, deadline_in(deadline_ms), error);
  if (!job) return NULL;
  char *text = job->text;
  job->text = NULL;
  job_destroy(job);
  if (!text) error_set(error, CLEAVE_ERROR_PROTOCOL, "the daemon's answer has no text");
  return text;
}

char *cleave_status(struct cleave_client *client, enum cleave_status_style style,
                    struct cleave_error *error) {
  Cleave__Wire__AskStatus ask = CLEAVE__WIRE__ASK_STATUS__INIT;
  ask.has_style = true;
  ask.style = (Cleave__Wire__AskStatus__Style)style;
  Cleave__Wire__Request request = request_for(0);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_STATUS;
  request.status = &ask;
  return client_ask_text(client, &request, 0, error);
}

char *cleave_machine(struct cleave_client *client, enum cleave_machine_action action,
                     const struct cleave_options *options, struct cleave_error *error) {
  struct cleave_options known;
  if (!options_import(options, &known, error)) return NULL;
  Cleave__Wire__Options wire_options = options_to_wire(&known);
  Cleave__Wire__AskMachine ask = CLEAVE__WIRE__ASK_MACHINE__INIT;
  ask.has_view = true;
  ask.view = (Cleave__Wire__AskMachine__View)action;
  ask.options = &wire_options;
  Cleave__Wire__Request request = request_for(0);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_MACHINE;
  request.machine = &ask;
  return client_ask_text(client, &request, known.deadline_ms, error);
}
