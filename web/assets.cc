#include "web/assets.h"

namespace ranktap::web {
namespace {

// Each file is a list of bytes that the build makes.
constexpr unsigned char kPage[] = {
#include "web/index.html.inc"
};
constexpr unsigned char kScript[] = {
#include "web/app.js.inc"
};
constexpr unsigned char kGzippedScript[] = {
#include "web/app.js.gz.inc"
};
constexpr unsigned char kLockedPage[] = {
#include "web/locked.html.inc"
};
constexpr unsigned char kExpiredPage[] = {
#include "web/expired.html.inc"
};
constexpr unsigned char kStyle[] = {
#include "web/app.css.inc"
};

std::string_view TextOf(std::span<const unsigned char> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

std::span<const Asset> Assets() {
  static const Asset kAssets[] = {
      {"/", "text/html; charset=utf-8", TextOf(kPage)},
      {"/app.js", "text/javascript; charset=utf-8", TextOf(kScript), TextOf(kGzippedScript)},
      {"/locked.html", "text/html; charset=utf-8", TextOf(kLockedPage)},
      {"/expired.html", "text/html; charset=utf-8", TextOf(kExpiredPage)},
      {"/app.css", "text/css; charset=utf-8", TextOf(kStyle)},
  };
  return kAssets;
}

}  // namespace ranktap::web
