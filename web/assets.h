// The dashboard's files, built into the collector. server/http/site.cc serves them, and the HTML
// export (server/export/html.cc) copies those that it needs into its page.

#pragma once

#include <span>
#include <string_view>

namespace ranktap::web {

struct Asset {
  const char* path;
  const char* type;
  std::string_view contents;
  std::string_view gzipped;  // Empty if that is not worth it.
};

std::span<const Asset> Assets();

}  // namespace ranktap::web
