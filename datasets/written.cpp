#include "datasets/written.hpp"

namespace weir::datasets {

Object describe_written(const Endpoint& sink, const std::string& file) {
  const Object service{{"referenceName", sink.service.name},
                       {"parameters", sink.service.parameters}};
  return {{"label", sink.name},
          {"type", sink.origin.type},
          {"properties", sink.origin.properties},
          {"inline", sink.origin.is_inline},
          {"file", file},
          {"header", sink.files() && sink.files()->format->has_header()},
          {"service", service}};
}

Endpoint endpoint_written(const pipelines::Program& program, const Connections& connections,
                          const Value& written, Ticks now) {
  Reference service = Reference::read(Properties(written["service"]));
  // An expression may have chosen one that the run did not link.
  const auto kind = pipelines::Kind::LinkedService;
  const bool is_linked = program.linked_services.contains(service.name);
  const bool is_elsewhere = !is_linked && connections.factory()->has(kind, service.name);
  const pipelines::Program other =
      is_elsewhere ? link(*connections.factory(), connections.config(), kind, service.name)
                   : pipelines::Program();
  service.is_sql_pool = !is_linked && !is_elsewhere;

  const ProgramResolver resolver(is_elsewhere ? other : program, now);
  const Dataset dataset{.name = written["label"].string(),
                        .type = written["type"].string(),
                        .properties = Properties(written["properties"]),
                        .service = resolver.service(service),
                        .is_inline = written["inline"].boolean()};
  // That way takes every kind of place that a sink can be.
  Endpoint source = bind_for_flow({resolver, connections}, dataset,
                                  {.skipped_lines = 0, .has_header = written["header"].boolean()});

  const Path file = written["file"].string();
  if (auto* files = std::get_if<FileEndpoint>(&source.place); files && !file.empty())
    files->location = {.folder = file.parent_path().string(), .file = file.filename().string()};
  return source;
}

}  // namespace weir::datasets
