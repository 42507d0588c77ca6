# Fails when a file includes a header that its layer may not see.

# Beyond the order of the layers, what each folder may not include.
set(closed_to_connectors "core/properties")  # It takes typed options, and reads no setting.
set(closed_to_pipelines "tsql/|connectors/[a-z]+/")  # It needs only the names of bindings.
set(closed_to_triggers "tsql/|connectors/")
set(closed_to_engine "tsql/|connectors/")  # It knows no type of activity.
set(closed_to_datasets "engine/|triggers/")  # These know nothing of runs.
set(closed_to_spark "engine/|triggers/")
set(closed_to_notebooks "engine/|triggers/|dataflow/")
set(closed_to_copy "engine/|triggers/")
set(closed_to_dataflow "engine/|triggers/")

string(REPLACE "," ";" layers "${LAYERS}")
foreach(layer IN LISTS layers)
  list(APPEND allowed ${layer})
  list(JOIN allowed "|" pattern)
  file(GLOB_RECURSE files ${ROOT}/${layer}/*.cpp ${ROOT}/${layer}/*.hpp)
  foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include \"")
    foreach(line IN LISTS includes)
      if(NOT line MATCHES "\"(${pattern})/")
        message(SEND_ERROR "${file}: ${line}\n${layer}/ may include only ${pattern}")
      elseif(DEFINED closed_to_${layer} AND line MATCHES "\"(${closed_to_${layer}})")
        message(SEND_ERROR "${file}: ${line}\n${layer}/ may not include ${closed_to_${layer}}")
      elseif(line MATCHES "\"dataflow/spark/" AND NOT line MATCHES "/spark\\.hpp"
             AND NOT file MATCHES "/dataflow/spark/")
        message(SEND_ERROR "${file}: ${line}\nOutside its folder, a flow on Spark is seen only through spark.hpp")
      endif()
    endforeach()
  endforeach()
endforeach()
