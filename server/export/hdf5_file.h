// HDF5 brings some 30 shared libraries, which would slow every command. So it stands behind this
// interface, in a module that is loaded for an export.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ranktap::exporting {

// Not for several threads at once, even on different files.
class Hdf5File {
 public:
  using Shape = std::vector<uint64_t>;

  virtual ~Hdf5File() = default;

  // Writes a block into a dataset of 64-bit integers, which is made or grown to hold it. What is
  // never written is zero.
  virtual void Put(const std::string& name, const Shape& origin, const Shape& shape,
                   std::span<const int64_t> numbers) = 0;
  virtual void PutTexts(const std::string& name, const std::vector<std::string>& texts) = 0;
  virtual void Describe(const std::string& name, const std::string& attribute,
                        const std::string& text) = 0;
  // False if anything has failed.
  virtual bool Close() = 0;
};

// All that the module exports. It replaces the file.
extern "C" Hdf5File* RanktapCreateHdf5File(const char* path);

}  // namespace ranktap::exporting
