#include "datasets/written.hpp"

#include <span>

namespace weir::datasets {

Object describe_written(const Endpoint& sink, const std::vector<std::string>& files) {
  const Object service{{"referenceName", sink.service.name},
                       {"parameters", sink.service.parameters}};
  Object written{{"label", sink.name},
                 {"type", sink.origin.type},
                 {"properties", sink.origin.properties},
                 {"inline", sink.origin.is_inline},
                 {"header", sink.files() && sink.files()->format->has_header()},
                 {"service", service}};
  set_written_files(written, files);
  return written;
}

void set_written_files(Object& written, const std::vector<std::string>& files) {
  if (files.empty()) return;
  const auto kept = std::span(files).first(std::min(files.size(), most_files_described));
  written.set("file", kept.front());
  written.set("laterFiles", Array(kept.begin() + 1, kept.end()));
}

std::vector<std::string> written_files(const Value& written) {
  std::vector<std::string> files;
  if (!written["file"].string().empty()) files.push_back(written["file"].string());
  for (const Value& file : written["laterFiles"].array()) files.push_back(file.string());
  return files;
}

Endpoint endpoint_written(const pipelines::Program& program, const Connections& connections,
                          const Value& written, const Path& file, Ticks now) {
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

  if (auto* files = std::get_if<FileEndpoint>(&source.place); files && !file.empty())
    files->location = {.folder = file.parent_path().string(), .file = file.filename().string()};
  return source;
}

}  // namespace weir::datasets
