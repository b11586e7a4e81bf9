#include "client/mpi/backend/completion.h"

namespace ranktap::mpi::RANKTAP_MPI {

void ShowWaited(Call call, Followed followed) {
  segment::Thread& thread = call.thread();
  record::Arena& arena = *record::ThisArena();
  if (thread.waited_entries == 0 && arena.header().requests.has_private_levels)
    thread.waited_entries =
        arena.Allocate(sizeof(segment::Thread::Entries), record::Budget::kHandles);
  thread.waited_count = followed.count;
  for (size_t i = 0; i < std::min(followed.count, thread.waited.size()); ++i) {
    thread.waited[i] = WordOf(followed.handles[i]);
    if (thread.waited_entries == 0) continue;
    const segment::Pending* entry = KnownEntry(followed.handles[i]);
    (*arena.At<segment::Thread::Entries>(thread.waited_entries))[i] =
        entry != nullptr ? *entry : segment::Pending();
  }
}

void TakeEntries(Followed followed) {
  for (size_t i = 0; i < followed.count; ++i) {
    Request* entry = request_table.Find(WordOf(followed.handles[i]));
    followed.taken[i] = entry != nullptr && entry->IsKnown() ? *entry : Request{};
    // The rest stays, for the agent to read.
    if (followed.taken[i].IsKnown()) entry->active = entry->persistent = false;
  }
}

void PutEntriesBack(Followed followed) {
  for (size_t i = 0; i < followed.count; ++i) {
    Request* entry = followed.taken[i].IsKnown() ? EntryFor(followed.handles[i]) : nullptr;
    if (entry != nullptr) *entry = followed.taken[i];
  }
}

void ForgetFreed(Followed followed, const MPI_Request* requests) {
  for (size_t i = 0; i < followed.count; ++i) {
    Request* request = requests[i] == followed.handles[i] ? nullptr : followed.EntryOf(i);
    if (request != nullptr) *request = {};
  }
}

bool IsInStatus(int error) {
  int error_class = MPI_SUCCESS;
  BARE(Error_class)(error, &error_class);
  return error_class == MPI_ERR_IN_STATUS;
}

Traffic TrafficOfExchange(const Request& request) {
  record::ThisArena()->Admit(segment::kExchangesEstimated);
  return request.planned;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
