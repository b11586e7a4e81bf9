#include "server/export/hdf5_file.h"

#include <hdf5.h>

#include <algorithm>
#include <map>
#include <utility>

namespace ranktap::exporting {
namespace {

using Sizes = std::vector<hsize_t>;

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

Handle SpaceOf(const Sizes& sizes, const hsize_t* most = nullptr) {
  return H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), most);
}

Handle TextType() {
  Handle type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

class File final : public Hdf5File {
 public:
  explicit File(const char* path)
      : file_(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)) {}

  void Put(const std::string& name, const Shape& origin, const Shape& shape,
           std::span<const int64_t> numbers) override {
    const Sizes start(origin.begin(), origin.end());
    const Sizes count(shape.begin(), shape.end());
    if (!datasets_.contains(name)) datasets_.emplace(name, Create(name, count));
    auto& [dataset, sizes] = datasets_.at(name);
    const Sizes before = sizes;
    for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = std::max(sizes[i], start[i] + count[i]);
    if (sizes != before) Check(H5Dset_extent(dataset, sizes.data()));
    if (numbers.empty()) return;
    const Handle place = H5Dget_space(dataset);
    Check(H5Sselect_hyperslab(place, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    Check(H5Dwrite(dataset, H5T_NATIVE_INT64, SpaceOf(count), place, H5P_DEFAULT, numbers.data()));
  }

  void PutTexts(const std::string& name, const std::vector<std::string>& texts) override {
    std::vector<const char*> pointers;
    pointers.reserve(texts.size());
    for (const std::string& text : texts) pointers.push_back(text.c_str());
    const Handle dataset = H5Dcreate2(file_, name.c_str(), TextType(), SpaceOf({texts.size()}),
                                      H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    Check(H5Dwrite(dataset, TextType(), H5S_ALL, H5S_ALL, H5P_DEFAULT, pointers.data()));
  }

  void Describe(const std::string& name, const std::string& attribute,
                const std::string& text) override {
    const Handle made =
        H5Acreate_by_name(file_, name.c_str(), attribute.c_str(), TextType(),
                          Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const char* pointer = text.c_str();
    Check(H5Awrite(made, TextType(), &pointer));
  }

  bool Close() override {
    Check(H5Fflush(file_, H5F_SCOPE_LOCAL));
    return is_sound_;
  }

 private:
  // The last dimension of a table is its columns, which never grow.
  std::pair<Handle, Sizes> Create(const std::string& name, const Sizes& shape) {
    Sizes chunk(shape.size(), shape.size() == 1 ? 1024 : 16);
    if (shape.size() > 1) chunk.back() = shape.back();
    const Handle layout = H5Pcreate(H5P_DATASET_CREATE);
    Check(H5Pset_chunk(layout, static_cast<int>(chunk.size()), chunk.data()));
    const Sizes empty(shape.size(), 0);
    const Sizes unlimited(shape.size(), H5S_UNLIMITED);
    return {H5Dcreate2(file_, name.c_str(), H5T_STD_I64LE, SpaceOf(empty, unlimited.data()),
                       H5P_DEFAULT, layout, H5P_DEFAULT),
            empty};
  }

  void Check(herr_t result) { is_sound_ &= result >= 0; }

  const Handle file_;
  std::map<std::string, std::pair<Handle, Sizes>> datasets_;
  bool is_sound_ = true;
};

}  // namespace

Hdf5File* RanktapCreateHdf5File(const char* path) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return new File(path);
}

}  // namespace ranktap::exporting
