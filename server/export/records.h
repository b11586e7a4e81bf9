// The fields of a job and of a finding, as users' scripts get them. Exports, the commands' JSON
// output and the input of an --on-finding command all take them from here, so they agree.

#pragma once

#include "ranktap/v1/model.pb.h"
#include "server/export/cell.h"

namespace ranktap::exporting {

const Fields<v1::Job>& JobFields();
const Fields<v1::Finding>& FindingFields();

inline Record JobRecord(const v1::Job& job) { return RecordOf(JobFields(), job); }
inline Record FindingRecord(const v1::Finding& finding) {
  return RecordOf(FindingFields(), finding);
}

// RFC 3339, in UTC.
std::string TimeText(const google::protobuf::Timestamp& time);

template <class List>
Cell ListOf(const List& list) {
  return Cell::Nested(std::vector<typename List::value_type>(list.begin(), list.end()));
}

}  // namespace ranktap::exporting
