// The reader for compressed formats that are decoded in order: gzip, zstd, xz and bzip2.
//
// Each is a run of members, which zstd calls frames and the last two call streams. This file's part
// is what lies between members, and which bytes have passed a checksum. A codec decodes one member.
#pragma once

#include "daemon/sources/window.h"

struct decompressor;

// Where decoded bytes go.
struct decoded {
  uint8_t *data;
  size_t size, room;
  bool is_verified;  // set by a codec whose blocks have checksums, at the end of one
};

// Where a format allows zeros outside its members.
enum padding {
  PADDING_NONE,
  PADDING_AT_END,
  PADDING_IN_FOURS,  // after any member
};

struct codec {
  const char *name;
  const char *member;     // the format's word for one
  const char *magics[2];  // the signatures that a member may start with
  enum padding padding;
  size_t struct_size;

  // Gets ready for the member at the start of the input. It is called until it is done.
  enum progress (*begin)(struct decompressor *decompressor, struct failure *failure);
  // One call of the library, or one read. Done once the member has ended and its checksum held.
  enum progress (*decode)(struct decompressor *decompressor, struct decoded *out,
                          struct failure *failure);
  // Frees the library's state, if there is any.
  void (*release)(struct decompressor *decompressor);
  // Optional. Moves a member that has just begun to a checkpoint inside it.
  void (*resume)(struct decompressor *decompressor, const struct checkpoint *checkpoint);
};

// The first member of each codec's own struct, the rest of which starts as zeros.
struct decompressor {
  struct reader reader;
  const struct codec *codec;
  struct plain_reader plain;
  struct window input;
  uint64_t state_size;  // reserved for the library

  bool in_member;
  uint64_t member_offset;
  uint64_t zeros;  // of padding, since the last member

  // Counts of decoded bytes. Those that `verify` decodes are not given.
  uint64_t decoded, given, verified;
  struct failure failure;  // what stopped it, if its kind is set
};

// Reads the members from `offset` on.
enum progress decompressor_open(const struct codec *codec, struct origin *origin, uint64_t offset,
                                struct reservation *reservation, struct reader **reader,
                                struct failure *failure);

// Goes on with the member at `offset` of a seekable origin, whose content starts at `position`.
// The library's state must be released, or be set anew.
void decompressor_seek(struct decompressor *decompressor, uint64_t offset, uint64_t position);

// The rest is for codecs.

// Sets how much the library may hold, before it allocates more or after it has freed some.
bool decompressor_reserve(struct decompressor *decompressor, uint64_t size);

// Releases the library's state, and what was reserved for it.
void decompressor_release(struct decompressor *decompressor);

// Done once the input holds `size` bytes. The member needs them, so the input's end is a failure.
enum progress decompressor_need(struct decompressor *decompressor, size_t size,
                                struct failure *failure);

// For a library that can do nothing with the input at hand. It is never done.
enum progress decompressor_read_more(struct decompressor *decompressor, struct failure *failure);

uint64_t decompressor_max_window(const struct decompressor *decompressor);

enum progress decompressor_fail_as_corrupt(const struct decompressor *decompressor,
                                           const char *cause, struct failure *failure);
enum progress decompressor_fail_for_window(const struct decompressor *decompressor,
                                           struct failure *failure);
