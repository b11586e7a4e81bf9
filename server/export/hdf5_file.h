// A small wrapper over the HDF5 C library, for writing one file. The HDF5 export (hdf5.cc) uses it,
// and the command that saves one reads its names back.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace ranktap::exporting {

// Not for several threads at once, even on different files.
class Hdf5File {
 public:
  using Shape = std::vector<hsize_t>;

  // Reads back what PutTexts() has put in a file that is closed.
  static std::optional<std::vector<std::string>> TextsIn(const char* path, const char* name);

  // Replaces the file.
  explicit Hdf5File(const char* path);

  // Writes a block into a dataset of 64-bit integers, which is made or grown to hold it. What is
  // never written is zero.
  void Put(const std::string& name, const Shape& origin, const Shape& shape,
           std::span<const int64_t> numbers);
  void PutTexts(const std::string& name, const std::vector<std::string>& texts);
  void Describe(const std::string& name, const std::string& attribute, const std::string& text);
  // False if anything has failed.
  bool Close();

 private:
  // Owns any of the library's objects.
  class Handle {
   public:
    Handle(hid_t id) : id_(id) {}
    Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
    ~Handle() {
      if (id_ >= 0) H5Idec_ref(id_);
    }

    operator hid_t() const { return id_; }

   private:
    hid_t id_;
  };

  static Handle SpaceOf(const Shape& sizes, const hsize_t* most = nullptr);
  static Handle TextType();
  std::pair<Handle, Shape> Create(const std::string& name, const Shape& shape);
  void Check(herr_t result) { is_sound_ &= result >= 0; }

  const Handle file_;
  std::map<std::string, std::pair<Handle, Shape>> datasets_;
  bool is_sound_ = true;
};

}  // namespace ranktap::exporting
