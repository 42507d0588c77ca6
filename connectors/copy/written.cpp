#include "connectors/copy/written.hpp"

namespace weir::connectors {

Object describe_written(const Dataset& sink, const std::string& file) {
  Object properties = sink.properties.value().object();
  if (!file.empty()) {
    const Path path = file;
    properties.set("location", Object{{"folderPath", path.parent_path().string()},
                                      {"fileName", path.filename().string()}});
  }
  return {{"label", sink.name},
          {"type", sink.type},
          {"properties", properties},
          {"service",
           Object{{"referenceName", sink.service.name}, {"parameters", sink.service.parameters}}}};
}

Endpoint endpoint_written(const pipelines::Program& program, const Value& written, Ticks now) {
  Object service = written["service"].object();
  if (!program.linked_services.contains(written["service"]["referenceName"].string()))
    service.set("type", "SqlPoolReference");
  return {{written["label"].string(), written["type"].string(), Properties(written["properties"]),
           resolve_service(program, Properties(service), now, Reporter())}};
}

}  // namespace weir::connectors
