#include "datasets/bind.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "datasets/parts.hpp"
#include "datasets/tuning.hpp"

namespace weir::datasets {
namespace {

bool is_rest(const Dataset& dataset) { return iequals(dataset.type, "RestResource"); }

Endpoint endpoint_of(const Dataset& dataset) {
  const bool has_schema = !dataset.schema.array().empty() || !dataset.schema.object().empty();
  const Value& columns = has_schema ? dataset.schema : dataset.outer.value()["structure"];
  return {.name = dataset.name,
          .service = dataset.service,
          .varies = dataset.varies,
          .origin = {dataset.type, dataset.properties.value(), dataset.is_inline, columns}};
}

std::vector<AddedColumn> read_added_columns(const Properties& owner) {
  constexpr std::string_view copy_mark = "$$COLUMN:";

  std::vector<AddedColumn> columns;
  for (const Properties& entry : owner.children("additionalColumns")) {
    const Value& value = entry["value"];
    AddedColumn column{.name = entry.required_text("name"), .text = to_text(value)};
    if (value.is_null()) {
      column.from = AddedColumn::From::Null;
    } else if (column.text == "$$FILEPATH") {
      column.from = AddedColumn::From::FilePath;
    } else if (column.text.starts_with(copy_mark)) {
      column.from = AddedColumn::From::Column;
      column.text.erase(0, copy_mark.size());
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

// `structure` is an older way to list a dataset's columns. It tells weir something only where the
// files have no names for them; elsewhere every column arrives under its own name.
void apply_structure(const Dataset& dataset, Endpoint& source) {
  auto* files = std::get_if<FileEndpoint>(&source.place);
  if (!files || !files->format || files->format->has_documents()) return;
  if (!files->format->dialect() && files->format->names_columns()) return;

  for (const Properties& column : dataset.outer.children("structure")) {
    pass_over_tuning(column, Owner::Structure);
    const std::string name = column.text("name");
    if (files->format->names_columns()) continue;

    if (!name.empty() && column.is_known("name") &&
        std::ranges::contains(files->column_names, name))
      column.reject("name", "one that no other column has");
    files->column_names.push_back(name);
  }
}

void refuse_unread(const Dataset& dataset) {
  dataset.outer.pass_over("structure");
  pass_over_tuning(dataset.outer, Owner::Dataset);
  pass_over_tuning(dataset.properties, Owner::DatasetSettings);
  dataset.outer.refuse_unread();
  dataset.properties.refuse_unread();
}

}  // namespace

bool holds_files(const Dataset& dataset) { return !is_table(dataset) && !is_rest(dataset); }

Endpoint bind_source(const Binder& binder, const Dataset& dataset, const Properties& settings,
                     Content content) {
  Endpoint source = endpoint_of(dataset);
  source.added_columns = read_added_columns(settings);
  pass_over_tuning(settings, Owner::Source);

  if (is_lakehouse_table(dataset)) {
    source.place = bind_lakehouse_source(binder, dataset, settings);
  } else if (is_table(dataset)) {
    source.place = bind_table_source(binder, dataset, settings);
  } else if (is_rest(dataset)) {
    source.place = bind_rest_source(binder, dataset, settings);
  } else {
    source.place = bind_file_source(binder, dataset, settings, content);
    // Over HTTP, ADF also takes them there.
    source.added_columns.append_range(read_added_columns(settings.child("storeSettings")));
  }

  apply_structure(dataset, source);
  refuse_unread(dataset);
  return source;
}

Endpoint bind_sink(const Binder& binder, const Dataset& dataset, const Properties& settings,
                   Content content) {
  Endpoint sink = endpoint_of(dataset);
  pass_over_tuning(settings, Owner::Sink);

  if (is_lakehouse_table(dataset)) {
    sink.place = bind_lakehouse_sink(binder, dataset, settings);
  } else if (is_table(dataset)) {
    sink.place = bind_table_sink(binder, dataset, settings);
  } else if (is_rest(dataset)) {
    sink.place = bind_rest_sink(binder, dataset, settings);
  } else {
    sink.place = bind_file_sink(binder, dataset, settings, content);
  }

  refuse_unread(dataset);
  return sink;
}

Endpoint bind_place(const Binder& binder, const Dataset& dataset, const Properties& settings,
                    Errand errand) {
  if (errand == Errand::Delete && !holds_files(dataset)) {
    throw Error("InvalidSetting", cat("A Delete takes files, and the dataset '", dataset.name,
                                      "' is of type ", dataset.type, "."));
  }

  Endpoint found = endpoint_of(dataset);
  if (is_lakehouse_table(dataset)) {
    if (errand == Errand::Find) throw unsupported("waiting for a lakehouse's table");
    found.place = bind_lakehouse_table(binder, dataset);
  } else if (is_table(dataset)) {
    found.place = bind_table(binder, dataset);
  } else {
    binder.require_store(dataset.service);
    found.place = bind_file_place(dataset, settings, errand);
  }

  apply_structure(dataset, found);
  refuse_unread(dataset);
  return found;
}

Endpoint bind_for_flow(const Binder& binder, const Dataset& dataset, FlowUse use) {
  if (is_rest(dataset)) {
    throw unsupported(cat("REST ", use.is_sink ? "sinks" : "sources", " in a data flow"),
                      use.is_sink ? "" : "land the pages with a Copy first");
  }

  Endpoint found = endpoint_of(dataset);
  if (is_lakehouse_table(dataset)) {
    found.place = bind_lakehouse_table(binder, dataset);
  } else if (is_table(dataset)) {
    found.place = bind_table(binder, dataset);
  } else if (iequals(dataset.type, "Delta")) {
    found.place = DeltaEndpoint{read_location(dataset)};
  } else {
    found.place = bind_flow_files(dataset, use);
  }
  if (!found.table()) binder.require_store(dataset.service);

  refuse_unread(dataset);
  return found;
}

}  // namespace weir::datasets
