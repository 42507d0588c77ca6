#include <algorithm>

#include "activities/conventions.hpp"
#include "connectors/copy/source.hpp"
#include "connectors/stores/selection.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "core/time_format.hpp"

namespace weir::activities {
namespace {

using connectors::Entry;

constexpr std::string_view all_fields =
    "exists itemName itemType size created lastModified contentMD5 childItems structure "
    "columnCount";

class Inspection {
public:
  Inspection(Context& context, Connections& connections)
      : endpoint_(connectors::modernised(
            {dataset_of(context, context.settings().child("dataset")), context.settings()}, true)),
        transfer_{connections, context.stop(), warnings_to(context), context.activity_run_id()} {}

  Object describe(const Array& fields) {
    const bool exists = locate();
    const bool may_be_missing = std::ranges::any_of(
        fields, [](const Value& field) { return iequals(field.string(), "exists"); });
    if (!exists && may_be_missing) return {{"exists", false}};
    if (!exists)
      throw Error("UserErrorFileNotFound", cat("'", name_, "' does not exist."),
                  "ask for 'exists' too, to test for that");
    Object output;
    for (const Value& given : fields) {
      const std::string field =
          Properties(Object{{"fieldList", given}}).choice("fieldList", all_fields);
      if (std::optional<Value> value = read(field)) output.set(field, std::move(*value));
    }
    if (to_json(output).size() > max_output_bytes)
      throw Error("UserErrorOutputTooLarge", "The metadata exceeds the limit of 4 MB.");
    return output;
  }

private:
  bool locate() {
    if (endpoint_.is_table()) {
      name_ = endpoint_.table().table;
      return transfer_.connections
          .database(endpoint_.dataset.service, transfer_.stop, transfer_.reporter)
          ->has_table(endpoint_.table());
    }
    store_ = transfer_.connections.store(endpoint_.dataset.service, transfer_.stop);
    name_ = connectors::FileLocation(endpoint_.dataset).path();
    entry_ = store_->find(name_);
    return entry_ && (entry_->is_folder || window().holds(*entry_));
  }

  [[nodiscard]] connectors::TimeWindow window() const {
    return connectors::TimeWindow(endpoint_.settings.child("storeSettings"));
  }

  // None for a field that a folder does not have.
  std::optional<Value> read(const std::string& field) {
    if (field == "exists") return true;
    if (field == "structure" || field == "columnCount") {
      Array columns;
      for (const connectors::Column& column :
           connectors::read_sample(transfer_, endpoint_, 1).schema) {
        columns.emplace_back(
            Object{{"name", column.name}, {"type", connectors::kind_name(column.kind)}});
      }
      return field == "structure" ? Value(columns) : Value(columns.size());
    }
    if (!entry_)
      throw Error("UserErrorInvalidField", cat("A table has no '", field, "'."),
                  "it has exists, structure and columnCount");
    if (field == "itemName") return entry_->name();
    if (field == "itemType") return type_of(*entry_);
    if (field == "created" || field == "lastModified")
      return format_timestamp({entry_->modified}, "yyyy-MM-ddTHH:mm:ssZ");
    if (field == "childItems") return child_items();
    if (entry_->is_folder) return std::nullopt;
    return field == "size" ? Value(entry_->size) : Value(content_md5());
  }

  static const char* type_of(const Entry& entry) { return entry.is_folder ? "Folder" : "File"; }

  Array child_items() {
    if (!entry_->is_folder)
      throw Error("UserErrorInvalidField",
                  cat("'", name_, "' is a file, and only a folder has childItems."));
    const connectors::TimeWindow times = window();
    Array items;
    for (const Entry& child : store_->list(name_)) {
      if (!times.is_set() || (!child.is_folder && times.holds(child)))
        items.emplace_back(Object{{"name", child.name()}, {"type", type_of(child)}});
    }
    return items;
  }

  std::string content_md5() {
    const auto input = store_->open(name_);
    std::string buffer(256 << 10, '\0');
    return to_base64(digest_of_stream("MD5", [&] {
      transfer_.check_stop();
      return std::string_view(buffer.data(), input->read(buffer.data(), buffer.size()));
    }));
  }

  connectors::Endpoint endpoint_;
  connectors::Transfer transfer_;
  std::unique_ptr<connectors::Store> store_;
  std::string name_;
  std::optional<Entry> entry_;
};

}  // namespace

Task<Value> run_get_metadata(Context& context, Connections& connections) {
  const Ticks started = context.now();
  const Array& fields = context.settings().array("fieldList");
  Object output;
  try {
    co_await context.blocking([&] { output = Inspection(context, connections).describe(fields); });
  } catch (...) {
    throw data_failure(current_error(), "2011", "");
  }
  co_return with_runtime_details(std::move(output), context, started);
}

}  // namespace weir::activities
