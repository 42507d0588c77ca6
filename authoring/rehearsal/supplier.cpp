#include "authoring/rehearsal/supplier.hpp"

#include <algorithm>

#include "authoring/rehearsal/declared_rows.hpp"
#include "authoring/rehearsal/flow_wishes.hpp"
#include "copy/source.hpp"

namespace weir::authoring {
namespace {

using activities::Footprint;
using datasets::Endpoint;

// Takes the columns of a source, and none of its rows.
class Heading final : public connectors::RowSink {
public:
  void begin(const connectors::Schema& given) override {
    if (schema.empty()) schema = given;
  }
  bool write(const connectors::Batch& /*batch*/) override { return false; }
  [[nodiscard]] std::int64_t row_limit() const override { return 1; }

  connectors::Schema schema;
};

// None if it cannot be read: the activity will say why.
connectors::Schema columns_read(datasets::Connections& connections, const Endpoint& source) try {
  copy::Transfer transfer{connections};
  Heading heading;
  if (!source.table() || source.only_reads()) {
    copy::open_source(transfer, source)->read({}, heading);
    return heading.schema;
  }

  // Whatever else the SQL does is undone as the connection closes.
  const auto database = connections.database(source.service, {}, Reporter());
  database->begin_transaction();
  copy::open_table_source(transfer, source, false, database.get())->read({}, heading);
  return heading.schema;
} catch (const Error&) {
  return {};
}

Wish column_like(connectors::Column column) {
  column.length = 0;
  return Wish::typed(column);
}

Wish columns_of_step(const dataflow::Request& flow, const std::string& step,
                     copy::Transfer& transfer) try {
  Wish columns;
  for (const auto& [name, type] : dataflow::preview(flow, step, 0, transfer).columns)
    columns.member(name) = wish_for_flow_type(type);
  return columns;
} catch (const Error&) {
  return {};
}

// What is wished of the rows of a Lookup or a Script.
Wish rows_in(const Wish& output) {
  Wish rows = output["firstRow"];
  rows.merge(output["value"].element());
  rows.merge(output["resultSets"].element()["rows"].element());
  rows.is_blank = false;
  return rows;
}

Wish without_added(Wish rows, const Endpoint& source) {
  std::erase_if(rows.members, [&](const Wish::Member& column) {
    return std::ranges::any_of(source.added_columns, [&](const datasets::AddedColumn& added) {
      return iequals(added.name, column.name);
    });
  });
  for (const datasets::AddedColumn& added : source.added_columns) {
    if (added.from == datasets::AddedColumn::From::Column) rows.member(added.text);
  }
  return rows;
}

// Has the origins of a source's rows be those of a sink's, under the names that it gives them.
void pass_through(const Footprint& copy, std::vector<Origin>& origins) {
  for (Origin& origin : origins) {
    origin.is_as_bytes = copy.copies_bytes;
    for (const datasets::AddedColumn& added : copy.sources[0].added_columns)
      origin.added.push_back(added.name);
    if (copy.translator.mappings.empty()) continue;

    NameMap<std::string> names;
    for (const auto& [source, sink] : copy.translator.mappings) {
      const bool is_plain =
          source.path && source.path->steps.size() == 1 && sink.path && !copy.translator.collection;
      if (is_plain && (!origin.columns || origin.columns->contains(source.path->leaf())))
        names[sink.path->leaf()] = source.path->leaf();
    }
    origin.columns = names;
  }
}

}  // namespace

TableMaker& Supplier::tables_of(const datasets::Service& service) {
  return databases_
      .try_emplace(connections_.database_file(service), connections_, service, scripts_, inventor_,
                   ledger_)
      .first->second;
}

Provided Supplier::for_source(const Endpoint& source, const Wish& wanted) {
  Wish rows = declared_rows(source.origin.columns);
  if (source.table()) return tables_of(source.service).for_source(*source.table(), rows, wanted);

  rows.merge(wanted);
  return {source.web_call() ? replies_.for_source(source, rows) : files_.for_source(source, rows)};
}

void Supplier::record_origins(const Endpoint& sink, std::vector<Origin> origins) {
  if (sink.rest()) return;
  ledger_.record(sink.table() ? tables_of(sink.service).key_of(sink.table()->name)
                              : files_.key_of(sink.service, sink.location().path()),
                 std::move(origins));
}

Wish Supplier::columns_written(const Footprint& copy, const Wish& wanted) {
  const Endpoint& source = copy.sources[0];
  const copy::Translator& translator = copy.translator;

  // A reply may be given only once, so it is not asked for ahead.
  Wish read;
  if (source.web_call() || translator.collection) {
    read = translator.collection && !wanted.members.empty() ? wanted.members[0].wish.element()
                                                            : wanted;
    read.merge(declared_rows(source.origin.columns));
    if (read.members.empty()) read = usual_columns();
    for (auto& [name, column] : read.members) column = {.is_text = true};
    for (const datasets::AddedColumn& added : source.added_columns)
      read.member(added.name).is_text = true;
  } else {
    for (const connectors::Column& column : columns_read(connections_, source))
      read.member(column.name) = column_like(column);
  }
  if (translator.mappings.empty()) return read;

  Wish written;
  for (const auto& [from, to] : translator.mappings) {
    if (!to.path) continue;
    Wish& column = written.member(to.path->leaf());
    column = to.type ? column_like(*to.type) : read[from.path ? from.path->leaf() : ""];
    if (!column.type) column.is_text = true;
  }
  return written;
}

Supplied Supplier::for_copy(const Footprint& copy) {
  const Endpoint& source = copy.sources[0];
  const Endpoint& sink = copy.sinks[0];
  const datasets::TableEndpoint* table = sink.table();

  // The source is made to suit the sink, and then the sink to take what the source gives.
  const Wish declared = declared_rows(sink.origin.columns);
  TableMaker::Columns known{copy.copies_bytes && !sink.files()->format->has_rows() ? Wish()
                                                                                   : declared};
  const bool is_procedure = table && !table->procedure.empty();
  if (is_procedure) {
    known = tables_of(sink.service).columns_of_type(table->table_type);
  } else if (table) {
    known = tables_of(sink.service).columns_of(table->name, declared);
  }

  Wish wanted =
      rows_for_mappings(copy.translator, declared_rows(source.origin.columns), known.types);
  if (table && table->upsert_keys && copy.translator.mappings.empty()) {
    for (const std::string& key : *table->upsert_keys) wanted.member(key);
  }
  for (const std::string& key :
       sink.delta() ? sink.delta()->upsert_keys : std::vector<std::string>())
    if (copy.translator.mappings.empty()) wanted.member(key);
  if (!copy.watermark.empty()) wanted.member(copy.watermark);
  wanted = without_added(wanted, source);

  Supplied supplied{for_source(source, wanted)};
  if (sink.rest()) replies_.for_activity(*sink.web_call(), {}, false);
  if (table) {
    TableMaker& tables = tables_of(sink.service);
    const bool is_created = table->creates_missing && table->script.empty();
    Wish columns = known.is_closed ? Wish() : known.types;
    if (!known.is_closed) columns.merge(columns_written(copy, wanted));

    // A script that creates the table is to find none.
    const bool script_creates = connectors::mentions(table->script, "CREATE");
    if (script_creates) supplied.sink.add(tables.for_sql(table->script, {}));
    supplied.sink.add(is_procedure ? tables.for_procedure_sink(*table, columns)
                                   : tables.for_sink(table->name, columns, is_created));
    if (!script_creates && !table->script.empty())
      supplied.sink.add(tables.for_sql(table->script, {}));
    supplied.sink.is_closed = known.is_closed;
  }

  std::vector<Origin> origins = supplied.source.origins;
  pass_through(copy, origins);
  record_origins(sink, std::move(origins));
  return supplied;
}

Supplied Supplier::supply(const Footprint& footprint, const Wish& output) {
  if (!footprint.sources.empty() && !footprint.sinks.empty()) return for_copy(footprint);

  Supplied supplied;
  if (footprint.request) {
    supplied.source.is_made_up = !replies_.is_canned(*footprint.request);
    replies_.for_activity(*footprint.request, output, footprint.awaits_callback);
  } else if (const auto& call = footprint.procedure) {
    supplied.source = tables_of(call->service).for_call(call->name, call->parameters, {});
  } else if (footprint.sources.empty()) {
    supplied.source.is_closed = true;
    for (const activities::Statement& statement : footprint.statements) {
      const Provided provided = tables_of(statement.service)
                                    .for_sql(statement.text, rows_in(output), statement.parameters);
      supplied.source.add(provided);
      supplied.source.is_closed = supplied.source.is_closed && provided.is_closed;
    }
  } else if (const Endpoint& source = footprint.sources[0];
             source.files() && !footprint.inspected.empty()) {
    files_.for_inspection(footprint, output);
    supplied.source = {.is_closed = true};
  } else {
    supplied.source = for_source(source, without_added(rows_in(output), source));
  }
  return supplied;
}

Supplied Supplier::supply(const dataflow::Request& flow) {
  copy::Transfer transfer{connections_};
  const std::vector<dataflow::BoundStep> steps = dataflow::bind_steps(flow, transfer);
  FlowWishes wishes(flow.program.data_flow(flow.call.flow).script());

  // Columns mostly keep their names on the way, so a sink's types tell of its sources'.
  for (const auto& [name, is_sink, place, options] : steps) {
    if (!is_sink || !place.table()) continue;
    const Wish declared = declared_rows(place.origin.columns);
    for (const auto& [column, wish] :
         tables_of(place.service).columns_of(place.table()->name, declared).types.members)
      wishes.uses.member(column).merge(convertible_to(wish));
  }

  Supplied supplied{{}};
  for (const auto& [name, is_sink, place, options] : steps) {
    if (is_sink) continue;
    Wish rows = wishes.rows_of(name, options);
    if (rows.members.empty()) rows = declared_rows(place.origin.columns);
    std::erase_if(rows.members, [&](const Wish::Member& column) {
      return iequals(column.name, options.text("rowUrlColumn"));
    });
    supplied.source.add(place.table() ? for_source(place, rows)
                                      : Provided{files_.for_flow(place, options, rows)});
  }

  for (const auto& [name, is_sink, place, options] : steps) {
    if (!is_sink) continue;
    if (supplied.source.origins.size() == 1) record_origins(place, supplied.source.origins);
    if (!place.table()) continue;

    TableMaker& tables = tables_of(place.service);
    const TableName& table = place.table()->name;
    const auto [known, is_closed] = tables.columns_of(table, {});
    // A flow creates a table that is missing, but too late for a script that runs before.
    const bool is_left = !options.has("preSQLs") && known.members.empty();
    Wish columns;
    if (!is_closed && !is_left) columns = columns_of_step(flow, name, transfer);
    supplied.sink.add(tables.for_sink(table, columns, columns.members.empty()));
    for (const char* key : {"preSQLs", "postSQLs"}) {
      for (const Value& sql : options[key].array())
        supplied.sink.add(tables.for_sql(sql.string(), {}));
    }
  }
  return supplied;
}

}  // namespace weir::authoring
