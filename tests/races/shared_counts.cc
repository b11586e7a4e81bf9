// The linker keeps the first copy of an inline function that it meets. This file comes first, so
// that ThreadSanitizer sees a shared_ptr's count fall, and with it who may destroy the object.

#include <memory>

auto release_shared_count = &std::_Sp_counted_base<>::_M_release;
