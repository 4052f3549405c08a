// A driver for CUDA 12.2 with three cards: a usual one, an old one, and an exclusive one. While
// $NO_CARDS is set it does not start, and like the real one it keeps that error while it is loaded.
#include <stdlib.h>

enum { CARDS = 3, NO_DEVICE = 100, INVALID_DEVICE = 101, COMPUTE_MODE = 20 };

int cuDriverGetVersion(int *version) {
  *version = 12020;
  return 0;
}

int cuInit(unsigned flags) {
  static int error;
  if (flags || getenv("NO_CARDS")) error = NO_DEVICE;
  return error;
}

int cuGetErrorString(int error, const char **text) {
  *text = error == NO_DEVICE ? "no CUDA-capable device is detected" : NULL;
  return 0;
}

int cuDeviceGetCount(int *count) {
  *count = CARDS;
  return 0;
}

int cuDeviceGet(int *card, int device) {
  *card = device;
  return device < CARDS ? 0 : INVALID_DEVICE;
}

int cuDeviceGetAttribute(int *value, int attribute, int card) {
  static const int modes[CARDS] = {0, 0, 3}, capabilities[CARDS] = {9, 7, 8};
  *value = attribute == COMPUTE_MODE ? modes[card] : capabilities[card];
  return 0;
}
