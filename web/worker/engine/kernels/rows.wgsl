// The rows of a pass, for kernels that serve both kinds. Constants: CHUNKED, which is 1 in a chunk.

@group(0) @binding(15) var<uniform> rows: Rows;

// A chunk lists only its first row, and the others follow from that.
fn row_at(index: u32) -> Row {
  if (CHUNKED == 0u) { return rows[index]; }
  var row = rows[0];
  row.position += index;
  row.earlier = index;
  row.later -= index;
  return row;
}
