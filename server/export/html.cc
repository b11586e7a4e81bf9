// The dashboard in one file, with recorded replies in place of a collector. See
// web/src/recorded.ts.

#include <openssl/sha.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/os/status.h"
#include "server/export/formats.h"
#include "server/export/replies.h"
#include "web/assets.h"

namespace ranktap::exporting {
namespace {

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
