// Starting, completing and freeing requests.

#pragma once

#include <utility>

#include "client/mpi/backend/family.h"
#include "client/record/scratch.h"

namespace ranktap::mpi::RANKTAP_MPI {

// Whether threads may be in MPI at the same time.
inline constinit bool is_thread_multiple = false;

// Follows the requests of one wait or test through the call, which overwrites their handles.
//
// Entries are looked up only for the requests that complete, so an empty poll costs next to
// nothing. With several threads in MPI that would be too late, since another could be given a
// completed request's handle first; so then they are taken out before the call, and put back.
class Completion {
 public:
  // statuses() are real ones, even if the program ignores its own.
  [[gnu::always_inline]] Completion(Call& call, int count, const MPI_Request* requests,
                                    MPI_Status* statuses)
      : call_(call),
        count_(requests == nullptr ? 0 : std::max(count, 0)),
        requests_(requests),
        statuses_(statuses),
        scratch_(call.scratch(), count_ * (sizeof(Followed) + sizeof(MPI_Status))),
        followed_(reinterpret_cast<Followed*>(scratch_.data())) {
    if (followed_ == nullptr) [[unlikely]]
      count_ = 0;
    if (statuses == MPI_STATUSES_IGNORE && count_ > 0) {
      statuses_ = reinterpret_cast<MPI_Status*>(followed_ + count_);
    }
    for (size_t i = 0; i < count_; ++i) followed_[i].handle = requests[i];
    if (is_thread_multiple) [[unlikely]]
      TakeEntries();
  }

  [[gnu::always_inline]] ~Completion() {
    if (is_thread_multiple) [[unlikely]]
      PutEntriesBack();
  }

  MPI_Status* statuses() const { return statuses_; }

  // Settles the call, which has returned `error`. If that is a success, or says that the statuses
  // hold the errors, `completed()` requests are done, and request `index(n)` has status n.
  [[gnu::always_inline]] int Finish(int error, auto completed, auto index) {
    const bool in_status = error != MPI_SUCCESS && IsInStatus(error);
    const int done = count_ > 0 && (error == MPI_SUCCESS || in_status) ? completed() : 0;
    for (int n = 0; n < done; ++n) {
      const int outcome = in_status ? statuses_[n].MPI_ERROR : MPI_SUCCESS;
      if (outcome != MPI_ERR_PENDING)
        Retire(index(n), outcome == MPI_SUCCESS ? &statuses_[n] : nullptr);
    }
    if (error != MPI_SUCCESS) [[unlikely]]
      ForgetFreed();
    return error;
  }

 private:
  struct Followed {
    MPI_Request handle;
    Request taken;  // Only with several threads in MPI.
  };

  Request* EntryOf(size_t i) {
    return is_thread_multiple ? &followed_[i].taken
                              : request_table.Find(WordOf(followed_[i].handle));
  }

  // `status` is null if the request failed.
  [[gnu::always_inline]] void Retire(size_t i, const MPI_Status* status) {
    Request* request = i < count_ ? EntryOf(i) : nullptr;
    if (request == nullptr || !std::exchange(request->active, false) || status == nullptr) return;
    call_.AddFor(request->origin, TrafficIn(*status, request->awaits));
  }

  static bool IsInStatus(int error);
  void TakeEntries();
  void PutEntriesBack();
  void ForgetFreed();

  Call& call_;
  size_t count_;
  const MPI_Request* requests_;
  MPI_Status* statuses_;
  record::Scratch scratch_;
  Followed* followed_;
};

inline constexpr auto kInOrder = [](int n) { return n; };

struct Wait {
  static int Run(Call& call, auto bare, MPI_Request* request, MPI_Status* status) {
    Completion completion(call, 1, request, status);
    return completion.Finish(
        bare(request, completion.statuses()), [] { return 1; }, kInOrder);
  }
};

struct Test {
  static int Run(Call& call, auto bare, MPI_Request* request, int* done, MPI_Status* status) {
    Completion completion(call, 1, request, status);
    return completion.Finish(
        bare(request, done, completion.statuses()), [=] { return *done != 0 ? 1 : 0; }, kInOrder);
  }
};

struct Waitall {
  static int Run(Call& call, auto bare, int count, MPI_Request* requests, MPI_Status* statuses) {
    Completion completion(call, count, requests, statuses);
    return completion.Finish(
        bare(count, requests, completion.statuses()), [=] { return count; }, kInOrder);
  }
};

struct Testall {
  static int Run(Call& call, auto bare, int count, MPI_Request* requests, int* done,
                 MPI_Status* statuses) {
    Completion completion(call, count, requests, statuses);
    return completion.Finish(
        bare(count, requests, done, completion.statuses()), [=] { return *done != 0 ? count : 0; },
        kInOrder);
  }
};

// With no active request, the index or count that these give is MPI_UNDEFINED, which is negative.

struct Waitany {
  static int Run(Call& call, auto bare, int count, MPI_Request* requests, int* index,
                 MPI_Status* status) {
    Completion completion(call, count, requests, status);
    return completion.Finish(
        bare(count, requests, index, completion.statuses()), [] { return 1; },
        [=](int) { return *index; });
  }
};

struct Testany {
  static int Run(Call& call, auto bare, int count, MPI_Request* requests, int* index, int* done,
                 MPI_Status* status) {
    Completion completion(call, count, requests, status);
    return completion.Finish(
        bare(count, requests, index, done, completion.statuses()),
        [=] { return *done != 0 ? 1 : 0; }, [=](int) { return *index; });
  }
};

struct Waitsome {
  static int Run(Call& call, auto bare, int count, MPI_Request* requests, int* done, int* indexes,
                 MPI_Status* statuses) {
    Completion completion(call, count, requests, statuses);
    return completion.Finish(
        bare(count, requests, done, indexes, completion.statuses()), [=] { return *done; },
        [=](int n) { return indexes[n]; });
  }
};

struct Start {
  static void Count(Call& call, const MPI_Request* handle) {
    Request* request = request_table.Find(WordOf(*handle));
    if (request == nullptr || !request->persistent) return;
    call.Add(request->at_start);
    request->origin = call.origin();
    request->active = true;
  }
};

struct Startall {
  static void Count(Call& call, int count, const MPI_Request* handles) {
    for (int i = 0; i < count; ++i) Start::Count(call, &handles[i]);
  }
};

struct RequestFree {
  static int Run(Call& /*call*/, auto bare, MPI_Request* handle) {
    Request* request = handle == nullptr ? nullptr : request_table.Find(WordOf(*handle));
    if (request != nullptr) *request = {};
    return bare(handle);
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
