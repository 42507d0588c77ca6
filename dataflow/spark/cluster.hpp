#pragma once

#include "dataflow/spark/spark.hpp"
#include "spark/client.hpp"

namespace weir::dataflow {

class SparkCluster final : public Cluster {
public:
  SparkCluster(copy::Transfer& transfer, LocalEngine& local, Path shared, std::string name);
  ~SparkCluster() override;

  [[nodiscard]] const Dialect& dialect() const override { return spark_dialect(); }
  std::vector<Array> rows(const std::string& sql) override;
  Value evaluate(const Expr& constant) override { return local_.evaluate(constant); }
  std::string keep(const std::string& sql) override;
  void write_parquet(const Files& files, const TakeFile& take) override { write(files, {}, take); }

  std::string read_parquet(const std::vector<std::string>& urls,
                           const std::vector<Field>& fields) override;
  std::string read_lines(const std::vector<std::string>& urls,
                         const std::string& line_end) override;
  std::string fetch(const std::string& sql) override;
  void write(const Files& files, const Layout& layout, const TakeFile& take) override;
  void describe(Object& output) const override;

  // In cluster_text.cpp.
  std::optional<StoredText> read_delimited(
      Session& session, copy::FileSource& source,
      std::span<const connectors::SelectedFile> files) override;
  [[nodiscard]] bool can_write(const datasets::FileEndpoint& sink) const override;
  void write_delimited(Session& session, const copy::FileSink& sink,
                       const connectors::Schema& schema, Files files,
                       const TakeFile& take) override;

private:
  Value ask(std::string_view method, Object arguments);
  std::string read(const std::vector<std::string>& urls, const std::string& schema,
                   const std::string& line_end);
  // Gives the names of its columns.
  Value keep_as(const std::string& view, const std::string& sql);
  std::string new_name() { return cat("weir", ++made_); }

  copy::Transfer& transfer_;
  LocalEngine& local_;
  Path shared_;
  std::string name_;
  std::unique_ptr<spark::Client> driver_;
  int made_ = 0;
};

}  // namespace weir::dataflow
