// Fuzzes cleave_combine, which takes bytes that come from other hosts.
#include <string.h>

#include "client/include/cleave.h"
#include "proto/cleave.pb-c.h"
#include "tests/fuzz/draw.h"

enum { MOST_SUMMARIES = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static uint8_t messages[MOST_SUMMARIES][DRAWN_MESSAGE_ROOM];
  struct cleave_bytes summaries[MOST_SUMMARIES];
  struct draw draw = {data, size};
  size_t count = 0;
  for (; count < MOST_SUMMARIES && draw.size > 0; count++) {
    struct draw bytes = {messages[count], 0};
    if (draw_byte(&draw) % 2) {
      bytes = draw_bytes(&draw);
    } else {
      bytes.size = draw_message(&draw, &cleave__wire__stored_summary__descriptor, messages[count]);
    }
    summaries[count] = (struct cleave_bytes){bytes.data, bytes.size};
  }

  struct cleave_error error = {0};
  struct cleave_bytes *carries = cleave_combine(summaries, count, &error);
  REQUIRE(carries || (error.code == CLEAVE_ERROR_USAGE && error.message[0]));
  for (size_t i = 0, position = 0; carries && i <= count; i++) {
    Cleave__Wire__StoredCarry *carry =
        cleave__wire__stored_carry__unpack(NULL, carries[i].size, carries[i].data);
    REQUIRE(carry && carry->position >= position && carry->state <= UINT8_MAX);
    position = carry->position;
    cleave__wire__stored_carry__free_unpacked(carry, NULL);
  }
  free(carries);
  return 0;
}
