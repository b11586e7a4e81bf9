// Records the collector's replies about a job, so that the dashboard can show it with no collector.
// The HTML export (html.cc) puts them in its page.
#pragma once

#include "server/export/source.h"

namespace ranktap::exporting {

// Writes what the dashboard's screens ask about a job, and the answers: a line for each call, with
// the method, and the request and the reply in Base64, so that no name can end an HTML element.
absl::Status RecordReplies(Source& source);

}  // namespace ranktap::exporting
