#include "client/mpi/backend/completion.h"

namespace ranktap::mpi::RANKTAP_MPI {

bool Completion::IsInStatus(int error) {
  int error_class = MPI_SUCCESS;
  BARE(Error_class)(error, &error_class);
  return error_class == MPI_ERR_IN_STATUS;
}

void Completion::TakeEntries() {
  for (size_t i = 0; i < count_; ++i) {
    Request* entry = request_table.Find(WordOf(followed_[i].handle));
    followed_[i].taken =
        entry != nullptr && entry->IsKnown() ? std::exchange(*entry, {}) : Request{};
  }
}

void Completion::PutEntriesBack() {
  for (size_t i = 0; i < count_; ++i) {
    if (followed_[i].taken.IsKnown()) Remember(followed_[i].handle, followed_[i].taken);
  }
}

// A call that failed may have freed requests without saying which.
void Completion::ForgetFreed() {
  for (size_t i = 0; i < count_; ++i) {
    Request* request = requests_[i] == followed_[i].handle ? nullptr : EntryOf(i);
    if (request != nullptr) *request = {};
  }
}

}  // namespace ranktap::mpi::RANKTAP_MPI
