// What the topics of this suite share: one daemon, and for each test a client and an engine.
#pragma once

#include "tests/socket/process.h"
#include "tests/support/test.h"

extern struct server shared_server;
extern struct cleave_client *test_client;  // connected to it
extern enum cleave_engine test_engine;     // for jobs that name none

// Each topic adds its tests. These run once on each engine.
void cases_add_tests(TCase *tests);
void split_add_tests(TCase *tests);
void range_add_tests(TCase *tests);
void transduce_add_tests(TCase *tests);
void buffer_add_tests(TCase *tests);
void arrow_add_tests(TCase *tests);
void load_add_tests(TCase *tests);
void large_add_tests(TCase *tests);
void compressed_add_tests(TCase *tests);
void check_add_tests(TCase *tests);
void jobs_add_tests(TCase *tests);

// This one runs on the CUDA engine alone.
void gpu_view_add_tests(TCase *tests);

// These run once.
void library_add_tests(TCase *tests);
void command_add_tests(TCase *tests);
void frame_add_tests(TCase *tests);
void protocol_add_tests(TCase *tests);
