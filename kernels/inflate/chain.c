#include "kernels/inflate/chain.h"

#include <stdlib.h>

void chain_close(struct chain *chain) {
  free(chain->segments);
  free(chain->trailers);
  free(chain->links);
  free(chain->contents);
  free(chain->ordered);
  free(chain->first_contents);
}

// The sizes are exact, since malloc gives large blocks fresh pages, at a tenth of a call's time.
bool chain_open(struct chain *chain, const struct decoding *decoding, uint32_t trailer_count) {
  size_t cells = decoding->cell_count, trailers = (size_t)trailer_count + 1;
  *chain = (struct chain){malloc(cells * sizeof *chain->segments),
                          malloc(trailers * sizeof *chain->trailers),
                          malloc(cells * sizeof *chain->links),
                          malloc(trailers * sizeof *chain->contents),
                          malloc(trailers * sizeof *chain->ordered),
                          .first_contents = malloc(cells * sizeof *chain->first_contents)};
  return chain->segments && chain->trailers && chain->links && chain->contents && chain->ordered &&
         chain->first_contents;
}

// Trailers come in any order, and from any segment. Makes their positions count the whole output.
static void chain_order_trailers(struct chain *chain, uint32_t count) {
  for (const struct trailer *trailer = chain->trailers; trailer < chain->trailers + count;
       trailer++) {
    uint32_t first = chain->first_contents[trailer->cell];
    if (first == NO_START) continue;
    struct content *content = &chain->contents[first + trailer->rank];
    content->end += trailer->position;
    chain->ordered[first + trailer->rank] = *trailer;
  }
}

static void chain_group(struct chain *chain, struct writing *writing) {
  uint32_t count = writing->link_count, size = 1;
  while (size * size < count) size++;
  writing->group_links = size;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t first = i / size * size;
    chain->links[i].group_begin = chain->links[first].begin;
    chain->links[i].group_end = chain->links[least(first + size, count) - 1].end;
  }
}

// Each of its contents ends at its begin, until the trailers are known.
static void chain_add(struct chain *chain, struct writing *writing, uint32_t cell) {
  const struct segment *segment = &chain->segments[cell];
  chain->links[writing->link_count++] =
      (struct link){segment->start / BITS_PER_TOKEN, segment->token_count, writing->size,
                    writing->size + segment->size, .has_references = segment->reach > 0};
  writing->has_references |= segment->reach > 0;
  chain->first_contents[cell] = writing->content_count;
  for (uint32_t i = 0; i < segment->trailer_count; i++)
    chain->contents[writing->content_count++] = (struct content){.end = writing->size};
  writing->size += segment->size;
  chain->last = *segment;
}

struct writing chain_link(struct chain *chain, const struct decoding *decoding,
                          uint32_t trailer_count, const struct inflation *inflation) {
  struct writing writing = {decoding->tokens, chain->links, .output = inflation->output,
                            .contents = chain->contents, .first_crc = inflation->place.crc};
  for (uint32_t cell = 0; cell < decoding->cell_count; cell++)
    chain->first_contents[cell] = NO_START;
  chain->last = (struct segment){.end = decoding->first_bit, .part = decoding->first_part};
  uint64_t member_size = inflation->place.size;
  for (uint32_t cell = 0;; cell = chain->last.end / CELL_BITS) {
    const struct segment *segment = &chain->segments[cell];
    if (segment->start != chain->last.end || segment->end == segment->start) break;
    if (segment->reach > member_size || segment->size > inflation->room - writing.size) break;
    chain_add(chain, &writing, cell);
    member_size = segment->trailer_count ? 0 : member_size;
    member_size += segment->size - segment->member_begin;
    if (segment->part != GZIP_BLOCK) break;
  }
  chain->contents[writing.content_count++] = (struct content){.end = writing.size};
  chain_order_trailers(chain, trailer_count);
  chain_group(chain, &writing);
  return writing;
}

static void inflation_take_content(struct inflation *inflation, const struct content *content) {
  if (content->end > inflation->made) inflation->place.crc = content->crc;
  inflation->place.size += content->end - inflation->made;
  inflation->made = content->end;
}

// False, and in front of the trailer, if that does not hold.
static bool inflation_take_member(struct inflation *inflation, const struct content *content,
                                  const struct trailer *trailer) {
  struct gzip_place *place = &inflation->place;
  inflation_take_content(inflation, content);
  *place = (struct gzip_place){GZIP_TRAILER, 0, place->crc, place->size};
  inflation->used = trailer->offset;
  if (trailer->crc != place->crc || trailer->size != (uint32_t)place->size) return false;
  *place = (struct gzip_place){.part = GZIP_HEADER};
  inflation->member_offset = inflation->used += 2 * sizeof(uint32_t);
  return true;
}

static void chain_conclude_bgzf(const struct chain *chain, uint32_t trailer_count,
                                struct inflation *inflation) {
  enum { MOST_CONTENT = 64 * 1024 };
  uint32_t size = chain->segments[0].bgzf_size;
  for (uint32_t i = 0; i < trailer_count; size = chain->ordered[i++].next_bgzf_size) {
    const struct trailer *trailer = &chain->ordered[i];
    struct inflation next = *inflation;
    if (!inflation_take_member(&next, &chain->contents[i], trailer)) return;
    if (next.used - inflation->used != size || next.made - inflation->made > MOST_CONTENT) return;
    if (trailer->next_bgzf_size == 0) return;
    *inflation = next;
  }
}

void chain_conclude(const struct chain *chain, const struct writing *writing,
                    struct inflation *inflation) {
  uint32_t trailer_count = writing->content_count - 1;
  inflation->used = inflation->made = inflation->member_offset = 0;
  if (inflation->is_bgzf) {
    chain_conclude_bgzf(chain, trailer_count, inflation);
    return;
  }
  for (uint32_t i = 0; i < trailer_count; i++) {
    if (!inflation_take_member(inflation, &chain->contents[i], &chain->ordered[i])) return;
  }
  inflation_take_content(inflation, &chain->contents[trailer_count]);
  uint32_t end = chain->last.end;
  if (chain->last.part == GZIP_TRAILER) end += -end % 8;
  inflation->place.part = chain->last.part;
  inflation->place.bit = end % 8;
  inflation->used = end / 8;
}
