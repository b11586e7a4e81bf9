#include "client/record/thread_records.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "client/record/pages.h"

namespace ranktap::record {

segment::Offset ThreadRecords::NameOf(Label label, Budget budget) {
  if (const auto* known = Find<segment::Name>(this, label.hash)) return arena_.OffsetOf(known);
  const size_t size = std::min<size_t>(label.text.size(), segment::kMaxNameBytes);
  const segment::Offset offset =
      index_.Reserve() ? arena_.Allocate(sizeof(segment::Name) + size + 1, budget) : 0;
  if (offset == 0) return 0;
  *arena_.At<segment::Name>(offset) = {label.hash, static_cast<uint32_t>(size), label.profiler};
  char* text = arena_.At<char>(offset + sizeof(segment::Name));
  label.text.copy(text, size);
  if (size < label.text.size()) {
    const ErrnoKeeper keeper;
    std::snprintf(text + size - 19, 20, "...%016" PRIx64, Hash(label.text));
  }
  Alias(this, label.hash, arena_.At<void>(offset));
  return offset;
}

}  // namespace ranktap::record
