// The kinds of result. A new one is an operator's file and a row here.
#include "daemon/jobs/spec.h"

const struct result_kind result_kinds[RESULT_KINDS] = {
    [RESULT_OFFSETS] = {&operator_emit, SHAPE_STARTS, LAYOUT_OFFSETS},
    [RESULT_SPANS] = {&operator_emit, SHAPE_SPANS, LAYOUT_SPANS},
    [RESULT_COUNT] = {&operator_count, SHAPE_STARTS, LAYOUT_NONE},
    [RESULT_RECORDS] = {&operator_emit, SHAPE_RECORDS, LAYOUT_RECORDS},
    [RESULT_PARTS] = {&operator_emit, SHAPE_STARTS, LAYOUT_PARTS},
    [RESULT_SUMMARY] = {&operator_summary, SHAPE_STARTS, LAYOUT_NONE},
    [RESULT_OUTPUT_BYTES] = {&operator_emit, SHAPE_BYTES, LAYOUT_DATA},
    [RESULT_OUTPUT_INDEXES] = {&operator_emit, SHAPE_INDEXES, LAYOUT_VALUES},
    [RESULT_OUTPUT_BYTES_AND_INDEXES] = {&operator_emit, SHAPE_BYTES_AND_INDEXES, LAYOUT_BOTH},
    [RESULT_OUTPUT_COUNT] = {&operator_count, SHAPE_BYTES, LAYOUT_NONE},
    [RESULT_CHECK] = {&operator_check, SHAPE_STARTS, LAYOUT_BOTH},
    [RESULT_TABLE] = {&operator_table, SHAPE_SPANS, LAYOUT_DATA},
    [RESULT_SCHEMA] = {&operator_table, SHAPE_SPANS, LAYOUT_DATA},
    [RESULT_SHARDS] = {&operator_check, SHAPE_SPANS, LAYOUT_PLACED},
};
