#include "connectors/databases/bcp_text.hpp"

#include <string>
#include <utility>
#include <vector>

#include "connectors/formats/lines.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"

namespace weir::connectors {
namespace {

// Joins lines until they make a row.
std::vector<std::string> fields_from(const std::string& first, Lines& lines,
                                     const tsql::FileRequest& request) {
  std::vector<std::string> fields = split(first, request.field_end);
  const std::size_t on_first_line = fields.size();
  const std::uint32_t number = lines.number;

  // Lines of one length are more likely short rows than one row, and a lone field is a title.
  bool is_doubtful = on_first_line < request.fields;
  while (on_first_line > 1 && fields.size() < request.fields) {
    const auto line = lines.next();
    if (!line) break;
    const std::vector<std::string> more = split(*line, request.field_end);
    is_doubtful = is_doubtful && more.size() == on_first_line;
    fields.back() += lines.terminator() + more[0];
    fields.insert(fields.end(), more.begin() + 1, more.end());
  }
  if (is_doubtful || fields.size() != request.fields)
    throw Error(
        "InvalidRow",
        cat("It has ", counted(static_cast<std::int64_t>(on_first_line), "field"),
            ", and the table takes ", request.fields, ". Check the terminators and FIRSTROW."),
        "", {.line = number});
  for (const std::string& field : fields) {
    if (find_invalid_utf8(field) != field.npos)
      throw Error("InvalidEncoding", "It is not UTF-8. Give its CODEPAGE.", "", {.line = number});
  }
  return fields;
}

}  // namespace

void read_bcp_text(Input& text, const tsql::FileRequest& request, tsql::Results& rows) {
  rows.begin(std::vector<tsql::ResultColumn>(request.fields, {"", tsql::text_type(true)}));
  Lines lines(text, request.row_end);
  while (auto line = lines.next()) {
    const bool is_blank = (line->empty() || *line == "\r") && request.fields > 1;
    if (lines.number <= request.skipped_rows || is_blank) continue;

    std::vector<std::string> fields = fields_from(*line, lines, request);
    if (lines.terminator() == "\n" && fields.back().ends_with('\r')) fields.back().pop_back();
    tsql::Row row;
    for (std::string& field : fields)
      row.push_back(field.empty() ? tsql::Datum() : std::move(field));
    if (!rows.row(row)) return;
  }
}

}  // namespace weir::connectors
