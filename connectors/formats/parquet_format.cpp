#include "connectors/formats/format.hpp"
#include "connectors/formats/parquet.hpp"

namespace weir::connectors {
namespace {

class ParquetFormat final : public Format {
public:
  ParquetFormat(const Properties& dataset, Reporter reporter)
      : Format("Parquet"),
        codec_(dataset.choice("compressionCodec", "snappy gzip none")),
        reporter_(std::move(reporter)) {}

  [[nodiscard]] std::string extension() const override { return ".parquet"; }
  [[nodiscard]] std::string signature() const override { return "parquet " + codec_; }

  void read_rows(Input& input, RowSink& sink) const override {
    read_parquet(input.as_file(), sink);
  }

  [[nodiscard]] std::unique_ptr<RowWriter> write_to(Output& output) const override {
    return make_parquet_writer(output, codec_, reporter_);
  }

private:
  std::string codec_;
  Reporter reporter_;
};

}  // namespace

std::unique_ptr<Format> make_parquet_format(const Properties& dataset,
                                            const Properties& /*settings*/,
                                            const Reporter& reporter) {
  return std::make_unique<ParquetFormat>(dataset, reporter);
}

}  // namespace weir::connectors
