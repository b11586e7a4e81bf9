#include "core/os/sanitizer.h"

// AddressSanitizer asks for this before it is set up itself. A program's own definition comes
// first, so `ranktap run` sets ASAN_OPTIONS too; and a script may replace that, so this is needed.
extern "C" [[gnu::visibility("default"), gnu::no_sanitize_address]] const char*
__asan_default_options() {
  return ranktap::kAsanOption;
}
