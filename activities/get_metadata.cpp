#include <algorithm>

#include "activities/conventions.hpp"
#include "activities/footprint.hpp"
#include "connectors/stores/selection.hpp"
#include "copy/source.hpp"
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
  Inspection(const datasets::Endpoint& place, Context& context, Connections& connections)
      : endpoint_(place),
        transfer_{connections, context.stop(), warnings_to(context), context.activity_run_id()} {}

  Object describe(const std::vector<std::string>& fields) {
    const bool exists = locate();
    const bool may_be_missing = std::ranges::contains(fields, "exists");
    if (!exists && may_be_missing) return {{"exists", false}};
    if (!exists)
      throw Error("UserErrorFileNotFound", cat("'", name_, "' does not exist."),
                  "ask for 'exists' too, to test for that");
    Object output;
    for (const std::string& field : fields) {
      if (std::optional<Value> value = read(field)) output.set(field, std::move(*value));
    }
    if (to_json(output).size() > max_output_bytes)
      throw Error("UserErrorOutputTooLarge", "The metadata exceeds the limit of 4 MB.");
    return output;
  }

private:
  bool locate() {
    if (endpoint_.table()) {
      name_ = endpoint_.table()->name.table;
      return transfer_.connections.database(endpoint_.service, transfer_.stop, transfer_.reporter)
          ->has_table(endpoint_.table()->name);
    }
    store_ = transfer_.connections.store(endpoint_.service, transfer_.stop);
    name_ = endpoint_.location().path();
    entry_ = store_->find(name_);
    return entry_.has_value();
  }

  // None for a field that a folder does not have.
  std::optional<Value> read(const std::string& field) {
    if (field == "exists") return true;
    if (field == "structure" || field == "columnCount") {
      Array columns;
      for (const connectors::Column& column : copy::read_sample(transfer_, endpoint_, 1).schema) {
        columns.emplace_back(
            Object{{"name", column.name}, {"type", connectors::kind_name(column.kind)}});
      }
      return field == "structure" ? Value(columns) : Value(columns.size());
    }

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
    const connectors::TimeWindow times = endpoint_.files()->filter.window;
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

  const datasets::Endpoint& endpoint_;
  copy::Transfer transfer_;
  std::unique_ptr<connectors::Store> store_;
  std::string name_;
  std::optional<Entry> entry_;
};

std::vector<std::string> read_fields(const Properties& settings) {
  const std::vector<std::string> known = split(all_fields, " ");
  std::vector<std::string> fields;
  for (const Value& given : settings.array("fieldList")) {
    const auto found = std::ranges::find_if(
        known, [&](const std::string& field) { return iequals(field, given.string()); });
    if (found != known.end()) {
      fields.push_back(*found);
    } else if (settings.is_known("fieldList")) {
      throw settings.placed(
          {"InvalidSetting", cat("'fieldList' has ", to_json(given), ", which is not one of ",
                                 join(known, ", "), ".")},
          "fieldList");
    }
  }
  return fields;
}

class GetMetadata final : public Plan {
public:
  explicit GetMetadata(const Binding& binding) : fields_(read_fields(binding.settings)) {
    const auto& [binder, pipeline, activity, settings] = binding;
    const auto is_of_columns = [](const std::string& field) {
      return is_one_of(field, "structure columnCount");
    };
    const auto errand = std::ranges::any_of(fields_, is_of_columns) ? datasets::Errand::Measure
                                                                    : datasets::Errand::List;
    place_ =
        datasets::bind_place(binder, binder.dataset(settings.child("dataset")), settings, errand);

    for (const std::string& field : fields_) {
      if (place_.files() || field == "exists" || is_of_columns(field)) continue;
      throw Error("UserErrorInvalidField", cat("A table has no '", field, "'."),
                  "it has exists, structure and columnCount");
    }
  }

  Task<Value> run(Context& context, Connections& connections) const override {
    const Ticks started = context.now();
    Object output;
    try {
      co_await context.blocking(
          [&] { output = Inspection(place_, context, connections).describe(fields_); });
    } catch (...) {
      throw as_metadata_failure(context, connections);
    }
    co_return with_runtime_details(std::move(output), context, started);
  }

  [[nodiscard]] bool is_repeatable() const override { return true; }
  void describe(Footprint& footprint) const override {
    footprint.add_source(place_);
    footprint.inspected = fields_;
  }

private:
  std::vector<std::string> fields_;
  datasets::Endpoint place_;
};

}  // namespace

PlanPointer bind_get_metadata(const Binding& binding) {
  return std::make_unique<GetMetadata>(binding);
}

Error as_metadata_failure(Context& /*context*/, Connections& /*connections*/) {
  return data_failure(current_error(), "2011", "");
}

}  // namespace weir::activities
