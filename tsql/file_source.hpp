#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tsql/context.hpp"

namespace weir::tsql {

// The files that a statement names, read as its options say. A row that does not fit fails the
// statement, whatever MAXERRORS or REJECT_VALUE would let a server drop.
class FileSource {
public:
  enum class Statement : std::uint8_t { BulkInsert, CopyInto, OpenRowset, ExternalTable };

  // A column that is wanted, and its place in a row, from 1, if that is stated.
  struct Field {
    std::string name;
    Type type;
    std::int64_t place = 0;
  };

  FileSource(Context& context, Statement statement, const std::vector<std::string>& paths,
             ast::Options options);

  [[nodiscard]] FileRequest::Format format() const { return requests_[0].format; }
  // The columns of the files. Those of delimited text have the narrowest type that holds them all.
  std::vector<Field> fields();
  // `owner` is the table, for messages.
  void read(const std::vector<Field>& fields, const std::string& owner,
            const std::function<void(const Row&)>& take);

private:
  class Reader;

  void read_format(FileRequest& request) const;
  void read_dialect(FileRequest& request) const;
  void locate(FileRequest& request, const std::string& path) const;
  void read_into(Results& rows);
  // The first of the space-separated names that is given.
  [[nodiscard]] std::optional<std::string> option(std::string_view names) const;

  Context& context_;
  Statement statement_;
  ast::Options options_;
  std::vector<FileRequest> requests_;
};

}  // namespace weir::tsql
