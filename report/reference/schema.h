#pragma once
#include <string>

namespace gpuleak::reference {

// The JSON Schema of the merged report and of a process's record, from their lists of fields.
std::string json_schema();

}  // namespace gpuleak::reference
