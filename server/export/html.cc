// The dashboard in one file, with recorded replies in place of a collector. See
// web/src/recorded.ts.

#include <openssl/sha.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/export/formats.h"
#include "server/export/source.h"
#include "server/query/queries.h"
#include "web/assets.h"

namespace ranktap::exporting {
namespace {

constexpr int kMostPulses = 12;

absl::string_view Asset(std::string_view path) {
  const std::string_view contents =
      std::ranges::find(web::Assets(), path, &web::Asset::path)->contents;
  return {contents.data(), contents.size()};
}

// What lets a browser run just this inline text.
std::string Permit(absl::string_view text) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest);
  return absl::StrCat(
      "'sha256-", absl::Base64Escape({reinterpret_cast<const char*>(digest), sizeof digest}), "'");
}

// A line for each call, in Base64, so that no name can end the element.
class Recorder {
 public:
  explicit Recorder(Source& source) : source_(source) {}

  void Add(const char* method, const google::protobuf::Message& request,
           const google::protobuf::Message& reply) {
    absl::StrAppend(&source_.text(), method, " ", absl::Base64Escape(request.SerializeAsString()),
                    " ", absl::Base64Escape(reply.SerializeAsString()), "\n");
  }

  template <class Request, class Reply>
  absl::StatusOr<Reply> Ask(const char* method,
                            absl::StatusOr<Reply> (*answer)(store::Store&, const Request&),
                            Request request = {}) {
    request.set_job(source_.job().id());
    ASSIGN_OR_RETURN(Reply reply, answer(source_.store(), request));
    Add(method, request, reply);
    RETURN_IF_ERROR(source_.Pass());
    return reply;
  }

  absl::Status AddPulses() {
    v1::GetPulseRequest request;
    request.set_job(source_.job().id());
    ASSIGN_OR_RETURN(v1::Pulse usual, query::GetPulse(source_.store(), request));
    std::vector<v1::Pulse::Site> offered;
    for (const v1::Pulse::Site& site : usual.sites()) {
      if (std::ssize(offered) < kMostPulses || site.name() == usual.site().name())
        offered.push_back(site);
    }
    usual.mutable_sites()->Assign(offered.begin(), offered.end());
    Add("GetPulse", request, usual);
    for (const v1::Pulse::Site& site : offered) {
      request.set_site(site.name());
      ASSIGN_OR_RETURN(v1::Pulse pulse, query::GetPulse(source_.store(), request));
      *pulse.mutable_sites() = usual.sites();
      Add("GetPulse", request, pulse);
    }
    return absl::OkStatus();
  }

 private:
  Source& source_;
};

absl::Status RecordReplies(Source& source) {
  Recorder recorder(source);
  v1::GetJobRequest job;
  job.set_job(source.job().id());
  recorder.Add("GetJob", job, source.job());

  RETURN_IF_ERROR(recorder.Ask("GetTimeline", query::GetTimeline).status());
  RETURN_IF_ERROR(recorder.Ask("ListFindings", query::ListFindings).status());
  RETURN_IF_ERROR(recorder.AddPulses());
  v1::ListRowsRequest rows;
  for (v1::Kind kind : {v1::KIND_REGION, v1::KIND_PROFILER, v1::KIND_FUNCTION})
    rows.add_kinds(kind);
  do {
    ASSIGN_OR_RETURN(const v1::ListRowsResponse page,
                     recorder.Ask("ListRows", query::ListRows, rows));
    rows.set_page_token(page.next_page_token());
  } while (!rows.page_token().empty());
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteHtml(Source& source, const std::string& /*table*/) {
  const absl::string_view style = Asset("/app.css");
  const absl::string_view script = Asset("/app.js");
  source.text() = absl::StrCat(
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
      "style-src ",
      Permit(style), "; script-src ", Permit(script), "\">\n<title>ranktap</title>\n<style>", style,
      "</style>\n<script type=\"text/plain\" id=\"recorded\" data-job=\"", source.job().id(),
      "\">\n");
  RETURN_IF_ERROR(RecordReplies(source));
  absl::StrAppend(&source.text(), "</script>\n<script type=\"module\">", script,
                  "</script>\n<body></body>\n</html>\n");
  return absl::OkStatus();
}

}  // namespace ranktap::exporting
