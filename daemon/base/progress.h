// How a call that does a bounded amount of work ended. No such call waits.
#pragma once

enum progress {
  PROGRESS_DONE,
  PROGRESS_AGAIN,    // call again, after others have had a turn
  PROGRESS_BLOCKED,  // call again when woken: it lacks input, memory or its turn in an order
  PROGRESS_FAILED,
};
