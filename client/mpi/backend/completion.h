// Starting, completing and freeing requests.

#pragma once

#include <optional>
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
struct Followed {
  Request* EntryOf(size_t i) const {
    if (taken != nullptr) [[unlikely]]
      return &taken[i];
    return IsShared(handles[i]) ? nullptr : request_table.Find(WordOf(handles[i]));
  }

  size_t count;
  MPI_Request* handles;  // As they were before the call.
  MPI_Status* statuses;  // Real ones, even if the program ignores its own.
  Request* taken;        // Null unless threads may be in MPI at the same time.
};

void TakeEntries(Followed followed);
void PutEntriesBack(Followed followed);
// For a call that failed, which may have freed requests without saying which.
[[gnu::cold]] void ForgetFreed(Followed followed, const MPI_Request* requests);
[[gnu::cold]] bool IsInStatus(int error);
// What MPI_Isendrecv had room for. MPICH 4.0 leaves an earlier request's figures in its status.
[[gnu::cold]] Traffic TrafficOfExchange(const Request& request);

// `status` is null if the request failed.
inline void Retire(Call& call, Request* request, const MPI_Status* status) {
  if (request == nullptr || !std::exchange(request->active, false)) return;
  if (status == nullptr) [[unlikely]]
    return;
  if (request->awaits == Awaits::kNothing) return call.Complete(request->origin, {});
  if (request->awaits == Awaits::kMessage) [[likely]]
    return call.Complete(request->origin, TrafficIn(*status, Awaits::kMessage));
  call.Complete(request->origin, request->awaits == Awaits::kExchange
                                     ? TrafficOfExchange(*request)
                                     : TrafficIn(*status, request->awaits));
}

// Makes a wait or test by `make(statuses)`. If it succeeds, or says that the statuses hold the
// errors, `completed()` requests are done, and request `index(n)` has status n.
int Complete(Call& call, int count, const MPI_Request* requests, MPI_Status* statuses, auto make,
             auto completed, auto index) {
  if (count <= 0 || requests == nullptr) [[unlikely]]
    return make(statuses);
  constexpr int kFew = 16;
  MPI_Request few_handles[kFew];
  MPI_Status few_statuses[kFew];
  Followed followed = {static_cast<size_t>(count), few_handles, few_statuses, nullptr};
  std::optional<record::Scratch> scratch;
  if (count > kFew || is_thread_multiple) [[unlikely]] {
    char* memory =
        scratch
            .emplace(call.scratch(),
                     followed.count * (sizeof(Request) + sizeof(MPI_Status) + sizeof(MPI_Request)))
            .data();
    if (memory == nullptr) return make(statuses);
    auto* taken = reinterpret_cast<Request*>(memory);
    followed.statuses = reinterpret_cast<MPI_Status*>(taken + count);
    followed.handles = reinterpret_cast<MPI_Request*>(followed.statuses + count);
    if (is_thread_multiple) followed.taken = taken;
  }
  if (statuses != MPI_STATUSES_IGNORE) followed.statuses = statuses;
  // Volatile, or the compiler would call memcpy for two handles.
  for (int i = 0; i < count; ++i)
    followed.handles[i] = static_cast<const volatile MPI_Request*>(requests)[i];
  if (followed.taken != nullptr) [[unlikely]]
    TakeEntries(followed);

  const int error = make(followed.statuses);
  const bool in_status = __builtin_expect(error != MPI_SUCCESS, false) && IsInStatus(error);
  const int done = error == MPI_SUCCESS || in_status ? completed() : 0;
  for (int n = 0; n < done; ++n) {
    const int outcome = in_status ? followed.statuses[n].MPI_ERROR : MPI_SUCCESS;
    const auto i = static_cast<size_t>(index(n));
    if (outcome != MPI_ERR_PENDING && i < followed.count)
      Retire(call, followed.EntryOf(i), outcome == MPI_SUCCESS ? &followed.statuses[n] : nullptr);
  }
  if (error != MPI_SUCCESS) [[unlikely]]
    ForgetFreed(followed, requests);
  if (followed.taken != nullptr) [[unlikely]]
    PutEntriesBack(followed);
  return error;
}

inline constexpr auto kInOrder = [](int n) { return n; };

