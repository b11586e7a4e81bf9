// Records the collector's replies about a job, so that the dashboard can show it with no collector.
// The HTML export (html.cc) puts them in its page.
#pragma once

#include "server/export/source.h"

namespace ranktap::exporting {

// Writes the widest answer of each query about the job. The page narrows it to what a screen asks
// (web/src/recorded.ts). There is a line for each call, with the method, and the request and the
// reply in Base64, so that no name can end an HTML element.
absl::Status RecordReplies(Source& source);

}  // namespace ranktap::exporting
