#include "server/export/hdf5_file.h"

#include <algorithm>

namespace ranktap::exporting {
namespace {

hid_t CreateQuietly(const char* path) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
}

}  // namespace

std::optional<std::vector<std::string>> Hdf5File::TextsIn(const char* path, const char* name) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Handle access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(access, false, true);  // Some of a cluster's file systems refuse locks.
  const Handle file = H5Fopen(path, H5F_ACC_RDONLY, access);
  const Handle dataset = H5Dopen2(file, name, H5P_DEFAULT);
  const Handle space = H5Dget_space(dataset);
  std::vector<char*> pointers(std::max<hssize_t>(H5Sget_simple_extent_npoints(space), 0));
  if (H5Dread(dataset, TextType(), H5S_ALL, H5S_ALL, H5P_DEFAULT, pointers.data()) < 0)
    return std::nullopt;
  std::vector<std::string> texts;
  for (char* pointer : pointers) {
    texts.emplace_back(pointer == nullptr ? "" : pointer);
    H5free_memory(pointer);
  }
  return texts;
}

Hdf5File::Hdf5File(const char* path) : file_(CreateQuietly(path)) {}

Hdf5File::Handle Hdf5File::SpaceOf(const Shape& sizes, const hsize_t* most) {
  return H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), most);
}

Hdf5File::Handle Hdf5File::TextType() {
  Handle type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

void Hdf5File::Put(const std::string& name, const Shape& origin, const Shape& shape,
                   std::span<const int64_t> numbers) {
  if (!datasets_.contains(name)) datasets_.emplace(name, Create(name, shape));
  auto& [dataset, sizes] = datasets_.at(name);
  const Shape before = sizes;
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = std::max(sizes[i], origin[i] + shape[i]);
  if (sizes != before) Check(H5Dset_extent(dataset, sizes.data()));
  if (numbers.empty()) return;
  const Handle place = H5Dget_space(dataset);
  Check(H5Sselect_hyperslab(place, H5S_SELECT_SET, origin.data(), nullptr, shape.data(), nullptr));
  Check(H5Dwrite(dataset, H5T_NATIVE_INT64, SpaceOf(shape), place, H5P_DEFAULT, numbers.data()));
}

void Hdf5File::PutTexts(const std::string& name, const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  const Handle dataset = H5Dcreate2(file_, name.c_str(), TextType(), SpaceOf({texts.size()}),
                                    H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  Check(H5Dwrite(dataset, TextType(), H5S_ALL, H5S_ALL, H5P_DEFAULT, pointers.data()));
}

void Hdf5File::Describe(const std::string& name, const std::string& attribute,
                        const std::string& text) {
  const Handle made =
      H5Acreate_by_name(file_, name.c_str(), attribute.c_str(), TextType(),
                        Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const char* pointer = text.c_str();
  Check(H5Awrite(made, TextType(), &pointer));
}

bool Hdf5File::Close() {
  Check(H5Fflush(file_, H5F_SCOPE_LOCAL));
  return is_sound_;
}

// The last dimension of a table is its columns, which never grow.
std::pair<Hdf5File::Handle, Hdf5File::Shape> Hdf5File::Create(const std::string& name,
                                                              const Shape& shape) {
  Shape chunk(shape.size(), shape.size() == 1 ? 1024 : 16);
  if (shape.size() > 1) chunk.back() = shape.back();
  const Handle layout = H5Pcreate(H5P_DATASET_CREATE);
  Check(H5Pset_chunk(layout, static_cast<int>(chunk.size()), chunk.data()));
  const Shape empty(shape.size(), 0);
  const Shape unlimited(shape.size(), H5S_UNLIMITED);
  return {H5Dcreate2(file_, name.c_str(), H5T_STD_I64LE, SpaceOf(empty, unlimited.data()),
                     H5P_DEFAULT, layout, H5P_DEFAULT),
          empty};
}

}  // namespace ranktap::exporting
