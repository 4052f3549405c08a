// The CRC-32 of each member's content, by a thread for each 4 KiB of the output.
//
// The CRC's register is linear in the bytes. So a thread sums its own from zero, multiplies that by
// the power of x that stands for the rest of the member, and adds it to the member's.
#pragma once

#include "kernels/inflate/work.h"

enum { CRC_SPAN = 4096, CRC_TABLE_SIZE = 4 * 256 };

// Polynomials have their lowest power in the highest bit.
STEP uint32_t crc_times_x(uint32_t value) {
  return value >> 1 ^ (value % 2 ? 0xedb88320 : 0);
}

STEP uint32_t crc_product(uint32_t one, uint32_t other) {
  uint32_t product = 0;
  for (; one; one <<= 1, other = crc_times_x(other)) product ^= one >> 31 ? other : 0;
  return product;
}

// The register after so many bytes of zeros.
STEP uint32_t crc_skip(uint32_t crc, uint32_t size) {
  for (uint32_t power = 1U << (31 - 8); size; size /= 2, power = crc_product(power, power)) {
    if (size % 2) crc = crc_product(power, crc);
  }
  return crc;
}

// Row n of the table has what each byte leaves in the register, with n more bytes behind it.
STEP uint32_t crc_table_entry(uint32_t index) {
  uint32_t crc = index % 256;
  for (uint32_t i = 0; i < 8 * (index / 256 + 1); i++) crc = crc_times_x(crc);
  return crc;
}

STEP uint32_t crc_add_word(const uint32_t *table, uint32_t crc, uint32_t word) {
  crc ^= word;
  return table[3 * 256 + crc % 256] ^ table[2 * 256 + (crc >> 8) % 256] ^
         table[256 + (crc >> 16) % 256] ^ table[crc >> 24];
}

STEP uint32_t crc_add(const uint32_t *table, uint32_t crc, const uint8_t *at, const uint8_t *end) {
  while (at < end) {
    if ((uintptr_t)at % sizeof(struct four_words) || at + sizeof(struct four_words) > end) {
      crc = table[(crc ^ *at++) % 256] ^ crc >> 8;
      continue;
    }
    const struct four_words four = *(const struct four_words *)at;
    UNROLL
    for (uint32_t i = 0; i < 4; i++) crc = crc_add_word(table, crc, four.words[i]);
    at += sizeof four;
  }
  return crc;
}

STEP void content_add(struct content *content, uint32_t crc) {
#ifdef __CUDA_ARCH__
  atomicXor(&content->crc, crc);
#else
  content->crc ^= crc;
#endif
}

// The one that holds the byte at `position`.
STEP uint32_t writing_find_content(const struct writing *writing, uint32_t position) {
  uint32_t low = 0;
  for (uint32_t high = writing->content_count - 1; low < high;) {
    uint32_t middle = (low + high) / 2;
    bool is_behind = writing->contents[middle].end <= position;
    low = is_behind ? middle + 1 : low;
    high = is_behind ? high : middle;
  }
  return low;
}

// A member's CRC is inverted at both ends. A content of no bytes gets nothing added.
STEP void span_sum(const struct writing *writing, const uint32_t *table, uint32_t span) {
  const uint32_t span_end = least((span + 1) * CRC_SPAN, writing->size);
  for (uint32_t at = span * CRC_SPAN, end; at < span_end; at = end) {
    uint32_t index = writing_find_content(writing, at);
    struct content *content = &writing->contents[index];
    bool is_first = at == (index ? writing->contents[index - 1].end : 0);
    uint32_t crc = is_first ? ~(index ? 0 : writing->first_crc) : 0;
    end = least(content->end, span_end);
    crc = crc_add(table, crc, writing->output + at, writing->output + end);
    content_add(content, end == content->end ? ~crc : crc_skip(crc, content->end - end));
  }
}
