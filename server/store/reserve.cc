#include "server/store/reserve.h"

#include <fcntl.h>

#include <algorithm>
#include <random>
#include <string>

#include "core/os/descriptor.h"

namespace ranktap::store {

void Reserve::Fill() const {
  const Descriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const off_t size = lseek(*file, 0, SEEK_END);
  if (size < 0 || size >= kBytes) return;
  // Zeros would take no room where the file system compresses.
  std::string noise(kBytes - size, '\0');
  std::ranges::generate(noise, std::independent_bits_engine<std::mt19937, 7, uint16_t>());
  WriteAll(*file, noise, path_).IgnoreError();
}

void Reserve::Spend(int64_t bytes) const {
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path_, error));
  if (!error) fs::resize_file(path_, std::max<int64_t>(size - bytes, 0), error);
}

}  // namespace ranktap::store
