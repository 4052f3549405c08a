// What the topics of a suite share: one daemon, and for each test a client and an engine.
#pragma once

#include "tests/socket/process.h"
#include "tests/support/test.h"

extern struct server shared_server;
extern struct cleave_client *test_client;  // connected to it
extern enum cleave_engine test_engine;     // for jobs that name none

// A topic's tests run in each case that has a name. With no GPU, the second says it was skipped.
struct topic {
  const char *name, *cuda_name;
  void (*add_tests)(TCase *tests);
};

Suite *suite_of_topics(const char *name, const struct topic *topics, size_t count);
