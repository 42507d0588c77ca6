#include "datasets/definitions.hpp"

#include "core/json.hpp"
#include "pipelines/fabric/loader.hpp"

namespace weir::datasets {
namespace {

class ResourceScope final : public expressions::Scope {
public:
  ResourceScope(pipelines::Kind kind, Value parameters, Ticks now, const Scope* caller = nullptr)
      : kind_(kind), parameters_(std::move(parameters)), now_(now), caller_(caller) {}

  // ADF's editor frowns on these three here, but its service takes them from the activity.
  [[nodiscard]] Value pipeline() const override {
    return caller_ ? caller_->pipeline() : Scope::pipeline();
  }
  [[nodiscard]] Value item() const override { return caller_ ? caller_->item() : Scope::item(); }
  [[nodiscard]] Value variable(std::string_view name) const override {
    return caller_ ? caller_->variable(name) : Scope::variable(name);
  }

  [[nodiscard]] Ticks now() const override { return now_; }
  [[nodiscard]] Value dataset() const override {
    return kind_ == pipelines::Kind::Dataset ? parameters_ : Scope::dataset();
  }
  [[nodiscard]] Value linked_service() const override {
    return kind_ == pipelines::Kind::LinkedService ? parameters_ : Scope::linked_service();
  }

private:
  pipelines::Kind kind_;
  Value parameters_;
  Ticks now_;
  const Scope* caller_;
};

// A variable may have moved on by the time that an activity is bound again.
bool may_vary(const pipelines::Resource& resource) {
  return resource.properties.varies() || resource.properties.calls("variables");
}

// Fabric lets an expression give the id of a lakehouse, a warehouse or a connection.
Service chosen_service(const Value& known, const Value& given) {
  const std::string beside = to_text(given["name"]);
  for (const std::string& key : {to_text(given["id"]), beside}) {
    const std::string& name = known["names"][key].string();
    const Value& own = known["services"][name];
    if (!own.is_null())
      return {name, own["type"].string(), Properties(own["typeProperties"], name)};
  }

  const std::string id = beside.empty() ? lower(to_text(given["id"])) : beside;
  if (id.empty()) {
    throw Error("InvalidSetting", "The expression for the id of a connection or an item is empty.")
        .needing(Need::Value);
  }

  const std::string& type = given["kind"].string();
  const Value database = to_text(given["database"]);
  return {id, type, Properties(pipelines::fabric::properties_of_unknown(type, id, database), id),
          pipelines::fabric::takes_database(type) ? Object{{"database", database}} : Object()};
}

}  // namespace

Reference Reference::read(const Properties& written) {
  return {written.required_text("referenceName"), written.child("parameters").members(),
          iequals(written.text("type"), "SqlPoolReference")};
}

Service Resolver::service(const Reference& reference) const {
  if (reference.is_sql_pool) return {reference.name, "AzureSqlDW"};

  const auto [resource, parameters, properties] =
      resolve(pipelines::Kind::LinkedService, reference);
  const Value& own = properties["typeProperties"];
  if (resource.type == pipelines::fabric::chosen_at_run_time)
    return chosen_service(own, parameters);

  // In a run, several threads may read these, so they are not tracked there.
  const Properties settings =
      has_unknowns() ? Properties::tracked(own, resource.name, {resource.where.file, true})
                     : Properties(own, resource.name);
  return {.name = resource.name,
          .type = resource.type,
          .properties = settings,
          .parameters = parameters,
          .varies = may_vary(resource)};
}

Dataset Resolver::dataset(const Reference& reference) const {
  const auto [resource, parameters, properties] = resolve(pipelines::Kind::Dataset, reference);
  Properties::Tracking tracking{resource.where.file, has_unknowns()};
  const Properties outer = Properties::tracked(properties, resource.name, tracking);
  tracking.written = resource.written["typeProperties"];
  const Service owner = service(Reference::read(outer.child("linkedServiceName")));

  return {.name = resource.name,
          .type = resource.type,
          .properties = Properties::tracked(outer["typeProperties"], resource.name, tracking),
          .service = owner,
          .outer = outer,
          .schema = resource.schema,
          .varies = may_vary(resource) || owner.varies};
}

Resolver::Resolved ProgramResolver::resolve(pipelines::Kind kind,
                                            const Reference& reference) const {
  const pipelines::Resource& resource = kind == pipelines::Kind::Dataset
                                            ? program_.dataset(reference.name)
                                            : program_.linked_service(reference.name);
  const pipelines::Arguments arguments = pipelines::bind_arguments(
      resource.parameters, reference.parameters, pipelines::Caller::Definition,
      cat(pipelines::kind_name(kind), " '", resource.name, "'"));
  for (const Diagnostic& warning : arguments.warnings) reporter_.warn(warning);

  const Value parameters = arguments.values;
  try {
    return {resource, parameters,
            resource.properties.evaluate(ResourceScope(kind, parameters, now_, caller_))};
  } catch (const Error& error) {
    throw error.at(resource.where);
  }
}

std::string interpolate_for(const Service& service, std::string_view text, Ticks now) {
  // The space keeps a leading @ from making the whole text an expression.
  const expressions::Template source{Value(cat(" ", text))};
  return to_text(source.evaluate(
                     ResourceScope(pipelines::Kind::LinkedService, service.parameters, now)))
      .substr(1);
}

}  // namespace weir::datasets