struct Wait {
  static int Run(Call& call, auto bare, MPI_Request* request, MPI_Status* status) {
    return Complete(
        call, 1, request, status, [=](MPI_Status* real) { return bare(request, real); },
        [] { return 1; }, kInOrder);
  }
};

struct Test {
  static int Run(Call& call, auto bare, MPI_Request* request, int* done, MPI_Status* status) {
    return Complete(
        call, 1, request, status, [=](MPI_Status* real) { return bare(request, done, real); },
        [=] { return *done != 0 ? 1 : 0; }, kInOrder);
  }
};

struct Waitall {
  static int Run(Call& call, auto bare, int count, MPI_Request* requests, MPI_Status* statuses) {
    return Complete(
        call, count, requests, statuses,
        [=](MPI_Status* real) { return bare(count, requests, real); }, [=] { return count; },
        kInOrder);
  }
};

struct Testall {
  static int Run(Call& call, auto bare, int count, MPI_Request* requests, int* done,
                 MPI_Status* statuses) {
    return Complete(
        call, count, requests, statuses,
        [=](MPI_Status* real) { return bare(count, requests, done, real); },
        [=] { return *done != 0 ? count : 0; }, kInOrder);
  }
};

// With no active request, the index or count that these give is MPI_UNDEFINED, which is negative.

struct Waitany {
  static int Run(Call& call, auto bare, int count, MPI_Request* requests, int* index,
                 MPI_Status* status) {
    return Complete(
        call, count, requests, status,
        [=](MPI_Status* real) { return bare(count, requests, index, real); }, [] { return 1; },
        [=](int) { return *index; });
  }
};

struct Testany {
  static int Run(Call& call, auto bare, int count, MPI_Request* requests, int* index, int* done,
                 MPI_Status* status) {
    return Complete(
        call, count, requests, status,
        [=](MPI_Status* real) { return bare(count, requests, index, done, real); },
        [=] { return *done != 0 ? 1 : 0; }, [=](int) { return *index; });
  }
};

struct Waitsome {
  static int Run(Call& call, auto bare, int count, MPI_Request* requests, int* done, int* indexes,
                 MPI_Status* statuses) {
    return Complete(
        call, count, requests, statuses,
        [=](MPI_Status* real) { return bare(count, requests, done, indexes, real); },
        [=] { return *done; }, [=](int n) { return indexes[n]; });
  }
};

// A request may be freed after this without a wait.
struct GetStatus {
  static void Count(Call& call, MPI_Request handle, const int* done, const MPI_Status* status) {
    if (*done != 0 && !IsShared(handle)) Retire(call, request_table.Find(WordOf(handle)), status);
  }
};

// Open MPI gives a request a new handle if it is still busy with the last buffered send.
inline void Started(Call& call, MPI_Request before, MPI_Request now) {
  Request* request = request_table.Find(WordOf(before));
  if (request == nullptr || !request->persistent) return;
  if (now != before) [[unlikely]] {
    const Request moved = std::exchange(*request, {});
    request = EntryFor(now);
    if (request == nullptr) return;
    *request = moved;
  }
  call.Add(request->planned);
  // The communicator stays that of the call that made the request, if this thread made it.
  const Call::Origin made = std::exchange(request->origin, call.origin());
  if (made.recorder == request->origin.recorder) request->origin.communicator = made.communicator;
  request->active = true;
}

struct Startall {
  static int Run(Call& call, auto bare, int count, MPI_Request* handles) {
    if (count <= 0 || handles == nullptr) [[unlikely]]
      return bare(count, handles);
    const record::Scratch scratch(call.scratch(), count * sizeof(MPI_Request));
    auto* before = reinterpret_cast<MPI_Request*>(scratch.data());
    if (before != nullptr) std::copy_n(handles, count, before);
    const int error = bare(count, handles);
    for (int i = 0; i < count && error == MPI_SUCCESS; ++i)
      Started(call, before != nullptr ? before[i] : handles[i], handles[i]);
    return error;
  }
};

struct Start {
  static int Run(Call& call, auto bare, MPI_Request* handle) {
    return Startall::Run(
        call, [=](int /*count*/, MPI_Request* only) { return bare(only); }, 1, handle);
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
