#include "connectors/formats/parquet_file.hpp"

#include <arrow/array/array_base.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

#include <bit>
#include <cstring>

namespace weir::connectors {
namespace {

// A text, with its first 16 bytes as a number that sorts as they do. Few comparisons need more.
struct Keyed {
  __extension__ using Key = unsigned __int128;

  // `room` is how many bytes can be read from the start of the text.
  Keyed(std::string_view whole, std::size_t room) : text(whole) {
    if (room >= sizeof key) [[likely]] {
      std::memcpy(&key, text.data(), sizeof key);
    } else if (!text.empty()) {
      std::memcpy(&key, text.data(), std::min(text.size(), sizeof key));
    }
    key = std::byteswap(key);
    if (text.size() < sizeof key) key &= ~(~Key{0} >> (8 * text.size()));
  }

  bool operator<(const Keyed& other) const {
    if (key != other.key) return key < other.key;
    return text.size() <= sizeof key ? text.size() < other.text.size() : text < other.text;
  }

  std::string_view text;
  Key key = 0;
};

arrow::Compression::type compression_of(const std::string& codec) {
  if (codec == "snappy") return arrow::Compression::SNAPPY;
  return codec == "gzip" ? arrow::Compression::GZIP : arrow::Compression::UNCOMPRESSED;
}

}  // namespace

// No exception of ours may pass through the library, so one is kept until that has returned.
class ParquetFile::Stream final : public arrow::io::OutputStream {
public:
  explicit Stream(Output& output) : output_(&output) {}

  arrow::Status Write(const void* data, std::int64_t size) override {
    try {
      if (output_) output_->write({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    } catch (...) {
      fault_ = std::current_exception();
      output_ = nullptr;
    }
    position_ += size;
    return {};
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return {}; }
  [[nodiscard]] bool closed() const override { return false; }

  void check() const {
    if (fault_) std::rethrow_exception(fault_);
  }

private:
  Output* output_;
  std::exception_ptr fault_;
  std::int64_t position_ = 0;
};

void ParquetFile::Chunk::write_texts(const arrow::Array& array) {
  const auto size = static_cast<std::size_t>(array.length());
  const auto* offsets = array.data()->GetValues<std::int32_t>(1);
  const char* bytes = array.data()->GetValues<char>(2, 0);
  const bool has_nulls = array.null_count() > 0;

  std::vector<std::int16_t> defined(size, 1);
  const auto values = std::make_unique_for_overwrite<parquet::ByteArray[]>(size);
  std::size_t count = 0;
  Keyed least({}, 0);
  Keyed greatest({}, 0);
  for (std::size_t row = 0; row < size; ++row) {
    if (has_nulls && array.IsNull(static_cast<std::int64_t>(row))) {
      defined[row] = 0;
      continue;
    }
    const Keyed value({bytes + offsets[row], bytes + offsets[row + 1]},
                      static_cast<std::size_t>(offsets[size] - offsets[row]));
    if (value < least || count == 0) least = value;
    if (greatest < value) greatest = value;
    values[count++] = value.text;
  }
  static_cast<parquet::ByteArrayWriter&>(*writer_).WriteBatch(array.length(), defined.data(),
                                                              nullptr, values.get());

  null_texts_ = null_texts_.value_or(0) + array.null_count();
  if (count == 0) return;
  if (!bounds_) bounds_.emplace(least.text, greatest.text);
  if (least.text < bounds_->first) bounds_->first = least.text;
  if (greatest.text > bounds_->second) bounds_->second = greatest.text;
}

std::int64_t ParquetFile::Chunk::close() {
  if (null_texts_) {
    parquet::EncodedStatistics statistics;
    statistics.set_null_count(*null_texts_);
    const bool is_short = bounds_ && std::max(bounds_->first.size(), bounds_->second.size()) <=
                                         parquet::DEFAULT_MAX_STATISTICS_SIZE;
    if (is_short) {
      statistics.set_min(bounds_->first).set_max(bounds_->second);
      statistics.is_min_value_exact = statistics.is_max_value_exact = true;
    }
    metadata_->SetStatistics(statistics);
  }
  return std::exchange(writer_, nullptr)->Close();
}

ParquetFile::ParquetFile(Output& output, const std::string& codec,
                         const parquet::schema::NodeVector& columns,
                         const std::vector<std::size_t>& texts)
    : stream_(std::make_shared<Stream>(output)) {
  schema_.Init(
      parquet::schema::GroupNode::Make("adms_schema", parquet::Repetition::REQUIRED, columns));

  // Arrow's own allocator keeps some 70 MB more.
  parquet::WriterProperties::Builder builder;
  builder.compression(compression_of(codec))->memory_pool(arrow::system_memory_pool());
  builder.dictionary_pagesize_limit(128 << 10)
      ->data_pagesize(256 << 10)
      ->disable_write_page_index();
  builder.set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  for (const std::size_t column : texts)
    builder.disable_statistics(schema_.Column(static_cast<int>(column))->path());
  properties_ = builder.build();

  metadata_ = parquet::FileMetaDataBuilder::Make(&schema_, properties_);
  std::ignore = stream_->Write("PAR1", 4);
}

ParquetFile::~ParquetFile() = default;

std::vector<ParquetFile::Chunk>& ParquetFile::chunks() {
  if (group_) return chunks_;

  group_ = metadata_->AppendRowGroup();
  for (int column = 0; column < schema_.num_columns(); ++column) {
    parquet::ColumnChunkMetaDataBuilder* metadata = group_->NextColumnChunk();
    constexpr bool is_buffered = true;
    auto pages =
        parquet::PageWriter::Open(stream_, properties_->compression(schema_.Column(column)->path()),
                                  metadata, -1, -1, properties_->memory_pool(), is_buffered);
    chunks_.emplace_back(
        metadata, parquet::ColumnWriter::Make(metadata, std::move(pages), properties_.get()));
  }
  return chunks_;
}

void ParquetFile::end_group(std::int64_t rows) {
  if (!group_) return;

  std::int64_t bytes = 0;
  for (Chunk& chunk : chunks_) bytes += chunk.close();
  chunks_.clear();
  group_->set_num_rows(rows);
  std::exchange(group_, nullptr)->Finish(bytes);
  stream_->check();
}

void ParquetFile::close() {
  parquet::WriteFileMetaData(*metadata_->Finish(), stream_.get());
  stream_->check();
}

}  // namespace weir::connectors
