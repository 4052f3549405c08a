// The CUDA engine's side of table_backend: a grid's memory, and the copies around its kernels.
#include <cstring>
#include <memory>

#include "kernels/cuda/lane.h"

namespace cleave {
namespace {

// Hands out aligned parts of a block. With no block, it only measures.
class Carver {
 public:
  explicit Carver(void *block) : start_(reinterpret_cast<uintptr_t>(block)), next_(start_) {}

  template <class Item>
  Item *take(size_t count) {
    uintptr_t part = std::exchange(next_, next_ + (count * sizeof(Item) + 63) / 64 * 64);
    return reinterpret_cast<Item *>(part);  // NOLINT(performance-no-int-to-ptr)
  }
  size_t size() const {
    return next_ - start_;
  }

 private:
  uintptr_t start_, next_;
};

struct PreparedSchema : prepared_schema {
  struct schema on_device = {};
  DeviceMemory memory;
};

template <class Item>
const Item *upload(Carver &carver, const Item *from, size_t count, bool measures) {
  Item *to = carver.take<Item>(count);
  if (measures || count == 0) return to;
  check(cudaMemcpyAsync(to, from, count * sizeof(Item), cudaMemcpyDefault, cudaStreamPerThread));
  return to;
}

size_t schema_upload(const schema &from, void *block, schema &to) {
  Carver carver(block);
  to = from;
  to.fields = upload(carver, from.fields, from.field_count, !block);
  to.chosen = upload(carver, from.chosen, from.column_count, !block);
  to.options.powers = upload(carver, from.options.powers, POWER_COUNT, !block);
  to.header.at = upload(carver, from.header.at, slice_size(from.header), !block);
  to.header.end = to.header.at + slice_size(from.header);
  if (!from.tree.nodes) return carver.size();
  to.tree.nodes = upload(carver, from.tree.nodes, from.field_count, !block);
  to.tree.keys = upload(carver, from.tree.keys, from.tree.key_count, !block);
  to.tree.key_text = upload(carver, from.tree.key_text, from.tree.key_text_size, !block);
  return carver.size();
}

prepared_schema *prepare(engine *engine, const schema *schema, failure *failure) {
  std::unique_ptr<PreparedSchema> result;
  bool is_ready = attempt(device_of(engine), "put a schema on the GPU", failure, [&] {
    result = std::make_unique<PreparedSchema>();
    size_t size = schema_upload(*schema, nullptr, result->on_device);
    schema_upload(*schema, result->memory.reserve(size, cudaStreamPerThread), result->on_device);
    check(cudaStreamSynchronize(cudaStreamPerThread));
  });
  return is_ready ? result.release() : nullptr;
}

void release(prepared_schema *prepared) {
  destroy(prepared->engine, static_cast<PreparedSchema *>(prepared));
}

// What goes up in one copy. It is laid out alike on both sides, and its first two parts come back.
struct Exchange {
  Exchange(Carver &carver, const schema &schema, size_t row_count)
      : findings(carver.take<Findings>(1)),
        tallies(carver.take<column_tally>(schema.column_count)),
        results_size(carver.size()),
        scopes(carver.take<json_scope>(schema.tree.scope_count)),
        bounds_offset(carver.size()),
        bounds(carver.take<uint32_t>(2 * row_count)) {}

