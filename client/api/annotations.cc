// What a program tells of itself: values, marks, work, and traffic that does not go through MPI.

#include <cmath>

#include "client/api/common.h"
#include "client/mpi/call.h"
#include "core/model/path.h"

namespace ranktap::api {
namespace {

bool IsAmount(double number) { return std::isfinite(number) && number >= 0; }

int Declare(const void* site, const mpi::Traffic& traffic) {
  record::Recorder* recorder = record::ThisRecorder();
  if (recorder == nullptr) return RANKTAP_OK;
  recorder->regions.CatchUp();
  const mpi::Call call =
      mpi::Call::Always(*recorder, mpi::CallKey::Of(mpi::Function::kDeclared, site));
  call.CountUntimed();
  call.Add(traffic);
  return RANKTAP_OK;
}

}  // namespace
}  // namespace ranktap::api

using namespace ranktap;
using namespace ranktap::api;

int ranktap_progress(double done, double total) {
  if (!IsAmount(done) || !IsAmount(total))
    return Misuse(RANKTAP_BAD_ARGUMENT, "progress that is negative or not finite");
  if (record::Recorder* recorder = record::ThisRecorder())
    recorder->SetValue(kProgressName, done, total);
  return RANKTAP_OK;
}

int ranktap_value(const char* name, double number) {
  if (IsBad(name)) return Misuse(RANKTAP_BAD_NAME, "a value");
  if (record::Recorder* recorder = record::ThisRecorder()) recorder->SetValue(name, number);
  return RANKTAP_OK;
}

int ranktap_mark(const char* text) {
  if (IsBad(text)) return Misuse(RANKTAP_BAD_NAME, "a mark");
  if (record::Recorder* recorder = record::ThisRecorder()) {
    record::ThreadRecords& records = recorder->records;
    record::AddMark(records, segment::Occasion::kMark,
                    records.NameOf(record::Label::Of(text), record::Budget::kMarks));
  }
  return RANKTAP_OK;
}

int ranktap_count_work(double flops, double accesses, double bytes_each) {
  if (!IsAmount(flops) || !IsAmount(accesses) || !IsAmount(bytes_each))
    return Misuse(RANKTAP_BAD_ARGUMENT, "work that is negative or not finite");
  record::Reading work;
  work[kFlops] = flops;
  work[kAccesses] = accesses;
  work[kAccessedBytes] = accesses * bytes_each;
  if (record::Recorder* recorder = record::ThisRecorder()) recorder->regions.AddWork(work);
  return RANKTAP_OK;
}

int ranktap_count_sent(uint64_t bytes, int peer) {
  if (static_cast<int64_t>(bytes) < 0)
    return Misuse(RANKTAP_BAD_ARGUMENT, "a message of negative size");
  return Declare(__builtin_return_address(0), {.sent_bytes = bytes,
                                               .sends_message = true,
                                               .peer = peer < 0 ? mpi::Traffic::kNoPeer : peer});
}

int ranktap_count_received(uint64_t bytes) {
  if (static_cast<int64_t>(bytes) < 0)
    return Misuse(RANKTAP_BAD_ARGUMENT, "a message of negative size");
  return Declare(__builtin_return_address(0), {.received_bytes = bytes, .receives_message = true});
}
