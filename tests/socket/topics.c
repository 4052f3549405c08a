// Lists the topics. CK_RUN_CASE=split-cpu runs one of them.
#include "tests/socket/suite.h"

// Each topic adds its tests. These run once on each engine.
void cases_add_tests(TCase *tests);
void split_add_tests(TCase *tests);
void range_add_tests(TCase *tests);
void transduce_add_tests(TCase *tests);
void buffer_add_tests(TCase *tests);
void arrow_add_tests(TCase *tests);
void load_add_tests(TCase *tests);
void copy_add_tests(TCase *tests);
void large_add_tests(TCase *tests);
void compressed_add_tests(TCase *tests);
void check_add_tests(TCase *tests);
void damage_add_tests(TCase *tests);
void messages_add_tests(TCase *tests);
void jobs_add_tests(TCase *tests);
void table_stream_add_tests(TCase *tests);

// These run on the CUDA engine alone.
void gpu_view_add_tests(TCase *tests);
void table_device_add_tests(TCase *tests);

// These run once.
void library_add_tests(TCase *tests);
void join_add_tests(TCase *tests);
void file_set_add_tests(TCase *tests);
void shard_add_tests(TCase *tests);
void command_add_tests(TCase *tests);
void command_files_add_tests(TCase *tests);
void command_reading_add_tests(TCase *tests);
void deadline_add_tests(TCase *tests);
void private_add_tests(TCase *tests);
void frame_add_tests(TCase *tests);
void protocol_add_tests(TCase *tests);
void table_wire_add_tests(TCase *tests);

static const struct topic TOPICS[] = {
    {"cases-cpu", "cases-cuda", cases_add_tests},
    {"split-cpu", "split-cuda", split_add_tests},
    {"range-cpu", "range-cuda", range_add_tests},
    {"transduce-cpu", "transduce-cuda", transduce_add_tests},
    {"buffer-cpu", "buffer-cuda", buffer_add_tests},
    {"arrow-cpu", "arrow-cuda", arrow_add_tests},
    {"load-cpu", "load-cuda", load_add_tests},
    {"copy-cpu", "copy-cuda", copy_add_tests},
    {NULL, "view-cuda", gpu_view_add_tests},
    {"large-cpu", "large-cuda", large_add_tests},
    {"compressed-cpu", "compressed-cuda", compressed_add_tests},
    {"check-cpu", "check-cuda", check_add_tests},
    {"damage-cpu", "damage-cuda", damage_add_tests},
    {"messages-cpu", "messages-cuda", messages_add_tests},
    {"jobs-cpu", "jobs-cuda", jobs_add_tests},
    {"table-stream-cpu", "table-stream-cuda", table_stream_add_tests},
    {NULL, "table-device-cuda", table_device_add_tests},
    {"library", NULL, library_add_tests},
    {"join", NULL, join_add_tests},
    {"file-set", NULL, file_set_add_tests},
    {"shard", NULL, shard_add_tests},
    {"command", NULL, command_add_tests},
    {"command-files", NULL, command_files_add_tests},
    {"command-reading", NULL, command_reading_add_tests},
    {"deadline", NULL, deadline_add_tests},
    {"private", NULL, private_add_tests},
    {"frame", NULL, frame_add_tests},
    {"protocol", NULL, protocol_add_tests},
    {"table-wire", NULL, table_wire_add_tests},
};

Suite *test_suite(void) {
  return suite_of_topics("socket", TOPICS, sizeof TOPICS / sizeof *TOPICS);
}
