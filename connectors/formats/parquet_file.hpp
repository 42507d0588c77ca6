#pragma once

#include <parquet/column_writer.h>
#include <parquet/metadata.h>

#include "connectors/formats/format.hpp"

namespace weir::connectors {

// A Parquet file of flat columns, while it is written. It stands in for the library's own class
// because that finds the least and the greatest text slowly, and takes no word of them from
// outside.
class ParquetFile {
public:
  // One column of the row group that is open. Each may be written by a thread of its own.
  class Chunk {
  public:
    Chunk(parquet::ColumnChunkMetaDataBuilder* metadata,
          std::shared_ptr<parquet::ColumnWriter> writer)
        : metadata_(metadata), writer_(std::move(writer)) {}

    // For all but text.
    [[nodiscard]] parquet::ColumnWriter* writer() const { return writer_.get(); }
    // An array of Arrow's strings or binaries.
    void write_texts(const arrow::Array& array);
    // Gives the bytes that it wrote.
    std::int64_t close();

  private:
    parquet::ColumnChunkMetaDataBuilder* metadata_;
    std::shared_ptr<parquet::ColumnWriter> writer_;
    std::optional<std::pair<std::string, std::string>> bounds_;
    std::optional<std::int64_t> null_texts_;
  };

  // The columns in `texts` are those that go through Chunk::write_texts.
  ParquetFile(Output& output, const std::string& codec, const parquet::schema::NodeVector& columns,
              const std::vector<std::size_t>& texts);
  ParquetFile(const ParquetFile&) = delete;
  ParquetFile& operator=(const ParquetFile&) = delete;
  ~ParquetFile();

  // Opens a row group, if none is open.
  std::vector<Chunk>& chunks();
  void end_group(std::int64_t rows);
  void close();

private:
  class Stream;

  std::shared_ptr<Stream> stream_;
  parquet::SchemaDescriptor schema_;
  std::shared_ptr<parquet::WriterProperties> properties_;
  std::unique_ptr<parquet::FileMetaDataBuilder> metadata_;
  parquet::RowGroupMetaDataBuilder* group_ = nullptr;
  std::vector<Chunk> chunks_;
};

}  // namespace weir::connectors
