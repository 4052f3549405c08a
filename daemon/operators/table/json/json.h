// A reader of JSON: the places that it has learnt, and the schema that it last made of them.
#pragma once

#include "daemon/operators/table/format.h"
#include "daemon/operators/table/json/places.h"

struct json_reader {
  struct table_reader table;
  struct places places;

  // Each has an item for each node. The places are good only until more is learnt.
  struct place **order;
  struct json_node *nodes;
  struct column *fields;
  uint32_t *chosen;
  struct json_key *keys;
  uint8_t *key_text;

  size_t next_column;  // while the message is written
  size_t recalled;     // bytes of the known facts
};

static inline struct json_reader *json_of(const struct table_reader *table) {
  return CONTAINER_OF(table, struct json_reader, table);
}

// nodes.c
bool nodes_make(struct json_reader *reader, struct failure *failure);
void nodes_free(struct json_reader *reader);

// known.c
// Whether the file is only searched for the columns' names, with no regard to the other files.
bool json_surveys_alone(const struct table_reader *table);

enum progress json_recall(struct table_reader *table, struct failure *failure);
bool json_write_news(struct table_reader *table, FILE *news, struct failure *failure);

// explain.c
void json_explain(const struct table_reader *table, struct slice record, uint8_t *shadow,
                  enum fault reason, char explanation[EXPLANATION_SIZE]);
