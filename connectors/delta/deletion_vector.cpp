#include "connectors/delta/deletion_vector.hpp"

#include <roaring/roaring64.h>
#include <unistd.h>
#include <zlib.h>

#include <memory>

#include "core/encoding.hpp"
#include "core/text.hpp"

namespace weir::connectors::delta {
namespace {

// Five of these digits stand for four bytes. Empty if the text is anything else.
std::string from_z85(std::string_view text) {
  constexpr std::string_view digits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  if (text.size() % 5 != 0 || text.find_first_not_of(digits) != text.npos) return {};
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    std::uint64_t word = 0;
    for (const char digit : text.substr(0, 5)) word = (word * 85) + digits.find(digit);
    for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t number = 0;
  for (const char byte : bytes) number = (number << 8U) | static_cast<unsigned char>(byte);
  return number;
}

class VectorReader {
public:
  VectorReader(const Table& table, const Value& file)
      : table_(table),
        file_(file),
        vector_(file["deletionVector"]),
        size_(static_cast<std::size_t>(vector_["sizeInBytes"].integer())) {}

  void read(const std::function<void(std::int64_t)>& take) const {
    constexpr std::string_view mark = "\xD1\xD3\x39\x64";
    const bool is_inline = vector_["storageType"] == Value("i");
    const std::string bytes =
        is_inline ? from_z85(vector_["pathOrInlineDv"].string()).substr(0, size_) : stored();
    if (!bytes.starts_with(mark)) fail("its format is unknown");

    const std::unique_ptr<roaring64_bitmap_t, decltype(&roaring64_bitmap_free)> rows(
        roaring64_bitmap_portable_deserialize_safe(bytes.data() + mark.size(),
                                                   bytes.size() - mark.size()),
        roaring64_bitmap_free);
    const char* reason = nullptr;
    if (!rows || !roaring64_bitmap_internal_validate(rows.get(), &reason)) fail("it is no bitmap");
    if (std::cmp_not_equal(roaring64_bitmap_get_cardinality(rows.get()),
                           vector_["cardinality"].integer()))
      fail("it has another number of rows than the log says");

    const std::unique_ptr<roaring64_iterator_t, decltype(&roaring64_iterator_free)> row(
        roaring64_iterator_create(rows.get()), roaring64_iterator_free);
    for (; roaring64_iterator_has_value(row.get()); roaring64_iterator_advance(row.get()))
      take(static_cast<std::int64_t>(roaring64_iterator_value(row.get())));
  }

private:
  // Its place is a whole path, or else a folder and then a UUID.
  [[nodiscard]] std::string path() const {
    constexpr std::size_t uuid_digits = 20;
    const std::string& written = vector_["pathOrInlineDv"].string();
    if (vector_["storageType"] == Value("p")) return table_.data_file(Object{{"path", written}});

    const std::size_t folder = written.size() - std::min(written.size(), uuid_digits);
    const std::string uuid = from_z85(written.substr(folder));
    if (vector_["storageType"] != Value("u") || uuid.size() != 16) fail("its place is unknown");
    return join_path(
        {table_.root, written.substr(0, folder), cat("deletion_vector_", guid_text(uuid), ".bin")});
  }

  // In its file, a vector lies between its size and its checksum.
  [[nodiscard]] std::string stored() const {
    const auto entry = table_.store.find(path());
    if (!entry) fail(cat("'", path(), "' is missing"));
    if (std::cmp_greater(size_, entry->size)) fail("its file is cut off");

    const File file = table_.store.open(entry->path)->as_file();
    std::string framed(size_ + 8, '\0');
    const std::int64_t offset = vector_["offset"].is_null() ? 1 : vector_["offset"].integer();
    if (::pread(file.descriptor(), framed.data(), framed.size(), offset) != std::ssize(framed))
      fail("its file is cut off");
    std::string bytes = framed.substr(4, size_);
    const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    if (big_endian(framed.substr(size_ + 4)) != sum) fail("its checksum is wrong");
    return bytes;
  }

  [[noreturn]] void fail(std::string_view reason) const {
    table_.fail("DeltaLogDamaged", cat("has a damaged deletion vector for '",
                                       file_["path"].string(), "' (", reason, ")"));
  }

  const Table& table_;
  const Value& file_;
  const Value& vector_;
  std::size_t size_;
};

}  // namespace

void for_each_deleted_row(const Table& table, const Value& file,
                          const std::function<void(std::int64_t)>& take) {
  if (!file["deletionVector"].is_null()) VectorReader(table, file).read(take);
}

}  // namespace weir::connectors::delta
