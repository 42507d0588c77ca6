#include <algorithm>

#include "core/encoding.hpp"
#include "tsql/file_source.hpp"
#include "tsql/values/convert.hpp"

// The part of FileSource that reads rows.
namespace weir::tsql {
namespace {

// Finds the types that a serverless pool would guess, where no digit is lost by them.
class Survey final : public Results {
public:
  explicit Survey(const FileRequest& request) : request_(request) {}

  void begin(const std::vector<ResultColumn>& columns) override {
    const bool is_text = request_.format == FileRequest::Format::Delimited;
    for (std::size_t i = fields.size(); i < columns.size(); ++i)
      fields.push_back({is_text && !request_.has_header ? cat("C", i + 1) : columns[i].name,
                        is_text ? Type() : columns[i].type});
  }

  bool row(const Row& values) override {
    if (request_.format != FileRequest::Format::Delimited) return false;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!is_null(values[i])) widen(fields[i].type, as_string(values[i]));
    }
    return true;
  }

  std::vector<FileSource::Field> fields;

private:
  static void widen(Type& type, const std::string& text) {
    const auto whole = parse_integer(text);
    const bool is_padded = text.size() > 1 && text[0] == '0' && text[1] != '.';
    if (type.is_text() || is_padded || !Decimal::parse(text) || (!whole && text.size() > 16)) {
      type = text_type(true);
    } else {
      type = Type::of(whole && type.id != TypeId::Float ? TypeId::BigInt : TypeId::Float);
    }
  }

  const FileRequest& request_;
};

}  // namespace

class FileSource::Reader final : public Results {
public:
  Reader(const FileSource& source, const std::vector<Field>& fields, const std::string& owner,
         const std::function<void(const Row&)>& take)
      : source_(source),
        request_(source.requests_[0]),
        fields_(fields),
        owner_(owner),
        take_(take),
        row_(fields.size()) {
    const std::string order = source.option("DATEFORMAT").value_or("");
    if (!order.empty() && !is_one_of(order, "mdy dmy ymd")) refuse("DATEFORMAT " + order);
    order_ = source.context_.settings.date_order;
    if (!order.empty())
      order_ = iequals(order, "dmy")   ? DateOrder::DayMonthYear
               : iequals(order, "ymd") ? DateOrder::YearMonthDay
                                       : DateOrder::MonthDayYear;
    last_row_ = parse_integer(source.option("LASTROW").value_or("0")).value_or(0);
  }

  void begin(const std::vector<ResultColumn>& columns) override {
    columns_ = columns;
    number_ = request_.skipped_rows;
    places_.clear();
    if (columns.empty()) return;

    const auto named = [&](const Field& field) {
      return static_cast<std::size_t>(
          std::ranges::find_if(
              columns,
              [&](const ResultColumn& column) { return same_name(column.name, field.name); }) -
          columns.begin());
    };
    const bool is_load = source_.statement_ <= Statement::CopyInto;
    const bool has_names = request_.format == FileRequest::Format::Parquet || request_.has_header;
    const bool goes_by_name =
        has_names && (!is_load || std::ranges::all_of(fields_, [&](const Field& field) {
          return named(field) < columns.size();
        }));
    for (const Field& field : fields_) {
      const std::size_t unstated = goes_by_name ? named(field) : places_.size();
      places_.push_back(field.place > 0 ? static_cast<std::size_t>(field.place - 1) : unstated);
      if (places_.back() >= columns.size())
        raise(4832,
              cat("Bulk load: the file has ", counted(std::ssize(columns), "field"),
                  ", and none for the column '", field.name, "'."),
              "check the field terminator");
    }

    const bool chooses =
        std::ranges::any_of(fields_, [](const Field& field) { return field.place > 0; });
    if (source_.statement_ == Statement::BulkInsert && !chooses && columns.size() > fields_.size())
      raise(4866, cat("The bulk load failed. The file has ", columns.size(), " fields, and '",
                      owner_, "' takes ", fields_.size(), "."));
    if (source_.statement_ == Statement::CopyInto && !chooses && !goes_by_name &&
        columns.size() > fields_.size())
      raise(4866,
            cat("COPY failed. The file has ", columns.size(), " fields, and '", owner_, "' takes ",
                fields_.size(), "."),
            "list the columns, each with its field's number");
  }

  bool row(const Row& values) override {
    if (++number_ > last_row_ && last_row_ > 0) return false;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      try {
        row_[i] = converted(values[places_[i]], columns_[places_[i]].type, fields_[i]);
      } catch (const SqlError& error) {
        raise(error.number == 2628 ? 4863 : 4864,
              cat("Bulk load data conversion error for row ", number_, ", column ", places_[i] + 1,
                  " (", fields_[i].name, "). ", error.message));
      }
    }
    take_(row_);
    return true;
  }

private:
  // As bcp writes them, bytes are in hex, and a NUL stands for text that is empty.
  [[nodiscard]] Datum converted(const Datum& value, const Type& from, const Field& field) const {
    if (is_null(value) || field.type.is_null()) return {};
    const Type& to = field.type;
    if (request_.format == FileRequest::Format::Delimited) {
      const std::string& text = as_string(value);
      if (text == std::string_view("\0", 1)) return converted(std::string(), from, field);
      const bool is_bytes = to.is_binary() || to.is_clr();
      if (const auto bytes =
              is_bytes ? from_hex(text.substr(istarts_with(text, "0x") ? 2 : 0)) : std::nullopt)
        return convert_for_column(*bytes, Type::of(TypeId::VarBinary), to, owner_, field.name);
    }
    if (to.id == TypeId::Variant && from.is_text())
      return convert(convert_for_column(value, from, text_type(true, 4000), owner_, field.name),
                     text_type(true, 4000), to);
    check_conversion(from, to, !from.is_text());
    return convert_for_column(value, from, to, owner_, field.name, order_);
  }

  const FileSource& source_;
  const FileRequest& request_;
  const std::vector<Field>& fields_;
  const std::string& owner_;
  const std::function<void(const Row&)>& take_;
  DateOrder order_;
  std::int64_t last_row_;

  std::vector<ResultColumn> columns_;
  std::vector<std::size_t> places_;
  std::int64_t number_ = 0;
  Row row_;
};

void FileSource::read_into(Results& rows) {
  if (!context_.surroundings.read_files) refuse("reading files here");
  for (const FileRequest& request : requests_) context_.surroundings.read_files(request, rows);
}

std::vector<FileSource::Field> FileSource::fields() {
  Survey survey(requests_[0]);
  read_into(survey);
  for (Field& field : survey.fields) {
    if (field.type.is_null()) field.type = text_type(true);
  }
  return std::move(survey.fields);
}

void FileSource::read(const std::vector<Field>& fields, const std::string& owner,
                      const std::function<void(const Row&)>& take) {
  for (FileRequest& request : requests_) {
    if (statement_ == Statement::BulkInsert && !request.quote) request.fields = fields.size();
  }
  Reader reader(*this, fields, owner, take);
  read_into(reader);
}

}  // namespace weir::tsql
