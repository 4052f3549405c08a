// A job's share of its connection's ring: which slots it may take, and their way to the client.
//
// A job whose share is full waits, and so an unread job holds up no other. Its oldest chunk is the
// exception: that gets a slot unless the client has several to release, or the job could never end.
// Output that is never read cannot be taken back, so a job gets little more than that until its
// client has shown that it reads on: many clients look at one batch, and then open the next job.
#pragma once

#include "daemon/memory/holder.h"
#include "daemon/memory/ring.h"

// The caller sets the first five members, and calls share_init.
struct share {
  struct ring *ring;
  struct holder *holder;
  uint64_t most_size, most_slots;
  struct engine *pin_for;  // the job's GPU, or NULL

  // Guarded by the lock.
  uint64_t size, slots;
  uint64_t slots_out;  // in the outbox, or with the client
  size_t slot_size;    // of the last that was taken
  uint64_t released;   // bytes of slots in the ring
  bool is_read;        // enough have been released
  struct charge inline_charge;
  struct slot_list outbox;
};

enum slot_kind {
  SLOT_IN_RING,
  SLOT_INLINE,  // on the heap, for the output of a small input
  SLOT_TINY,    // likewise, for a few hundred bytes; never refused
};

void share_init(struct share *share);

// Whether it may have so many more slots like the last.
bool share_has_room_locked(const struct share *share, size_t count);

// A slot of `size` bytes if it can, and of SLOT_MIN_SIZE at least. NULL if the job must wait, or
// with `failure` set. It may drop the lock meanwhile.
struct slot *share_take_locked(struct share *share, size_t size, enum slot_kind kind,
                               bool is_for_oldest, struct failure *failure);

// A slot that was taken goes back, or into the outbox.
void share_give_locked(struct share *share, struct slot *slot);
void share_deliver_locked(struct share *share, struct slot *slot);

// For the loop thread: empties the outbox, and says when those batches have been sent.
void share_collect(struct share *share, struct slot_list *slots);
void share_note_sent(struct share *share, struct slot_list *slots);

// Leaves the slots that the client still has to be released on their own.
void share_close(struct share *share);