  Findings *findings;
  column_tally *tallies;
  size_t results_size;
  json_scope *scopes;
  size_t bounds_offset;
  uint32_t *bounds;
};

size_t scratch_size(const schema *schema, const rows *rows) {
  Carver carver(nullptr);
  Exchange(carver, *schema, rows->count);
  return carver.size();
}

bool row_is_skipped(const conversion &conversion, size_t row) {
  return conversion.skips && (conversion.verdicts[row] & conversion.skips);
}

// The bounds cross the link too, so where rows adjoin each is sent once. Returns how many they are.
size_t list_bounds(const conversion &conversion, uint32_t *bounds, Grid &grid) {
  const uint64_t *spans = conversion.rows.spans, base = spans[0];
  const size_t count = conversion.rows.count;
  uint64_t gaps = conversion.skips;
  bounds[0] = 0;
  for (size_t row = 1; row < count; row++) {
    gaps |= spans[2 * row] ^ spans[2 * row - 1];
    bounds[row] = static_cast<uint32_t>(spans[2 * row - 1] - base);
  }
  bounds[count] = static_cast<uint32_t>(rows_size(conversion.rows));
  grid.bound_step = gaps ? 2 : 1;
  grid.row_count = static_cast<uint32_t>(count);
  if (!gaps) return count + 1;

  size_t listed = 0;
  for (size_t row = 0; row < count; row++) {
    if (row_is_skipped(conversion, row)) continue;
    bounds[listed++] = static_cast<uint32_t>(spans[2 * row] - base);
    bounds[listed++] = static_cast<uint32_t>(spans[2 * row + 1] - base);
  }
  grid.row_count = static_cast<uint32_t>(listed / 2);
  return listed;
}

size_t first_row_size(const conversion &conversion) {
  const rows &rows = conversion.rows;
  return rows.first && !row_is_skipped(conversion, 0) ? rows.spans[1] - rows.spans[0] : 0;
}

// In valid UTF-8, ASCII stands only between characters, so such delimiters leave each field valid.
bool syntax_is_plain(const row_syntax &syntax) {
  return syntax.separator_size == 1 && syntax.separator[0] < 0x80 && syntax.quote < 0x80 &&
         syntax.escape < 0 && syntax.quote_escape < 0 && !syntax.skips_spaces;
}

Delimiters delimiters_carve(Carver &carver, const Grid &grid, const schema &schema,
                            const rows &rows) {
  slice text = {grid.text + (rows.first ? rows.spans[1] - rows.spans[0] : 0),
                grid.text + grid.size};
  if (schema.tree.nodes || !syntax_is_plain(schema.syntax) || slice_is_empty(text)) return {};
  const uint8_t *origin = text.at - reinterpret_cast<uintptr_t>(text.at) % GROUP;
  return {carver.take<DelimiterWord>((text.end - origin) / 32 + 1), text, origin};
}

// Returns the block's size.
size_t grid_carve(Grid &grid, void *block, const schema &schema, const conversion &conversion) {
  Carver carver(block);
  Exchange exchange(carver, schema, conversion.rows.count);
  size_t first_size = first_row_size(conversion);
  size_t cells = size_t{grid.record_cells} + grid.list_room;
  size_t bands = schema.tree.nodes ? cells / WARP : size_t{grid.band_count} * schema.column_count;
  grid.findings = exchange.findings;
  grid.tallies = exchange.tallies;
  grid.bounds = exchange.bounds;
  if (!schema.tree.nodes)
    grid.tracks = carver.take<uint64_t>(size_t{grid.band_count} * WARP * schema.track_count);
  grid.validity = carver.take<uint32_t>(bands);
  grid.starts = carver.take<uint32_t>(bands);
  grid.verdicts = carver.take<uint8_t>(grid.row_count);
  grid.shadow = carver.take<uint8_t>(grid.size);
  grid.delimiters = delimiters_carve(carver, grid, schema, conversion.rows);
  grid.first = first_size > 0 ? carver.take<uint8_t>(first_size) : nullptr;
  grid.json = {grid.text, grid.first, grid.shadow, carver.take<json_cell>(cells), exchange.scopes};
  return carver.size();
}

// Chunks differ a little, and should not each make the lane's memory grow.
uint8_t *reserve_ample(Lane &lane, DeviceMemory &memory, size_t size) {
  constexpr size_t STEP = 4 << 20;
  return lane.reserve(memory, (size + STEP) / STEP * STEP);
}

// Queues all that a conversion takes, from the upload of the exchange to the download of its
// results.
void convert_queue(Lane &lane, const PreparedSchema &prepared, const conversion &conversion,
                   const Exchange &host, size_t bound_count) {
  const schema &schema = *prepared.schema;
  const rows &rows = conversion.rows;
  Grid &grid = lane.grid;
  grid.band_count = divide_up(static_cast<int>(grid.row_count), WARP);
  grid.size = static_cast<uint32_t>(rows_size(rows));
  grid.text = lane.data + static_cast<int64_t>(rows.spans[0] - lane.chunk.position);
  grid.record_cells = static_cast<uint32_t>(tree_record_cells(&schema.tree, grid.row_count));
  grid.list_room = static_cast<uint32_t>(tree_list_room(&schema.tree, rows));
  size_t size = grid_carve(grid, nullptr, schema, conversion);
  grid_carve(grid, reserve_ample(lane, lane.grid_memory, size), schema, conversion);
  lane.copy(grid.findings, host.findings, host.bounds_offset + bound_count * sizeof *host.bounds);
  lane.copy(const_cast<uint8_t *>(grid.first), rows.first, first_row_size(conversion));
  if (schema.tree.nodes) {
    launch_nested(lane.queue, schema, prepared.on_device, grid);
  } else {
    launch_convert(lane.queue, prepared.on_device, grid);
  }
  lane.copy(host.findings, grid.findings, host.results_size);
}

void convert_on(Lane &lane, const PreparedSchema &prepared, conversion &conversion) {
  const schema &schema = *prepared.schema;
  Carver carver(conversion.scratch);
  Exchange host(carver, schema, conversion.rows.count);
  memset(conversion.scratch, 0, host.bounds_offset);
  for (uint32_t place = 0; place < schema.column_count; place++)
    host.tallies[place].fits = schema.fields[schema.chosen[place]].fits;
  size_t bound_count = list_bounds(conversion, host.bounds, lane.grid);
  conversion.row_count = lane.grid.row_count;
  if (schema.tree.nodes) host.scopes[0] = scope_of(0, conversion.row_count);
  if (conversion.row_count > 0) {
    convert_queue(lane, prepared, conversion, host, bound_count);
    lane.wait();
  }
  if (host.findings->found && !conversion.skips) {
    lane.copy(conversion.verdicts, lane.grid.verdicts, conversion.rows.count);
    lane.wait();
  }
  memcpy(conversion.tallies, host.tallies, schema.column_count * sizeof *host.tallies);
  conversion.found = static_cast<uint8_t>(host.findings->found);
  conversion.half_count = host.findings->half_count;
  conversion.list_cells = tree_cells_unrounded(&schema.tree, host.findings->list_cells);
}

void pack_on(Lane &lane, const PreparedSchema &prepared, const body &body) {
  size_t count = prepared.schema->column_count;
  auto *arrays = lane.reserve<array_layout>(lane.array_layouts, count);
  lane.copy(arrays, body.arrays, count * sizeof *arrays);
  uint8_t *to = body.on_device ? body.memory : reserve_ample(lane, lane.staged_bytes, body.size);
  if (!body.on_device) check(cudaMemsetAsync(to, 0, body.size, lane.queue.stream));
  launch_pack(lane.queue, prepared.on_device, lane.grid, arrays, to);
  if (!body.on_device) lane.copy(body.memory, to, body.size);
  lane.wait();
}

bool convert(lane *lane, const prepared_schema *prepared, conversion *conversion,
             failure *failure) {
  return on_lane(lane, "convert rows on the GPU", failure, [&](Lane &own) {
    convert_on(own, *static_cast<const PreparedSchema *>(prepared), *conversion);
  });
}

bool pack(lane *lane, const prepared_schema *prepared, const conversion * /*conversion*/,
          const body *body, failure *failure) {
  return on_lane(lane, "pack columns on the GPU", failure, [&](Lane &own) {
    pack_on(own, *static_cast<const PreparedSchema *>(prepared), *body);
  });
}

}  // namespace

const table_backend TABLE_BACKEND = {prepare, release, scratch_size, convert, pack};

}  // namespace cleave
