#include "connectors/resources.hpp"

#include "core/json.hpp"

namespace weir::connectors {
namespace {

using Owner = pipelines::Kind;

class ResourceScope final : public expressions::Scope {
public:
  ResourceScope(Owner kind, Value parameters, Ticks now)
      : kind_(kind), parameters_(std::move(parameters)), now_(now) {}

  [[nodiscard]] Ticks now() const override { return now_; }
  [[nodiscard]] Value dataset() const override {
    return kind_ == Owner::Dataset ? parameters_ : Scope::dataset();
  }
  [[nodiscard]] Value linked_service() const override {
    return kind_ == Owner::LinkedService ? parameters_ : Scope::linked_service();
  }

private:
  Owner kind_;
  Value parameters_;
  Ticks now_;
};

struct Resolved {
  Value parameters;
  Properties properties;
};

Resolved resolve(Owner kind, const pipelines::Resource& resource, const Properties& reference,
                 Ticks now, const Reporter& reporter) {
  const pipelines::Arguments arguments = pipelines::bind_arguments(
      resource.parameters, reference.child("parameters").value().object(),
      pipelines::Caller::Definition, cat(pipelines::kind_name(kind), " '", resource.name, "'"));
  for (const std::string& warning : arguments.warnings) reporter.warn(warning);
  const Value parameters = arguments.values;
  try {
    return {parameters,
            Properties(resource.properties.evaluate(ResourceScope(kind, parameters, now)))};
  } catch (const Error& error) {
    throw error.at(resource.where);
  }
}

}  // namespace

std::optional<Service> sql_pool(const Value& reference) {
  if (!iequals(reference["type"].string(), "SqlPoolReference")) return std::nullopt;
  return Service{Properties(reference, "sqlPool").required_text("referenceName"), "AzureSqlDW"};
}

Service resolve_service(const pipelines::Program& program, const Properties& reference, Ticks now,
                        const Reporter& reporter) {
  if (auto pool = sql_pool(reference.value())) return std::move(*pool);
  const pipelines::Resource& resource =
      program.linked_service(reference.required_text("referenceName"));
  const auto [parameters, properties] =
      resolve(Owner::LinkedService, resource, reference, now, reporter);
  return {resource.name, resource.type, Properties(properties["typeProperties"], resource.name),
          parameters};
}

Dataset resolve_dataset(const pipelines::Program& program, const Properties& reference, Ticks now,
                        const Reporter& reporter) {
  const pipelines::Resource& resource = program.dataset(reference.required_text("referenceName"));
  const Properties properties =
      resolve(Owner::Dataset, resource, reference, now, reporter).properties;
  return {resource.name, resource.type, Properties(properties["typeProperties"], resource.name),
          resolve_service(
              program,
              Properties(properties["linkedServiceName"], resource.name + ".linkedServiceName"),
              now, reporter)};
}

std::string interpolate_for(const Service& service, std::string_view text, Ticks now) {
  // The space keeps a leading @ from making the whole text an expression.
  const expressions::Template source{Value(cat(" ", text))};
  return to_text(source.evaluate(ResourceScope(Owner::LinkedService, service.parameters, now)))
      .substr(1);
}

}  // namespace weir::connectors
