#include "report/format/process_json.h"

#include "report/format/json_writer.h"
#include "report/format/record_fields.h"

namespace gpuleak::record {

std::string to_json_text(const Process& process) { return json::to_text<Fields>(process); }

std::string marker_text(const Identity& identity) { return json::to_text<Fields>(Marker{identity}); }

}  // namespace gpuleak::record
